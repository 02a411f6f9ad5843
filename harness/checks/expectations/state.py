"""Expectations of the real system's state."""

import re
from collections.abc import Iterator
from typing import Any

from harness.base.jsonvalues import format_path
from harness.base.text import clip
from harness.checks.expectations.unmet import EXPECTATION
from harness.checks.findings import Cause, Finding, require
from harness.checks.matching.values import expected_value, first_misfit, fits, show_value
from harness.checks.observing import is_noting, note_state

_PLACE = re.compile(r"(turn \d+, )?state\b")


def state_differences(expected: Any, actual: Any, message: str) -> Iterator[Finding]:
    wanted, found = expected_value(expected), _as_lists(actual)
    if not fits(wanted, found):
        path, wanted, found = first_misfit(wanted, found, ())
        place, before, after = format_path(("state", *path)), clip(show_value(wanted)), clip(show_value(found))
        yield EXPECTATION.finding(place, message, cause=Cause.STATUS_DIFFERS, expected=before, actual=after)


def require_state(expected: Any, actual: Any) -> None:
    __tracebackhide__ = True
    require(state_differences(expected, actual, "the state is not as expected"))
    if is_noting():  # a state may be a whole database
        note_state(expected_value(expected), _as_lists(actual))


def is_state_difference(found: Finding) -> bool:
    """Its `expected` and `actual` are then the bare values at the path in its `place`."""
    return found.rule == EXPECTATION.name and _PLACE.match(found.place) is not None


def _as_lists(value: Any) -> Any:
    """Database rows come as tuples, and their keys may be numbers."""
    if isinstance(value, dict):
        return {str(key): _as_lists(item) for key, item in value.items()}
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value
