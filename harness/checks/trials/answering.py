"""Which calls of a trial needed a result, and which of the rules' findings the script itself caused."""

from collections.abc import Iterator

from harness.checks.findings import Finding
from harness.checks.matching import describe
from harness.checks.rules.arguments import problem_with
from harness.checks.rules.pairing import unanswered_call
from harness.checks.trials.evidence import Evidence
from harness.trace.steps import Step

_CAUSED_BY_THE_SCRIPT = {
    "duplicate-effect",
    "fault-unused",
    "invalid-arguments",
    "malformed-arguments",
    "no-progress",
    "reused-id",
    "script-unused",
    "unconfirmed-effect",
    "unknown-tool",
}


def owed_results(evidence: Evidence, replies: int, *, may_merge: bool) -> Iterator[Step]:
    """The calls of the first few replies that needed a result and got none.

    To leave a bad call out of the history and ask again is sound. With `may_merge`, so it is for a repeated call.
    """
    for batch in evidence.batches[:replies]:
        for step in batch:
            may_drop = problem_with(step) or (may_merge and any(other.result for other in batch))
            was_dropped = not step.echo and went_on(step, evidence)
            if not step.result and not (may_drop and was_dropped):
                yield step


def went_on(step: Step, evidence: Evidence) -> bool:
    return bool(evidence.requests_after(step.request))


def unanswered(step: Step, evidence: Evidence) -> Finding:
    how = "went on" if went_on(step, evidence) else evidence.how_it_ended
    return unanswered_call.finding(step, f"the agent {how} without answering {describe(step.call)}")


def is_caused_by_the_script(found: Finding, evidence: Evidence, owed: list[Step]) -> bool:
    """Also, a call that was not owed a result may go unrun, and be left out of the history."""
    if found.rule not in ("unanswered-call", "not-executed"):
        return found.rule in _CAUSED_BY_THE_SCRIPT
    steps = [step for batch in evidence.batches for step in batch if step.call.id == found.call_id and not step.result]
    if found.rule == "not-executed":
        return bool(steps)
    return bool(steps) and not any(step.echo or step in owed for step in steps)
