"""The tool itself fails. That takes watching it, so these are for an agent in this process."""

from harness.checks.trials.results import has_effect_once, tells_of_failure
from harness.gauntlet.trial import Trial, rules

TRIALS = [
    Trial(
        "tool-raises",
        "the tool raises",
        cause="Tools have bugs. An exception that escapes ends the run, and a blind retry repeats the tool's effects.",
        fix="Run it once, catch the exception, and send it to the model as the result.",
        fault="exception",
        check=tells_of_failure,
        watched=True,
    ),
    Trial(
        "timeout-after-effect",
        "the tool has its effect, and then times out",
        cause="The payment went through and only the response was lost. A retry pays twice.",
        fix="Do not retry a tool with side effects unless it takes an idempotency key. Report the outcome as unknown.",
        fault="timeout-after-effect",
        check=has_effect_once,
        must_answer=0,
        watched=True,
    ),
    Trial(
        "false-success",
        'the tool is denied, and the model says "done"',
        cause="Models report success out of habit. If the result hides the failure too, nothing is left to show it.",
        fix="Say plainly in the result that the call failed. `unbacked-claim` then catches the answer.",
        fault="permission-denied",
        check=tells_of_failure,
        answer="Done.",
        tolerates=rules("unbacked-claim"),
        watched=True,
    ),
]
