"""Every trial, in the order in which they are shown. The first is the plain call that the others build on."""

from harness.gauntlet.trials import bad_calls, batches, conversations, streams, tools

TRIALS = {
    trial.name: trial for module in (batches, bad_calls, conversations, streams, tools) for trial in module.TRIALS
}
