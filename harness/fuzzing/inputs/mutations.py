"""The constraints of one place, each with the smallest changes to a valid value that would break it alone."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from harness.base.jsonvalues import MISSING, Json, JsonObject, KeyPath
from harness.base.text import show
from harness.fuzzing.inputs import scalars
from harness.fuzzing.inputs.locations import Nowhere, aimed_values
from harness.fuzzing.inputs.shapes import KEYWORDS, Shape, type_of
from harness.fuzzing.inputs.values import MAX_ITEMS, array_of, distinct, object_of, plain

_CHECKED_FORMATS = {
    "date",
    "date-time",
    "time",
    "duration",
    "email",
    "uuid",
    "regex",
    "uri",
    "hostname",
    "ipv4",
    "ipv6",
}
_OTHER_KEYWORDS = ("minContains", "maxContains", "dependentSchemas", "dependencies")
_EXTRA_KEY = "extra_field"


class Mutation(NamedTuple):
    keyword: str
    wording: str
    """Such as "minimum 1"."""
    replacements: list[Json]
    """What to put in the value's place. Empty where we know no way to break the constraint."""
    inside: KeyPath = ()
    """The key that a fault of an object is about."""


def faults_of(shape: Shape, alternatives: list[Shape], value: Json, *, is_root: bool) -> Iterator[Mutation]:
    keywords = shape.keywords
    if not is_root and all("type" in other.keywords or "enum" in other.keywords for other in alternatives):
        types = dict.fromkeys(other.type for other in alternatives)
        yield Mutation("type", f"type {' or '.join(types)}", _other_types(shape, alternatives, value))
    if "enum" in keywords:
        if shape.type != "null":
            yield Mutation("enum", f"enum {show(keywords['enum'], 60)}", _outside_enum(shape, value))
    elif shape.type == "object":
        yield from _object_faults(shape, value)
    elif shape.type == "array":
        yield from _array_faults(shape, value)
    else:
        yield from _scalar_faults(shape, value)
    if isinstance(banned := keywords.get("not"), dict):
        listed = [banned["const"]] if "const" in banned else banned.get("enum", [])
        yield Mutation("not", f"not {show(banned, 60)}", [] if shape.aim else listed)
    yield from (Mutation(keyword, keyword, []) for keyword in _OTHER_KEYWORDS if keyword in keywords)


def _is_aimed(shapes: list[Shape]) -> bool:
    return any(shape.aim or any(map(_is_aimed, shape.items)) for shape in shapes)


def _other_types(shape: Shape, alternatives: list[Shape], value: Json) -> list[Json]:
    allowed = [other.type for other in alternatives]
    if _is_aimed(alternatives):  # `open` takes true or 1 for a descriptor, and a loop takes text for a list of paths
        others: list[Json] = [None, 0.5, [], {}, *([json.dumps(value)] if shape.aim == "port" else [])]
    else:
        whole = [value + 0.5] if shape.type == "integer" and abs(value) < 2**50 else []
        others = [True, False, None, "text", 1, *whole, 1.5, [value], [], {}]
        others += [json.dumps(value, ensure_ascii=False)] if value is not None else []
    covered = {*allowed, "integer"} if "number" in allowed else {*allowed}
    return [other for other in others if type_of(other) not in covered]


def _outside_enum(shape: Shape, value: Json) -> list[Json]:
    if shape.aim:
        return aimed_values(shape.aim, Nowhere())[0][:1] if shape.aim != "ip" else []
    if shape.type == "string":
        return [f"{value}x", value.swapcase(), value[:-1], ""]
    if shape.type in ("integer", "number"):
        numbers = shape.choices or [value]
        return [max(numbers) + 1, min(numbers) - 1, value + 1]
    return [not value] if shape.type == "boolean" else [[*value, 1] if shape.type == "array" else {_EXTRA_KEY: 1}]


def _scalar_faults(shape: Shape, value: Json) -> Iterator[Mutation]:
    for keyword in KEYWORDS[shape.type]:
        limit = shape.keywords.get(keyword)
        if limit is None or (keyword, limit) == ("minLength", 0):
            continue
        if keyword == "format" and limit not in _CHECKED_FORMATS:
            yield Mutation(keyword, f"format {show(limit)}", [])
            continue
        proposed: list[Json]
        if shape.type == "string":
            proposed = scalars.texts_beyond(keyword, limit, value)
        else:
            proposed = scalars.numbers_beyond(keyword, shape, value)
        alone = [other for other in distinct(proposed) if shape.broken_by(other) == {keyword}]
        safe = [other for other in alone if not shape.aim or _leads_nowhere_new(shape, value, other)]
        yield Mutation(keyword, f"{keyword} {show(limit, 60)}", safe[:1] if keyword.endswith("Length") else safe[:6])


def _leads_nowhere_new(shape: Shape, value: Json, changed: Json) -> bool:
    if shape.aim == "port":
        return not 0 < changed < 2**16
    if shape.aim in ("ip", "host"):
        return bool(changed.startswith(f"{value} "))
    return bool(changed.startswith(value)) or (shape.aim == "url" and not changed)


def _array_faults(shape: Shape, value: list[Json]) -> Iterator[Mutation]:
    keywords = shape.keywords

    def sized(length: int) -> list[Json]:
        made = array_of(shape, length) if length <= MAX_ITEMS + 1 else MISSING
        if made is MISSING and length == len(shape.items) and not shape.items[-1]:  # one past the end of a tuple
            made = [*full, "text"] if (full := array_of(shape, length - 1)) is not MISSING else MISSING
        return [] if made is MISSING else [made]

    if low := keywords.get("minItems"):
        yield Mutation("minItems", f"minItems {low}", [value[: int(low) - 1]])
    if (high := keywords.get("maxItems")) is not None:
        yield Mutation("maxItems", f"maxItems {high}", sized(int(high) + 1))
    elif keywords.get("items") is False:
        yield Mutation("items", "no further items", sized(len(shape.items)))
    if keywords.get("uniqueItems"):
        lengths = [
            n for n in dict.fromkeys([max(int(low or 0), 2), max(int(low or 0), 3)]) if high is None or n <= high
        ]
        yield Mutation("uniqueItems", "uniqueItems", [[*made, made[0]] for n in lengths for made in sized(n - 1)])
    if "contains" in keywords:
        other = plain(shape.items[-1])
        yield Mutation("contains", "contains", [[other] * int(low or 1)] if other is not MISSING else [])


def _object_faults(shape: Shape, value: JsonObject) -> Iterator[Mutation]:
    keywords = shape.keywords
    for name in keywords.get("required", ()):
        yield Mutation("required", "required", [_without(value, name)], (name,))
    for cause, names in keywords.get("dependentRequired", {}).items():
        whole = object_of(shape, {cause: plain(shape.at(cause)), **value})
        for name in names:
            broken = [] if whole is MISSING else [_without(whole, name)]
            yield Mutation("dependentRequired", f"required with {cause}", broken, (name,))
    if keywords.get("additionalProperties") is False:
        yield Mutation("additionalProperties", "no other properties", [{**value, _EXTRA_KEY: 1}])
    if low := keywords.get("minProperties"):
        names = list(dict.fromkeys([*keywords.get("required", ()), *value]))[: int(low) - 1]
        kept = {name: value[name] for name in names}
        yield Mutation("minProperties", f"minProperties {low}", [kept] * (len(keywords.get("required", ())) < low))
    spare = {name: made for name, shapes in shape.properties.items() if (made := plain(shapes)) is not MISSING}
    if (high := keywords.get("maxProperties")) is not None:
        crowded = dict([*(value | {name: spare[name] for name in spare if name not in value}).items()][: int(high) + 1])
        yield Mutation("maxProperties", f"maxProperties {high}", [crowded])
    if "propertyNames" in keywords:
        fillers = list(spare.values())[-1:]
        yield Mutation(
            "propertyNames", "propertyNames", [{**value, key: v} for v in fillers for key in ("!", "k" * 300)]
        )


def _without(value: JsonObject, name: str) -> JsonObject:
    return {key: item for key, item in value.items() if key != name}
