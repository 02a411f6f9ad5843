"""An expectation pins an argument if it would have failed on another value. So it is tried on one."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from string import ascii_lowercase, ascii_uppercase, digits

from harness.base.jsonvalues import Json, JsonObject, KeyPath, equal, value_at
from harness.checks.matching import fits
from harness.checks.observing import MetExpectation, MetState
from harness.coverage.parameters import Goal, Outline, ParameterNode
from harness.fuzzing.inputs.examples import put
from harness.trace.messages import call_from_object
from harness.trace.steps import Step

_NEXT = {
    old: new
    for row in (ascii_lowercase, ascii_uppercase, digits)
    for old, new in zip(row, row[1:] + row[0], strict=True)
}
_MOST_TRIES = 20
"""For one argument of one call, which in a long list has a place in every item."""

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


def pinned_by_state(met: MetState, step: Step, outline: Outline) -> Iterator[Goal]:
    """Only where the state holds the argument's very value. What a tool works out from it cannot be traced."""
    arguments = step.call.arguments or {}

    def is_expected(state: Json) -> bool:
        return _accepts(lambda actual: fits(met.expected, actual), state)

    def would_notice(path: KeyPath, other: Json) -> bool:
        name = [key for key in path if isinstance(key, str)][-1]
        return not is_expected(_replaced(met.actual, "", name, value_at(arguments, path), other))

    if is_expected(met.actual):
        yield from _pinned(arguments, outline, would_notice)


def _pinned(arguments: JsonObject, outline: Outline, would_notice: WouldNotice) -> Iterator[Goal]:
    places: dict[Goal, list[tuple[KeyPath, ParameterNode]]] = {}
    for goal, path, parameter in outline.occurrences(arguments):
        if goal.kind == "pin":
            places.setdefault(goal, []).append((path, parameter))
    for goal, found in places.items():
        changes = (
            (path, other)
            for path, parameter in found[:_MOST_TRIES]
            for other in _wrong_values(value_at(arguments, path), parameter)
        )
        if any(would_notice(path, other) for path, other in changes):
            yield goal


def _accepts(test: Callable[[Json], bool], value: Json) -> bool:
    try:
        return test(value)
    except KeyboardInterrupt:
        raise
    except BaseException:  # a predicate that asserts, or calls pytest.fail, would have failed its test
        return False


def _wrong_values(value: Json, parameter: ParameterNode) -> list[Json]:
    """Of the same form as the right one, since a check of the form alone pins nothing."""
    if parameter.is_closed:
        return [other for other in parameter.values if not equal(other, value)]
    return [_changed(value)]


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
    is_id = text.isascii() and len(text.split()) == 1 and any(character in digits for character in text)
    changed = "".join(_next(character) if character in digits or not is_id else character for character in text)
    return changed if changed != text else text + "x"


def _next(character: str) -> str:
    if character.isascii() or not character.isalnum():
        return _NEXT.get(character, character)
    return chr(ord(character) + 1)


def _replaced(state: Json, key: str, name: str, old: Json, new: Json) -> Json:
    """A value such as 1 or true is in many a state by chance, so it counts only under the argument's own name."""
    is_common = old in (0, 1, "", [], {})
    if equal(state, old) and (key == name or not is_common):
        return new
    if isinstance(state, dict):
        return {
            (new if inner == old and isinstance(new, str) else inner): _replaced(item, inner, name, old, new)
            for inner, item in state.items()
        }
    return [_replaced(item, key, name, old, new) for item in state] if isinstance(state, list) else state
