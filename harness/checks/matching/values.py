"""An expected value is JSON in which a Matcher may stand at any depth."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from json.encoder import encode_basestring
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import MISSING, Difference, Json, KeyPath, value_at

SCALARS = frozenset({str, int, float, bool, type(None)})


@dataclass(frozen=True, slots=True)
class Matcher:
    """What the functions of `match` return. It stands for every value that it accepts."""

    test: Callable[[Json], bool]
    description: str
    accepts_absent: bool = False
    """Whether the key may be left out. `test` only ever sees values that are there."""

    def __repr__(self) -> str:
        return f"<{self.description}>"


def expected_value(value: Any) -> Json:
    """A Python value as an expected one. An object that is not JSON, such as `pytest.approx(1)`, matches by `==`."""
    if value is None or isinstance(value, str | int | float | Matcher):
        return value
    if isinstance(value, dict):
        return {key if isinstance(key, str) else json.dumps(key): expected_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [expected_value(item) for item in value]
    if callable(value):
        name = getattr(value, "__name__", repr(value))
        raise UsageError(f"{name} is a function, not a value: call it, as in match.any(), or use match.predicate(...)")
    return Matcher(lambda actual: bool(value == actual), repr(value))


def fits(expected: Json, actual: Json) -> bool:
    """Equality as JSON (1.0 is 1, true is not), with matchers. `actual` is MISSING for a key that was left out."""
    if isinstance(expected, str):
        return bool(expected == actual)
    if isinstance(expected, Matcher):
        return expected.accepts_absent if actual is MISSING else expected.test(actual)
    if isinstance(expected, dict):
        return isinstance(actual, dict) and actual.keys() <= expected.keys() and named_keys_fit(expected, actual)
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(fits, expected, actual))
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def named_keys_fit(expected: dict[str, Json], actual: dict[str, Json]) -> bool:
    """Keys that only `actual` has are free."""
    for key, value in expected.items():  # noqa: SIM110  # a loop is faster than `all`
        if not fits(value, actual.get(key, MISSING)):
            return False
    return True


def first_misfit(expected: Json, actual: Json, path: KeyPath) -> Difference:
    """The deepest place that shows why `actual` does not fit."""
    keys: Iterable[str | int] = ()
    if isinstance(expected, dict) and isinstance(actual, dict):
        keys = {**expected, **actual}
    elif isinstance(expected, list) and isinstance(actual, list):
        keys = range(max(len(expected), len(actual)))
    for key in keys:
        wanted, found = value_at(expected, (key,)), value_at(actual, (key,))
        if not fits(wanted, found):
            return first_misfit(wanted, found, (*path, key))
    return Difference(path, expected, actual)


def has_matcher(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(has_matcher, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Matcher)


def show_value(value: Json) -> str:
    """One line of JSON, with each matcher as <its description>."""
    if type(value) is str:
        return encode_basestring(value)
    if type(value) is int:
        return str(value)
    try:
        return _encode(value)
    except RecursionError:
        return "(nested too deeply)"
    except TypeError:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{show_value(key)}: {show_value(item)}" for key, item in value.items()) + "}"
        return f"[{', '.join(map(show_value, value))}]" if isinstance(value, list) else repr(value)


_encode = json.JSONEncoder(ensure_ascii=False).encode
