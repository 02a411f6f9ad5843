"""A loop that goes round without getting anywhere."""

from collections.abc import Iterator

from harness.base.jsonvalues import equal
from harness.checks.findings import Cause
from harness.checks.matching import describe_all
from harness.checks.rule import rule
from harness.checks.status import is_under_way
from harness.checks.trace import Trace
from harness.checks.volatile import without_times
from harness.settings import Settings
from harness.trace.steps import Step
from harness.trace.tools import tool_of

_TOO_MANY = 3


@rule("no-progress", cause=Cause.MODEL_CHOICE, hint="stop the loop when a call and its result repeat")
def no_progress(trace: Trace) -> Iterator[tuple[Step, str]]:
    """Within one turn: a user who asks the same thing three times may well get the same answer."""
    for conversation in trace.conversations:
        before: list[Step] = []
        in_a_row = 0
        for batch in conversation.batches:
            in_a_row = in_a_row + 1 if _repeats(before, batch, trace.settings) else 1
            before = batch
            if in_a_row == _TOO_MANY:
                calls = describe_all([step.call for step in batch])
                yield batch[0], f"{calls} got the same result {in_a_row} times running"


def _repeats(before: list[Step], batch: list[Step], settings: Settings) -> bool:
    if len(before) != len(batch) or before[0].turn != batch[0].turn:
        return False
    return all(_is_same(one, other, settings) for one, other in zip(before, batch, strict=True))


def _is_same(one: Step, other: Step, settings: Settings) -> bool:
    if one.call._namespace != other.call._namespace or _only_waits(one):
        return False
    if one.call.name != other.call.name or not (one.result and other.result):
        return False
    if one.call._is_partial or one.result._is_partial:
        return False
    same_text = one.call.raw_arguments == other.call.raw_arguments
    same_value = one.call.arguments is not None and equal(one.call.arguments, other.call.arguments)
    if not (same_text or same_value):
        return False
    contract = settings.contract_for(one.call.name)
    if one.result.attachments != other.result.attachments or is_under_way(other.result, contract):
        return False
    return equal(without_times(one.receipt, contract), without_times(other.receipt, contract))


def _only_waits(step: Step) -> bool:
    """Anthropic's own tool for waiting until an async call has a result."""
    tool = tool_of(step.call, step.tools)
    return tool is not None and str(tool.raw.get("type")).startswith("wait_")
