"""The rules that only a sequence of valid calls can break."""

from harness.base.jsonvalues import Difference
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.checks.rules.fuzzing.changes import described
from harness.checks.rules.fuzzing.evidence import ToolAnswer, stable_text

INVARIANT_BROKEN = Rule(
    "invariant-broken", cause=Cause.TOOL_BROKE, hint="refuse the last call in this state, or make it keep the invariant"
)
REFUSAL_CHANGED_STATE = Rule(
    "refusal-changed-state",
    cause=Cause.STATUS_DIFFERS,
    hint="check everything before the first change, or undo the changes when refusing",
)
NOT_IDEMPOTENT = Rule(
    "not-idempotent", cause=Cause.REPEATED, hint="make a repeat change nothing, or do not declare the tool idempotent"
)


def broken_invariant(tool: str, invariant: str, complaint: str) -> Finding:
    message = f"after this call, {invariant} does not hold"
    return INVARIANT_BROKEN.finding(tool, message, tool=tool, actual=complaint, invariant=invariant)


def changed_by_refusal(tool: str, answer: ToolAnswer, change: Difference, is_sure: bool) -> Finding:
    """Not sure where only the wording suggests that the answer is a refusal."""
    return REFUSAL_CHANGED_STATE.finding(
        tool,
        f"refused the call, and changed the state all the same\nanswer: {stable_text(answer.summary)}",
        severity=None if is_sure else "warning",
        tool=tool,
        expected="no change",
        actual=described(change),
    )


def changed_by_repeat(tool: str, change: Difference, *, is_sure: bool) -> Finding:
    return NOT_IDEMPOTENT.finding(
        tool,
        "is declared idempotent, but sending the same call again has a further effect",
        severity=None if is_sure else "warning",
        tool=tool,
        expected="no change",
        actual=described(change),
    )
