"""One labelled input, and the ways in which models break the JSON text itself."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from harness.base.jsonvalues import Json, JsonObject, KeyPath, format_path, parse_arguments

ExampleKind = Literal["valid", "invalid", "malformed"]


@dataclass(frozen=True, slots=True)
class Example:
    kind: ExampleKind
    text: str
    """The arguments as they are sent."""
    base: JsonObject
    """The valid arguments that it was made from."""
    path: KeyPath = ()
    keyword: str = ""
    constraint: str = ""
    """What it breaks, such as "items[].quantity: minimum 1"."""
    is_random: bool = False


def as_text(arguments: Json) -> str:
    return json.dumps(arguments, ensure_ascii=False)


def put(document: Json, path: KeyPath, value: Json) -> Json:
    """A copy with `value` at `path`. Generated values share their parts, so none is ever changed in place."""
    if not path:
        return value
    copy = document.copy()
    copy[path[0]] = put(document[path[0]], path[1:], value) if path[1:] else value
    return copy


def constraint_name(path: KeyPath, wording: str) -> str:
    """The same for every item of an array."""
    place = format_path(-1 if isinstance(key, int) else key for key in path).replace("[-1]", "[]")
    return f"{place}: {wording}" if place else wording


def malformed(base: JsonObject, *, is_aimed: bool) -> Iterator[Example]:
    """A path or a URL is never cut in two: a parser that mends the text would aim the stump somewhere else."""
    text = as_text(base)
    broken = [
        ("cut off", text[:-1]),
        ("cut off", text[: 2 if is_aimed else len(text) // 2]),
        ("two objects glued together", text + text),
        ("single quotes", text.replace('"', "'")),
        ("a trailing comma", f"{text[:-1]},}}"),
        ("a code fence", f"```json\n{text}\n```"),
        ("double encoding", as_text(text)),
        ("an array at the root", f"[{text}]"),
        ("an array at the root", "[]"),
        ("null at the root", "null"),
    ]
    for wording, sent in broken:
        if parse_arguments(sent)[0] is None:
            yield Example("malformed", sent, base, constraint=f"JSON: {wording}")


def not_finite(base: JsonObject, path: KeyPath) -> Iterator[Example]:
    """NaN and Infinity in a number's place. Python's own parser lets them in, and NaN passes every range check."""
    for number in (math.nan, math.inf, -math.inf):
        text = as_text(put(base, path, number))
        yield Example("malformed", text, base, path, "finite", constraint_name(path, "a finite number"))
