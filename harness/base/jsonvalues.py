"""JSON values: strict parsing, exact equality, and paths into them."""

import json
import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

Json = Any
JsonObject = dict[str, Any]
KeyPath = tuple[str | int, ...]

MAX_DEPTH = 100


class _Missing:
    def __repr__(self) -> str:
        return "(absent)"

    def __reduce__(self) -> str:
        return "MISSING"  # so that it is still the same object after pickling


MISSING: Any = _Missing()


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is not a JSON number")
    return number


_decode = json.JSONDecoder(parse_constant=_finite, parse_float=_finite).decode


def parse_quickly(text: str | bytes) -> Json:
    """The value as `json.loads` gives it, at three times the speed, or MISSING where msgspec refuses the text.

    Ask the standard parser then: it accepts NaN and a lone surrogate, and says more clearly what is wrong.
    """
    decode, refusal = _msgspec()
    try:
        return decode(text)
    except (refusal, UnicodeError, RecursionError, TypeError):  # the last for a subclass of str
        return MISSING


def parse_leniently(text: str | bytes) -> Json:
    """The value as `json.loads` gives it, or MISSING where that raises."""
    value = parse_quickly(text)
    if value is not MISSING:
        return value
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return MISSING


@cache
def _msgspec() -> tuple[Callable[[str | bytes], Json], type[Exception]]:
    import msgspec  # not at the top, since pytest imports this module as it starts

    return msgspec.json.Decoder().decode, msgspec.DecodeError


def parse(text: str) -> Json:
    """Parse as the JSON standard says: NaN and Infinity are refused. Raises ValueError and nothing else."""
    value = parse_quickly(text)
    if value is not MISSING:
        return value
    try:
        return _decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def parse_arguments(text: str) -> tuple[JsonObject | None, str]:
    """A call's arguments, or None and the reason why they are malformed."""
    try:
        value = parse(text)
    except ValueError as error:
        return (None, f"not valid JSON: {error}") if text.strip() else ({}, "")
    return (value, "") if isinstance(value, dict) else (None, "not a JSON object")


def equal(left: Json, right: Json) -> bool:
    """Equality as JSON at every depth: 1.0 is 1, but true is not."""
    if left != right:
        return False
    if isinstance(left, dict):
        return all(equal(value, right[key]) for key, value in left.items())
    if isinstance(left, list):
        return all(map(equal, left, right))
    return isinstance(left, bool) == isinstance(right, bool)


def identical(left: Json, right: Json) -> bool:
    """Whether both are written the same, but for the order of keys. Stricter than `equal`, and far quicker."""
    import msgspec

    try:
        return left == right and msgspec.json.encode(left, order="sorted") == msgspec.json.encode(right, order="sorted")
    except UnicodeError:
        return json.dumps(left, sort_keys=True) == json.dumps(right, sort_keys=True)


def fingerprint(value: Json, depth: int = 0) -> Hashable:
    """A dictionary key that is the same for values that are equal as JSON."""
    if not isinstance(value, dict | list):
        return (bool, value) if isinstance(value, bool) else value
    if depth > MAX_DEPTH:
        return ...  # all that lies deeper counts as equal, so that the recursion ends
    if isinstance(value, dict):
        return frozenset([(key, fingerprint(item, depth + 1)) for key, item in value.items()])
    return tuple([fingerprint(item, depth + 1) for item in value])


class Difference(NamedTuple):
    path: KeyPath
    expected: Json
    actual: Json


def first_difference(expected: Json, actual: Json, path: KeyPath = ()) -> Difference | None:
    """The first place where two values are not `equal`. A side that lacks the place is MISSING."""
    keys: Iterable[str | int]
    if isinstance(expected, dict) and isinstance(actual, dict):
        keys = {**expected, **actual}
    elif isinstance(expected, list) and isinstance(actual, list):
        keys = range(max(len(expected), len(actual)))
    else:
        return None if equal(expected, actual) else Difference(path, expected, actual)
    for key in keys:
        if found := first_difference(value_at(expected, [key]), value_at(actual, [key]), (*path, key)):
            return found
    return None


def value_at(value: Json, path: Iterable[str | int]) -> Json:
    """The value at a path, or MISSING."""
    for key in path:
        if isinstance(value, dict):
            value = value.get(str(key), MISSING)
        elif isinstance(value, list) and isinstance(key, int) and key < len(value):
            value = value[key]
        else:
            return MISSING
    return value


def put(document: Json, path: KeyPath, value: Json) -> Json:
    """A copy with `value` at `path`. It shares all other parts with the original, which is not changed."""
    if not path:
        return value
    key, rest = path[0], path[1:]
    copy = document.copy()
    copy[key] = put(document[key], rest, value) if rest else value
    return copy


def last_key(path: KeyPath) -> str:
    """The name that a value goes by, such as "tags" for `tags[0]`."""
    return next((key for key in reversed(path) if isinstance(key, str)), "")


def value_text(value: Json) -> str:
    """Text as it is, without JSON's quotes and escapes, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def children(value: Json) -> list[tuple[str | int, Json]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def leaves_of(value: Json, key: str = "") -> Iterator[tuple[str, Json]]:
    """Each scalar, with the key that it stands under."""
    if isinstance(value, dict):
        for inner_key, item in value.items():
            yield from leaves_of(item, inner_key)
    elif isinstance(value, list):
        for item in value:
            yield from leaves_of(item, key)
    else:
        yield key, value


def format_path(path: Iterable[str | int]) -> str:
    """The path ("items", 0, "id") is written "items[0].id"."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")


def parse_path(text: str) -> KeyPath:
    """The reverse of `format_path`."""
    return tuple(int(index) if index else key for index, key in re.findall(r"\[(\d+)\]|([^.\[\]]+)", text))
