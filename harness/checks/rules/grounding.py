"""Values in a log's answers that came from nowhere. `check --grounded` reports these."""

from collections.abc import Iterator
from math import inf

from harness.checks.expectations.grounding import ungrounded_values
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.checks.trace import Trace

UNGROUNDED_VALUE = Rule(
    "ungrounded-value", cause=Cause.MODEL_CHOICE, hint="the model made it up or worked it out; have a tool return it"
)


def ungrounded_in(trace: Trace) -> Iterator[Finding]:
    """Unlike a test, a log may well hold a conversation with no answer. That finding has no place, and is left out."""
    for found in ungrounded_values(trace.conversations, (), 0, inf):
        if found.place:
            yield UNGROUNDED_VALUE.finding(found.place, found.message)
