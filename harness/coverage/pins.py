"""An expectation pins an argument if it would have failed on another value. So it is tried on one."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from string import ascii_lowercase, ascii_uppercase, digits

from harness.base.jsonvalues import (
    MISSING,
    Json,
    JsonObject,
    KeyPath,
    children,
    equal,
    fingerprint,
    last_key,
    leaves_of,
    put,
    value_at,
)
from harness.checks.matching import fits
from harness.checks.observing import MetExpectation, MetState
from harness.coverage.parameters import Goal, Outline, ParameterNode
from harness.trace.messages import call_from_object
from harness.trace.steps import Step

_NEXT = {
    old: new
    for row in (ascii_lowercase, ascii_uppercase, digits)
    for old, new in zip(row, row[1:] + row[0], strict=True)
}
_WORD = re.compile(r"[^\W_]+")
_MOST_TRIES = 20
"""For one argument of one call, which in a long list has a place in every item."""
_IN_MANY_A_STATE = (0, 1, "")
"""With true and false. These count only under the argument's own name."""

WouldNotice = Callable[[KeyPath, Json], bool]
"""Whether an expectation would fail if the value at this path were this one."""


def pinned_by_expectation(met: MetExpectation, step: Step, outline: Outline) -> Iterator[Goal]:
    arguments = step.call.arguments or {}

    def would_notice(path: KeyPath, other: Json) -> bool:
        call = call_from_object(step.call.name, put(arguments, path, other))
        call._namespace = step.call._namespace
        return not _accepts(met.holds_for, replace(step, call=call))

    if _accepts(met.holds_for, step):
        yield from _pinned(arguments, outline, would_notice)


class StatePins:
    """Only where the state holds the argument's very value. What a tool works out from it cannot be traced."""

    def __init__(self, met: MetState) -> None:
        self.met = met
        self._places: dict[Hashable, list[KeyPath]] = defaultdict(list)
        self._keys: set[str] = set()
        """Those of the expected state. A table that is keyed by an id pins that id."""
        self._take_in(met.expected, met.actual, ())
        self._first_shown: dict[tuple[str, Json], int] = {}
        """For each field and value, the first call whose result held them."""
        for number, step in enumerate(met.steps):
            for name, value in leaves_of(step.receipt):
                self._first_shown.setdefault((name, value), number)

    def pinned(self, step: Step, outline: Outline) -> Iterator[Goal]:
        arguments = step.call.arguments or {}

        def would_notice(path: KeyPath, other: Json) -> bool:
            value = value_at(arguments, path)
            places = [
                place
                for place in self._places.get(fingerprint(value), [])
                if last_key(place) == last_key(path) or not self._is_there_anyway(value, last_key(place), step)
            ]
            is_a_key = isinstance(value, str) and _is_id(value) and value in self._keys
            return is_a_key or any(self._refuses(place, other) for place in places[:_MOST_TRIES])

        return _pinned(arguments, outline, would_notice)

    def _is_there_anyway(self, value: Json, name: str, step: Step) -> bool:
        """As is an order's total, which a look-up showed before the refund of that amount."""
        if value in _IN_MANY_A_STATE:
            return True
        first_shown = self._first_shown.get((name, value)) if isinstance(value, int | float) else None
        return first_shown is not None and first_shown < self.met.steps.index(step)

    def _take_in(self, expected: Json, actual: Json, path: KeyPath) -> None:
        if isinstance(expected, dict):
            self._keys.update(expected)
        if not isinstance(actual, dict | list):
            self._places[fingerprint(actual)].append(path)
        for key, item in children(actual):
            self._take_in(value_at(expected, [key]), item, (*path, key))

    def _refuses(self, place: KeyPath, other: Json) -> bool:
        """The innermost expected value around the place decides, so a large state is not compared again."""
        depth = len(place)
        while value_at(self.met.expected, place[:depth]) is MISSING:
            depth -= 1
        accepts = partial(_accepts, partial(fits, value_at(self.met.expected, place[:depth])))
        actual = value_at(self.met.actual, place[:depth])
        return accepts(actual) and not accepts(put(actual, place[depth:], other))


def _pinned(arguments: JsonObject, outline: Outline, would_notice: WouldNotice) -> Iterator[Goal]:
    places: dict[Goal, list[tuple[KeyPath, ParameterNode]]] = {}
    for goal, path, parameter in outline.occurrences(arguments):
        if goal.kind == "pin":
            places.setdefault(goal, []).append((path, parameter))
    for goal, found in places.items():
        with suppress(RecursionError):
            if any(
                _is_pinned(value_at(arguments, path), parameter, partial(would_notice, path))
                for path, parameter in found[:_MOST_TRIES]
            ):
                yield goal


def _is_pinned(value: Json, parameter: ParameterNode, would_notice: Callable[[Json], bool]) -> bool:
    """The wrong values have the form of the right one, since a check of the form alone pins nothing."""
    if parameter.is_closed:
        return any(would_notice(other) for other in parameter.values if not equal(other, value))
    if isinstance(value, str) and len(value.split()) == 1:
        return all(map(would_notice, _with_one_part_changed(value)))
    return would_notice(_changed(value))


def _accepts(test: Callable[[Json], bool], value: Json) -> bool:
    try:
        return test(value)
    except KeyboardInterrupt:
        raise
    except BaseException:  # a predicate that asserts, or calls pytest.fail, would have failed its test
        return False


def _with_one_part_changed(text: str) -> list[str]:
    """Each part of an id, an address or a date in turn, so that a check of its prefix or its domain is no pin."""
    parts = list(_WORD.finditer(text))[:_MOST_TRIES]
    changed = [text[: part.start()] + _changed_text(part[0]) + text[part.end() :] for part in parts]
    return changed or [_changed_text(text)]


def _changed(value: Json) -> Json:
    match value:
        case bool():
            return not value
        case int() | float():
            return value * 10 or 10
        case str():
            return _changed_text(value)
        case list():
            return [_changed(item) for item in value] or ["x"]
        case dict():
            return {key: _changed(item) for key, item in value.items()} or {"x": "x"}
    return "x"


def _changed_text(text: str) -> str:
    """An id keeps its letters, so that a pattern for its prefix is no pin."""
    is_id = _is_id(text)
    changed = "".join(_next(character) if character in digits or not is_id else character for character in text)
    return changed if changed != text else text + "x"


def _is_id(text: str) -> bool:
    return text.isascii() and len(text.split()) == 1 and any(character in digits for character in text)


def _next(character: str) -> str:
    if character.isascii() or not character.isalnum():
        return _NEXT.get(character, character)
    return chr(ord(character) + 1)
