"""The paths that `--key` takes. A key may itself hold dots, and a value on the way may be JSON text."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json
from harness.base.text import clip
from harness.sources.logged.values import decoded
from harness.wire.fields import as_object

_INDEX = re.compile(r"\[(\d{1,9})\]|(\d{1,9})(?![^.\[])")
_DEEPEST = 8
_MOST_ELEMENTS = 3
_MOST_PLACES = 2000


class FoundValue(NamedTuple):
    path: str
    holder: Json
    key: str | int
    value: Json


def find(row: Json, path: str) -> FoundValue:
    """Raises a UsageError that names the furthest place that the path leads to."""
    reached = [(path, row)]
    for rest, holder in reached:
        is_a_key = rest in as_object(holder)  # a key may itself begin with a dot
        for key, after in _steps(holder, rest if is_a_key else rest.removeprefix(".")):
            if not after:
                return FoundValue(path, holder, key, decoded(holder[key]))
            reached.append((after, decoded(holder[key])))
    rest, holder = min(reached, key=lambda place: len(place[0]))
    where = path.removesuffix(rest) or "the row"
    raise UsageError(f"{where} has no {rest.removeprefix('.')!r} ({keys_of(holder)})")


def value_or_none(row: Json, path: str) -> Json:
    try:
        return find(row, path).value
    except UsageError:
        return None


def _steps(holder: Json, path: str) -> Iterator[tuple[str | int, str]]:
    """Each key or index that the path may begin with, the longest first, and the rest of the path."""
    ends = [len(path), *(index for index in reversed(range(len(path))) if path[index] in ".[")]
    yield from ((path[:end], path[end:]) for end in ends if path[:end] in as_object(holder))
    if found := _INDEX.match(path):
        index = found[1] or found[2]
        if isinstance(holder, list) and int(index) < len(holder):
            yield int(index), path[found.end() :]
        elif found[1] and index in as_object(holder):
            yield index, path[found.end() :]


def places_in(row: Json) -> Iterator[FoundValue]:
    """The objects and lists in a row, the nearest first. Of a list, only the first few elements are looked into."""
    reached = [("", row, 0)]
    for path, holder, depth in islice(reached, _MOST_PLACES):
        keys = holder if isinstance(holder, dict) else range(min(len(holder), _MOST_ELEMENTS))
        for key in keys:
            if isinstance(value := decoded(holder[key]), dict | list) and depth < _DEEPEST:
                step = f"[{key}]" if isinstance(holder, list) else f".{key}" if path else str(key)
                reached.append((path + step, value, depth + 1))
                yield FoundValue(path + step, holder, key, value)


def keys_of(value: Json) -> str:
    if isinstance(value, list):
        return f"a list of {len(value):,}"
    if not isinstance(value, dict):
        return "not an object"
    return f"its keys: {clip(', '.join(map(str, value)), 100) or 'none'}"
