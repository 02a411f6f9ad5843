"""Shrink an example while it keeps its label and still shows the same fault."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from harness.base.jsonvalues import MISSING, Json, KeyPath, children, equal, parse, put, value_at
from harness.checks.rules.fuzzing.evidence import Example
from harness.fuzzing.inputs.examples import as_text
from harness.fuzzing.inputs.pairs import has_few_values
from harness.fuzzing.inputs.rebasing import first_items
from harness.fuzzing.inputs.space import InputSpace

MAX_CALLS = 200
_MAX_CUTS_OF_ONE_SIZE = 8


def shrunk(example: Example, space: InputSpace, still_fails: Callable[[Example], bool]) -> Example:
    """Calls `still_fails` at most MAX_CALLS times, and returns the last example for which it was true."""
    if example.kind != "valid" and not example.needs_shrinking:
        return example  # it was made as small as its fault allows
    seen = {example.text}
    candidates = _candidates(example, space)
    while len(seen) <= MAX_CALLS:
        candidate = next(candidates, None)
        if candidate is None:
            break
        if candidate.text in seen:
            continue
        seen.add(candidate.text)
        if still_fails(candidate):
            example = candidate
            candidates = _candidates(example, space)
    return example


def _candidates(example: Example, space: InputSpace) -> Iterator[Example]:
    """Smaller examples that break the same constraints, with the same faulty value."""

    def broken_constraints(arguments: Json) -> list[tuple[KeyPath, str]]:
        return [(violation.path, violation.keyword) for violation in space.validator.violations(arguments)]

    arguments = parse(example.text)
    broken, faulty_value = broken_constraints(arguments), value_at(arguments, example.path)
    settings = {first_items(site.path) for site in space.sites if has_few_values(site.shape)}
    for smaller in chain(_with_a_usual_setting(arguments, space), _smaller(arguments, space.sandbox_values, settings)):
        if broken_constraints(smaller) != broken:
            continue
        if example.kind == "valid":
            yield replace(example, text=as_text(smaller), base=smaller)
        elif isinstance(faulty_value, dict) or equal(value_at(smaller, example.path), faulty_value):
            yield replace(example, text=as_text(smaller))


def _with_a_usual_setting(arguments: Json, space: InputSpace) -> Iterator[Json]:
    """So that an enum or a boolean is unusual only where the fault needs that."""
    for site in space.sites:
        value, usual = value_at(arguments, site.path), value_at(space.plain, site.path)
        if has_few_values(site.shape) and value is not MISSING and usual is not MISSING and not equal(value, usual):
            yield put(arguments, site.path, usual)


def _smaller(value: Json, sandbox_values: list[Json], settings: set[KeyPath], path: KeyPath = ()) -> Iterator[Json]:
    """A path, a URL or a port stays whole, since a part of one would point outside the sandbox. So does a setting."""
    if first_items(path) in settings:
        return
    if isinstance(value, dict | list):
        for key, _ in children(value):
            rest: Json = value.copy()
            del rest[key]
            yield rest
        for key, child in children(value):
            for smaller in _smaller(child, sandbox_values, settings, (*path, key)):
                yield put(value, (key,), smaller)
    elif isinstance(value, str):
        is_location = any(value.startswith(location) for location in sandbox_values if isinstance(location, str))
        if not is_location:
            yield from (text for text in _shorter(value) if not text.startswith(("/", "\\", "~", "..")))
    elif isinstance(value, int | float) and not isinstance(value, bool) and value not in sandbox_values:
        yield from _nearer_zero(value)


def _shorter(text: str) -> Iterator[str]:
    """The text without one of its halves, then without one of its quarters, and so on."""
    if text not in ("", "a"):
        yield "a"
    size = len(text) // 2
    while size:
        for start in range(0, len(text), size)[:_MAX_CUTS_OF_ONE_SIZE]:
            yield text[:start] + text[start + size :]
        size //= 2


def _nearer_zero(number: float) -> Iterator[float]:
    """1, the whole part, the smaller powers of ten, and then a binary search for a threshold."""
    if number in (0, 1):
        return
    sign = 1 if number > 0 else -1
    size = abs(int(number))
    yield 1
    yield int(number)
    for power in range(len(str(size)) - 1):
        yield sign * 10**power
    distance = size // 2
    while distance:
        yield sign * (size - distance)
        distance //= 2
