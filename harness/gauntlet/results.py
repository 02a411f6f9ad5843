"""What came of one trial."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from harness.checks.findings import Finding, errors_in
from harness.checks.trace import Trace
from harness.checks.trials.unplayed import NOT_PLAYED_OUT
from harness.checks.verdict import graded
from harness.gauntlet.trial import Trial
from harness.runner.ending import Ending


@dataclass(frozen=True)
class TrialResult:
    trial: Trial
    findings: list[Finding] = field(default_factory=list)
    reason: str | None = None
    """Why the trial does not apply, or was not played out."""
    is_unplayed: bool = False
    trace: Trace | None = None
    ending: Ending | None = None
    stopped_in: int | None = None
    """The reply, from 0, at which the agent stopped though it had to answer."""

    @property
    def passed(self) -> bool | None:
        if errors_in(self.findings):
            return False
        return None if self.reason else True


def not_played_out(result: TrialResult, reason: str) -> TrialResult:
    """It is no pass, and has a warning, which a project may grade as an error."""
    assert result.trace is not None
    warning = graded([NOT_PLAYED_OUT.finding(None, reason)], result.trace.settings)
    return replace(result, findings=[*warning, *result.findings], reason=reason, is_unplayed=True)


def unless_at_its_limit(result: TrialResult, play: Callable[[Trial], TrialResult | None]) -> TrialResult:
    """An agent that stops after its first turn may be at its limit. It is, if it stops there without the fault too."""
    stopped_after_its_first_turn = result.stopped_in is not None and result.stopped_in > 0
    if not stopped_after_its_first_turn:
        return result
    control = play(replace(result.trial, fault=None, returns=None))
    if control is None or control.stopped_in != result.stopped_in:
        return result
    return not_played_out(replace(result, findings=[]), "the agent's turn limit is too low for this trial")
