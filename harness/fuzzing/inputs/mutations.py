"""The constraints of one place, each with the smallest changes to a valid value that would break it alone."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from harness.base.jsonvalues import MISSING, Json, JsonObject, KeyPath
from harness.base.text import show
from harness.fuzzing.inputs import scalars
from harness.fuzzing.inputs.flattening import with_integer
from harness.fuzzing.inputs.locations import PLACEHOLDERS, sandbox_values
from harness.fuzzing.inputs.shapes import KEYWORDS, Shape, type_of
from harness.fuzzing.inputs.values import MAX_ITEMS, array_of, distinct, object_of, simplest_value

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
"""The formats on which validators agree."""
_UNSUPPORTED_KEYWORDS = ("minContains", "maxContains", "dependentSchemas", "dependencies")
_EXTRA_KEY = "extra_field"
_MAX_NEAR_MISSES = 6


class Mutation(NamedTuple):
    keyword: str
    description: str
    """The constraint, such as "minimum 1"."""
    replacements: list[Json]
    """What to put in the value's place. Empty if no way is known to break the constraint."""
    inner_path: KeyPath = ()
    """The key of an object that the constraint is about."""


def mutations_of(shape: Shape, alternatives: list[Shape], value: Json, *, is_root: bool) -> Iterator[Mutation]:
    """`value` is a valid value of `shape`, which is one of the `alternatives` of its place."""
    keywords = shape.keywords
    limits_types = all("type" in other.keywords or "enum" in other.keywords for other in alternatives)
    if limits_types and not is_root:
        types = dict.fromkeys(other.type for other in alternatives)
        yield Mutation("type", f"type {' or '.join(types)}", _other_types(shape, alternatives, value))
    if "enum" in keywords:
        if shape.type != "null":
            yield Mutation("enum", f"enum {show(keywords['enum'], 60)}", _outside_enum(shape, value))
    elif shape.type == "object":
        yield from _object_mutations(shape, value)
    elif shape.type == "array":
        yield from _array_mutations(shape, value)
    else:
        yield from _scalar_mutations(shape, value)
    banned = keywords.get("not")
    if isinstance(banned, dict):
        listed = [banned["const"]] if "const" in banned else banned.get("enum", [])
        yield Mutation("not", f"not {show(banned, 60)}", [] if shape.location else listed)
    for keyword in _UNSUPPORTED_KEYWORDS:
        if keyword in keywords:
            yield Mutation(keyword, keyword, [])


def _takes_locations(shapes: list[Shape]) -> bool:
    """Whether a place takes a location, or a list of them."""
    return any(shape.location or any(map(_takes_locations, shape.items)) for shape in shapes)


def _other_types(shape: Shape, alternatives: list[Shape], value: Json) -> list[Json]:
    candidates: list[Json]
    if _takes_locations(alternatives):
        # No booleans, integers or text: `open` takes true or 1 for a descriptor, and a loop takes text for many paths.
        candidates = [None, 0.5, [], {}]
        if shape.location == "port":
            candidates.append(json.dumps(value))
    else:
        candidates = [True, False, None, "text", 1]
        if shape.type == "integer" and abs(value) < 2**50:  # beyond that, a float cannot hold the half
            candidates.append(value + 0.5)
        candidates += [1.5, [value], [], {}]
        if value is not None:
            candidates.append(json.dumps(value, ensure_ascii=False))
    allowed = with_integer(other.type for other in alternatives)
    return [candidate for candidate in candidates if type_of(candidate) not in allowed]


def _outside_enum(shape: Shape, value: Json) -> list[Json]:
    if shape.location == "ip":  # no address is sure to lead nowhere
        return []
    if shape.location:
        best_group = sandbox_values(shape.location, PLACEHOLDERS)[0]
        return best_group[:1]
    match shape.type:
        case "string":
            return [f"{value}x", value.swapcase(), value[:-1], ""]
        case "integer" | "number":
            numbers = shape.choices or [value]
            return [max(numbers) + 1, min(numbers) - 1, value + 1]
        case "boolean":
            return [not value]
        case "array":
            return [[*value, 1]]
    return [{_EXTRA_KEY: 1}]


def _scalar_mutations(shape: Shape, value: Json) -> Iterator[Mutation]:
    for keyword in KEYWORDS[shape.type]:
        limit = shape.keywords.get(keyword)
        if limit is None or (keyword == "minLength" and limit == 0):
            continue
        if keyword == "format" and limit not in _CHECKED_FORMATS:
            yield Mutation(keyword, f"format {show(limit)}", [])
            continue
        candidates: list[Json]
        if shape.type == "string":
            candidates = scalars.texts_beyond(keyword, limit, value)
        else:
            candidates = scalars.numbers_beyond(keyword, shape, value)
        usable = [candidate for candidate in distinct(candidates) if shape.broken_by(candidate) == {keyword}]
        if shape.location:
            usable = [candidate for candidate in usable if _stays_in_sandbox(shape, value, candidate)]
        wanted = 1 if keyword in ("minLength", "maxLength") else _MAX_NEAR_MISSES
        yield Mutation(keyword, f"{keyword} {show(limit, 60)}", usable[:wanted])


def _stays_in_sandbox(shape: Shape, value: Json, changed: Json) -> bool:
    """Whether a changed location still points into the sandbox, or at nothing at all."""
    if shape.location == "port":
        return not 0 < changed < 2**16
    if shape.location in ("ip", "host"):
        return bool(changed.startswith(f"{value} "))
    return bool(changed.startswith(value)) or (shape.location == "url" and not changed)


def _array_mutations(shape: Shape, value: list[Json]) -> Iterator[Mutation]:
    keywords = shape.keywords
    low, high = keywords.get("minItems", 0), keywords.get("maxItems")
    if low:
        yield Mutation("minItems", f"minItems {low}", [value[: int(low) - 1]])
    if high is not None:
        yield Mutation("maxItems", f"maxItems {high}", _arrays_of_length(shape, int(high) + 1))
    elif keywords.get("items") is False:
        yield Mutation("items", "no further items", _arrays_of_length(shape, len(shape.items)))
    if keywords.get("uniqueItems"):
        with_a_repeat = []
        for length in sorted({max(int(low), 2), max(int(low), 3)}):  # next to each other, and apart
            if high is None or length <= high:
                with_a_repeat += [[*items, items[0]] for items in _arrays_of_length(shape, length - 1)]
        yield Mutation("uniqueItems", "uniqueItems", with_a_repeat)
    if "contains" in keywords:
        other = simplest_value(shape.items[-1])
        yield Mutation("contains", "contains", [] if other is MISSING else [[other] * int(low or 1)])


def _arrays_of_length(shape: Shape, length: int) -> list[Json]:
    """One array, or none if it cannot be made."""
    made = array_of(shape, length) if length <= MAX_ITEMS + 1 else MISSING
    if made is not MISSING:
        return [made]
    is_one_past_a_tuple = length == len(shape.items) and not shape.items[-1]
    if is_one_past_a_tuple:
        whole_tuple = array_of(shape, length - 1)
        if whole_tuple is not MISSING:
            return [[*whole_tuple, "text"]]
    return []


def _object_mutations(shape: Shape, value: JsonObject) -> Iterator[Mutation]:
    keywords = shape.keywords
    required = keywords.get("required", ())
    for name in required:
        yield Mutation("required", "required", [_without(value, name)], inner_path=(name,))
    for trigger, dependents in keywords.get("dependentRequired", {}).items():
        complete = object_of(shape, {trigger: simplest_value(shape.at(trigger)), **value})
        for name in dependents:
            replacements = [] if complete is MISSING else [_without(complete, name)]
            yield Mutation("dependentRequired", f"required with {trigger}", replacements, inner_path=(name,))
    if keywords.get("additionalProperties") is False:
        yield Mutation("additionalProperties", "no other properties", [{**value, _EXTRA_KEY: 1}])
    if low := keywords.get("minProperties"):
        kept = list(dict.fromkeys([*required, *value]))[: int(low) - 1]
        too_few = {name: value[name] for name in kept}
        yield Mutation("minProperties", f"minProperties {low}", [too_few] if len(required) < low else [])
    high = keywords.get("maxProperties")
    if high is not None:
        absent = {name: item for name, item in _simplest_properties(shape).items() if name not in value}
        too_many = dict([*value.items(), *absent.items()][: int(high) + 1])
        yield Mutation("maxProperties", f"maxProperties {high}", [too_many])
    if "propertyNames" in keywords:
        items = list(_simplest_properties(shape).values())
        badly_named = [{**value, name: items[-1]} for name in ("!", "k" * 300)] if items else []
        yield Mutation("propertyNames", "propertyNames", badly_named)


def _simplest_properties(shape: Shape) -> JsonObject:
    values = {name: simplest_value(shapes) for name, shapes in shape.properties.items()}
    return {name: value for name, value in values.items() if value is not MISSING}


def _without(value: JsonObject, name: str) -> JsonObject:
    return {key: item for key, item in value.items() if key != name}
