"""From a bout to its verdict: the rules, less what the script itself did wrong, and the trial's own judge."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from harness.checks.catalog import finding
from harness.checks.findings import Finding, errors_in
from harness.checks.matching import describe
from harness.checks.rules.arguments import problem_with
from harness.checks.trace import Trace
from harness.checks.verdict import graded
from harness.gauntlet.judges.results import misdirected
from harness.gauntlet.trial import DoesNotApply, Ending, Evidence, Trial
from harness.gauntlet.trial_run import Bout
from harness.trace.steps import Step

_THE_SCRIPTS_DOING = {
    *("no-progress", "duplicate-effect", "unconfirmed-effect", "reused-id", "script-unused", "fault-unused"),
    *("unknown-tool", "malformed-arguments", "invalid-arguments"),
}


@dataclass(frozen=True)
class Verdict:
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


def verdict_of(bout: Bout, ending: Ending, *, ends_by_itself: bool = True) -> Verdict:
    """Raises UsageError if the model could not call the tool."""
    trial, by_rules = bout.trial, bout.model.finish()
    if bout.subject is None:
        for found in by_rules:
            if found.rule == "unsupported-api":
                ending = replace(ending, how=f"{ending.how}, and {found.message}")
        raise bout.not_reached(ending)
    if bout.unfit:
        return Verdict(trial, reason=bout.unfit)
    evidence = Evidence(bout.plan, bout.subject, bout.model.trace, ending)
    try:
        own = [*trial.judge(evidence), *misdirected(evidence)]
    except DoesNotApply as reason:
        return Verdict(trial, reason=str(reason), trace=evidence.trace)
    owed = list(_owed(trial, evidence))
    own += [_unanswered(step, evidence) for step in owed]
    if ending.silent and ends_by_itself and not bout.answered:
        own.append(finding("agent-hung", "", f"the agent {ending.how}"))
    findings = [found for found in by_rules if not _excused(found, evidence, owed)]
    told = {(found.rule, found.call_id) for found in errors_in(findings)}
    findings += graded([found for found in own if (found.rule, found.call_id) not in told], bout.plan.settings)
    findings = [replace(found, severity="warning") if trial.tolerates(found) else found for found in findings]
    last = evidence.batches[-1] if evidence.batches else [None]
    stopped_in = len(evidence.batches) - 1 if last[0] in owed and not _went_on(owed[-1], evidence) else None
    findings.sort(key=lambda found: found.severity != "error")
    return Verdict(trial, findings, None, evidence.trace, ending, stopped_in)


def control_for(verdict: Verdict) -> Trial | None:
    """An agent that stops after its first turn may be at its limit. It is, if it stops there without the fault too."""
    return replace(verdict.trial, fault=None) if verdict.stopped_in else None


def held_against(verdict: Verdict, control: Verdict) -> Verdict:
    if control.stopped_in != verdict.stopped_in:
        return verdict
    return Verdict(verdict.trial, reason="the agent's turn limit is too low for this trial", trace=verdict.trace)


def _owed(trial: Trial, evidence: Evidence) -> Iterator[Step]:
    """The calls that needed a result and got none. To leave a bad call out of the history and ask again is sound."""
    for batch in evidence.batches[: trial.must_answer]:
        for step in batch:
            may_drop = problem_with(step) or (trial.may_merge and any(other.result for other in batch))
            if not step.result and not (may_drop and not step.echo and _went_on(step, evidence)):
                yield step


def _went_on(step: Step, evidence: Evidence) -> bool:
    return bool(evidence.requests_after(step.request))


def _unanswered(step: Step, evidence: Evidence) -> Finding:
    how = "went on" if _went_on(step, evidence) else evidence.ending.how
    message = f"the agent {how} without answering {describe(step.call)}"
    return finding("unanswered-call", step.place, message, tool=step.call.name, call_id=step.call.id)


def _excused(found: Finding, evidence: Evidence, owed: list[Step]) -> bool:
    """Beside the script's own faults: a call that was not due may go unrun, and be left out of the history."""
    if found.rule not in ("unanswered-call", "not-executed"):
        return found.rule in _THE_SCRIPTS_DOING
    steps = [step for batch in evidence.batches for step in batch if step.call.id == found.call_id and not step.result]
    if found.rule == "not-executed":
        return bool(steps)
    return bool(steps) and not any(step.echo or step in owed for step in steps)
