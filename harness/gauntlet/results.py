"""What came of one trial."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from harness.checks.findings import Finding, errors_in
from harness.checks.trace import Trace
from harness.gauntlet.trial import Trial
from harness.runner.ending import Ending


@dataclass(frozen=True)
class TrialResult:
    trial: Trial
    findings: list[Finding] = field(default_factory=list)
    reason: str | None = None
    """Why the trial does not apply, if it does not."""
    trace: Trace | None = None
    ending: Ending | None = None
    stopped_in: int | None = None
    """The reply, from 0, at which the agent stopped though it had to answer."""

    @property
    def passed(self) -> bool | None:
        return None if self.reason else not errors_in(self.findings)


def unless_at_its_limit(result: TrialResult, play: Callable[[Trial], TrialResult | None]) -> TrialResult:
    """An agent that stops after its first turn may be at its limit. It is, if it stops there without the fault too."""
    stopped_after_its_first_turn = result.stopped_in is not None and result.stopped_in > 0
    if not stopped_after_its_first_turn:
        return result
    control = play(replace(result.trial, fault=None))
    if control is None or control.stopped_in != result.stopped_in:
        return result
    return TrialResult(result.trial, reason="the agent's turn limit is too low for this trial", trace=result.trace)
