"""Build examples, among them the ways in which models break the JSON text itself."""

import json
import math
from collections.abc import Iterator

from harness.base.jsonvalues import Json, JsonObject, KeyPath, parse_arguments, put
from harness.checks.rules.fuzzing.evidence import Example

_ENCODER = json.JSONEncoder(ensure_ascii=False)
"""`json.dumps` would make one for each call."""


def as_text(arguments: Json) -> str:
    return _ENCODER.encode(arguments)


def valid_example(arguments: JsonObject, path: KeyPath = ()) -> Example:
    return Example("valid", as_text(arguments), arguments, path=path)


def constraint_name(path: KeyPath, description: str) -> str:
    """Such as "items[].quantity: minimum 1". It is the same for every item of an array."""
    place = "".join("[]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")
    return f"{place}: {description}" if place else description


def malformed(base: JsonObject, *, has_location: bool) -> Iterator[Example]:
    """A path or a URL is never cut in two: if a lenient parser repaired the text, the half would point elsewhere."""
    text = as_text(base)
    early_cut = 2 if has_location else len(text) // 2
    broken = [
        ("cut off", text[:-1]),
        ("cut off", text[:early_cut]),
        ("two objects glued together", text + text),
        ("single quotes", text.replace('"', "'")),
        ("a trailing comma", f"{text[:-1]},}}"),
        ("a code fence", f"```json\n{text}\n```"),
        ("double encoding", as_text(text)),
        ("an array at the root", f"[{text}]"),
        ("an array at the root", "[]"),
        ("null at the root", "null"),
    ]
    for description, sent in broken:
        if parse_arguments(sent)[0] is None:
            yield Example("malformed", sent, base, constraint=f"JSON: {description}")


def not_finite(base: JsonObject, path: KeyPath) -> Iterator[Example]:
    """NaN and Infinity in a number's place. Python's own parser lets them in, and NaN passes every range check."""
    for number in (math.nan, math.inf, -math.inf):
        text = as_text(put(base, path, number))
        constraint = constraint_name(path, "a finite number")
        yield Example("malformed", text, base, path=path, keyword="finite", constraint=constraint)
