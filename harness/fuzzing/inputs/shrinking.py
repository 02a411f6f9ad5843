"""Shrink an example while it keeps its label and still shows the same fault."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from harness.base.jsonvalues import Json, KeyPath, equal, parse, value_at
from harness.fuzzing.inputs.examples import Example, as_text, put
from harness.fuzzing.inputs.shapes import children
from harness.fuzzing.inputs.space import InputSpace

MAX_CALLS = 200


def shrunk(example: Example, space: InputSpace, still_fails: Callable[[Example], bool]) -> Example:
    if example.kind != "valid" and not example.is_random:
        return example  # it was made as small as its fault allows
    calls, seen = 0, {example.text}
    while True:
        for candidate in _candidates(example, space):
            if candidate.text in seen:
                continue
            seen.add(candidate.text)
            if (calls := calls + 1) > MAX_CALLS:
                return example
            if still_fails(candidate):
                example = candidate
                break
        else:
            return example


def _candidates(example: Example, space: InputSpace) -> Iterator[Example]:
    def faults(document: Json) -> list[tuple[KeyPath, str]]:
        return [(found.path, found.keyword) for found in space.validator.violations(document)]

    arguments = parse(example.text)
    broken, culprit = faults(arguments), value_at(arguments, example.path)
    for smaller in _smaller(arguments, space.aimed_values):
        if faults(smaller) != broken:
            continue
        if example.kind == "valid":
            yield replace(example, text=as_text(smaller), base=smaller)
        elif isinstance(culprit, dict) or equal(value_at(smaller, example.path), culprit):
            yield replace(example, text=as_text(smaller))


def _smaller(value: Json, aimed: list[Json]) -> Iterator[Json]:
    """A path or a URL stays whole: a part of one would point somewhere else."""
    if isinstance(value, dict | list):
        for key, _ in children(value):
            rest = value.copy()
            del rest[key]  # type: ignore[arg-type]
            yield rest
        for key, child in children(value):
            yield from (put(value, (key,), smaller) for smaller in _smaller(child, aimed))
    elif isinstance(value, str):
        if not any(value.startswith(whole) for whole in aimed if isinstance(whole, str)):
            yield from (text for text in _shorter(value) if not text.startswith(("/", "\\", "~", "..")))
    elif isinstance(value, int | float) and not isinstance(value, bool) and value not in aimed:
        yield from _nearer_zero(value)


def _shorter(text: str) -> Iterator[str]:
    if text not in ("", "a"):
        yield "a"
    size = len(text) // 2
    while size:
        yield from (text[:start] + text[start + size :] for start in range(0, len(text), size)[:8])
        size //= 2


def _nearer_zero(number: float) -> Iterator[float]:
    if number in (0, 1):
        return
    sign, size = (1 if number > 0 else -1), abs(int(number))
    yield from (1, int(number))
    yield from (sign * 10**power for power in range(len(str(size)) - 1))
    yield from (sign * (size - (size >> shift)) for shift in range(1, size.bit_length()))
