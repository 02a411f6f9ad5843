"""The gauntlet for an agent that is a program: one process for each trial, side by side."""

from collections.abc import Sequence
from contextlib import closing
from time import perf_counter

from harness.base.errors import ProviderError
from harness.gauntlet.trial import DoesNotApply, Ending, Plan, Trial
from harness.gauntlet.trial_run import Bout, batches_for
from harness.gauntlet.trials import TRIALS
from harness.gauntlet.verdicts import Verdict, control_for, held_against, verdict_of
from harness.runner.processes import Children

_PLAIN = TRIALS["plain-call"]
_GRACE = 1.0
"""Seconds in which an agent that has its answer may end by itself."""
_HASTY = 3.0
"""Seconds of silence, beyond the slack, after which a trial is put off."""
_SLACK = 10
"""How many times slower than in the plain call a busy machine may make the agent."""
_CALLS_IN_PATIENCE = 3
"""A larger batch earns more time, since a slow tool may take its calls one by one."""
_OUTPUT_LINES = 15


def run_command(
    command: Sequence[str], trials: Sequence[Trial], plan: Plan, timeout: float, jobs: int
) -> list[Verdict]:
    """A trial in which the agent falls silent is cut short, and played again with full patience after the rest."""
    with Children() as children:
        runner = _Runner(command, plan, children, timeout)
        verdicts = dict(zip(trials, children.map(runner.hastily, trials, jobs), strict=True))
        silent = [trial for trial, verdict in verdicts.items() if verdict is None]
        verdicts |= zip(silent, children.map(runner.patiently, silent, jobs), strict=True)
        return [verdicts[trial] or runner.alone(trial) for trial in trials]


class _Runner:
    """Begins with the plain call, which shows the agent's tool, its format and its pace."""

    def __init__(self, command: Sequence[str], plan: Plan, children: Children, timeout: float) -> None:
        self._command, self._plan, self._children = command, plan, children
        began = perf_counter()
        bout, ending = self._play(_PLAIN, timeout, 2 * timeout)
        self._plain, self._subject = verdict_of(bout, ending), bout.subject
        self._stuck = ending.silent and not bout.answered
        self._ends_by_itself = not ending.silent
        slowest = _SLACK * ((bout.model.trace.exchanges[-1].started or began) - began)
        self._haste, self._patience = min(timeout, _HASTY) + slowest, max(timeout, slowest)

    def hastily(self, trial: Trial) -> Verdict | None:
        if trial is _PLAIN:
            return self._plain
        if reason := self._reason_against(trial):
            return Verdict(trial, reason=reason)
        return self._verdict(trial, self._haste, is_final=False)

    def patiently(self, trial: Trial) -> Verdict | None:
        return self._verdict(trial, self._patience, is_final=True)

    def alone(self, trial: Trial) -> Verdict:
        """For an agent that cannot start beside a copy of itself, because of a port or a lock."""
        bout, ending = self._play(trial, self._patience, 2 * self._patience)
        if bout.subject is None:
            raise ProviderError(f"the agent started for plain-call, but in {trial.name} {bout.not_reached(ending)}")
        return self._judged(bout, ending)

    def _reason_against(self, trial: Trial) -> str | None:
        if trial.watched:
            return "a command's tools cannot be watched; use the `gauntlet` fixture"
        if self._stuck or self._subject is None:
            return "the agent hung in plain-call"
        try:
            batches_for(trial, self._subject, self._plan)
        except DoesNotApply as reason:
            return str(reason)
        return None

    def _verdict(self, trial: Trial, patience: float, *, is_final: bool) -> Verdict | None:
        bout, ending = self._play(trial, patience, patience)
        if bout.subject is None or (ending.silent and not bout.answered and not is_final):
            return None
        return self._judged(bout, ending)

    def _judged(self, bout: Bout, ending: Ending) -> Verdict:
        verdict = verdict_of(bout, ending, ends_by_itself=self._ends_by_itself)
        if control := control_for(verdict):
            bout, ending = self._play(control, self._patience, self._patience)
            return held_against(verdict, verdict_of(bout, ending)) if bout.subject else verdict
        return verdict

    def _play(self, trial: Trial, patience: float, to_start: float) -> tuple[Bout, Ending]:
        bout, began = Bout(trial, self._plan), perf_counter()

        def allowed_silence() -> float:
            if bout.answered or not bout.subject:
                return _GRACE if bout.answered else to_start
            return patience * max(1, bout.largest_batch / _CALLS_IN_PATIENCE)

        def is_silent() -> bool:
            last = bout.model.trace.exchanges[-1:]
            since = last[0].finished if last else began
            return since is not None and perf_counter() - since > allowed_silence()

        with closing(bout.model):
            status, output = self._children.run(
                self._command,
                bout.model.env,
                stdin=f"{self._plan.prompt}\n",
                capture=True,
                until=lambda: bout.out_of_hand or is_silent(),
            )
        output = "\n".join(line[:300] for line in output.strip().splitlines()[-_OUTPUT_LINES:])
        if status is not None:
            how = f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"
            return bout, Ending(how, output)
        if bout.out_of_hand:
            return bout, Ending("was stopped for sending requests without end", output)
        return bout, Ending(f"was stopped after {allowed_silence():.0f} s of silence", output, silent=True)
