"""A loop that goes round without getting anywhere."""

from collections.abc import Iterator

from harness.base.jsonvalues import equal
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.checks.matching import describe_all
from harness.checks.trace import Trace
from harness.checks.volatile import without_times
from harness.settings import Settings
from harness.trace.steps import Step

_TOO_MANY = 3


def no_progress(trace: Trace, settings: Settings) -> Iterator[Finding]:
    """Within one turn: a user who asks the same thing three times may well get the same answer."""
    for conversation in trace.conversations:
        before: list[Step] = []
        running = 0
        for batch in conversation.batches:
            same = len(batch) == len(before) and all(
                _repeats(*pair, settings) for pair in zip(before, batch, strict=True)
            )
            before, running = batch, running + 1 if same else 1
            if running == _TOO_MANY:
                message = f"{describe_all([step.call for step in batch])} got the same result {running} times running"
                yield finding("no-progress", batch[0].place, message, tool=batch[0].call.name, call_id=batch[0].call.id)


def _repeats(before: Step, step: Step, settings: Settings) -> bool:
    one, other = before.call, step.call
    if one.name != other.name or before.turn != step.turn or not (before.result and step.result):
        return False
    if one.raw_arguments != other.raw_arguments and (
        one.arguments is None or not equal(one.arguments, other.arguments)
    ):
        return False
    contract = settings.contract_for(one.name)
    return equal(without_times(before.receipt, contract), without_times(step.receipt, contract))
