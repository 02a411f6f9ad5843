"""Valid values of a shape, in a fixed order. Nothing here is random."""

import json
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import islice

from harness.base.jsonvalues import MISSING, Json, JsonObject, children
from harness.fuzzing.inputs import scalars
from harness.fuzzing.inputs.locations import samples_in
from harness.fuzzing.inputs.shapes import Shape

MAX_ITEMS = 4096
"""Enough for the vector of an embedding."""
MAX_VALUES = 50_000
"""In one array, with all that its items hold."""
_LONG_ARRAY = 1000
_MAX_TEXTS = 16


@lru_cache(maxsize=8192)
def edge_values(shape: Shape) -> list[Json]:
    """Values worth sending, the simplest first: the author's own examples, bounds, zero, empty, Chinese, emoji."""
    samples = [value for value in samples_in(shape.keywords) if value not in (None, "", [], {})]
    values = [value for value in samples if shape.describes(value)]
    values += _made_up_values(shape) if shape.choices is None else shape.choices
    return distinct(value for value in values if value is not MISSING)


def _made_up_values(shape: Shape) -> list[Json]:
    match shape.type:
        case "string":
            allowed = (text for text in distinct(scalars.texts_for(shape.keywords)) if not shape.broken_by(text))
            return list(islice(allowed, _MAX_TEXTS))
        case "integer" | "number":
            return [number for number in scalars.numbers_for(shape) if not shape.broken_by(number)]
        case "array":
            low, high = length_range(shape, _LONG_ARRAY)
            lengths = [max(low, 1), low, 2, 3]
            if "maxItems" in shape.keywords:
                lengths.append(high)
            return [array_of(shape, length) for length in lengths if low <= length <= high]
        case "object":
            return [object_of(shape, {}), object_of(shape, {}, with_optionals=True)]
        case "boolean":
            return [True, False]
    return [None]


def simplest_value(shapes: list[Shape]) -> Json:
    """Of a place with these alternatives, or MISSING."""
    for shape in shapes:
        if values := edge_values(shape):
            return values[0]
    return MISSING


def distinct(values: Iterable[Json]) -> list[Json]:
    return list({json.dumps(value): value for value in values}.values())


def size_of(value: Json) -> int:
    """The number of values in it, itself included."""
    return 1 + sum(size_of(child) for _, child in children(value))


def length_range(shape: Shape, preferred_max: int) -> tuple[int, int]:
    """The least and the greatest length of the arrays to make."""
    low = int(shape.keywords.get("minItems", 1 if "contains" in shape.keywords else 0))
    high = min(shape.keywords.get("maxItems", MAX_ITEMS), max(low + 2, preferred_max), MAX_ITEMS)
    return low, int(high)


def array_of(shape: Shape, length: int) -> Json:
    """An array of simple items, which differ if they must. MISSING if there are not enough, or too many."""
    if length * size_of(simplest_value(shape.items[-1])) > MAX_VALUES:
        return MISSING
    if shape.keywords.get("uniqueItems"):
        return _unique_array_of(shape, length)
    items = [simplest_value(shape.at(index)) for index in range(length)]
    return MISSING if any(item is MISSING for item in items) else items


def _unique_array_of(shape: Shape, length: int) -> Json:
    items_by_text: dict[str, Json] = {}
    candidates_by_position = [_many_values(shapes) for shapes in shape.items]
    for index in range(length):
        candidates = candidates_by_position[min(index, len(shape.items) - 1)]
        item = next((value for value in candidates if json.dumps(value) not in items_by_text), MISSING)
        if item is MISSING:
            return MISSING
        items_by_text[json.dumps(item)] = item
    return list(items_by_text.values())


def object_of(shape: Shape, present: JsonObject, *, with_optionals: bool = False) -> Json:
    """`present`, and simple values for whatever else the object needs. MISSING if one of those cannot be made."""
    keywords = shape.keywords
    names = list(dict.fromkeys([*keywords.get("required", ()), *present]))
    size = keywords.get("maxProperties", len(shape.properties)) if with_optionals else keywords.get("minProperties", 0)
    for name, shapes in shape.properties.items():
        if len(names) < size and name not in names and simplest_value(shapes) is not MISSING:
            names.append(name)
    for name in names:  # the list grows meanwhile, since a dependent may have dependents of its own
        for dependent in keywords.get("dependentRequired", {}).get(name, ()):
            if dependent not in names:
                names.append(dependent)
    made = {name: present[name] if name in present else simplest_value(shape.at(name)) for name in names}
    return MISSING if any(value is MISSING for value in made.values()) else made


def _many_values(shapes: list[Shape]) -> Iterator[Json]:
    """The edge values, and then variations of them, to fill an array of unique items."""
    for shape in shapes:
        yield from edge_values(shape)
    for shape in shapes:
        yield from _variations(shape)


def _variations(shape: Shape) -> Iterator[Json]:
    if shape.choices is not None or not edge_values(shape):
        return
    first = edge_values(shape)[0]
    if shape.type == "string":
        for number in map(str, range(MAX_ITEMS + 1)):
            text = first[: -len(number)] + number
            if not shape.broken_by(text):
                yield text
    elif shape.type in ("integer", "number"):
        allowed = scalars.range_of(shape)
        for steps in range(MAX_ITEMS + 1):
            yield scalars.as_number(allowed.nearest(Fraction(first) + steps * (allowed.step or 1)))
    elif shape.type == "object":
        for name, shapes in shape.properties.items():
            for value in _many_values(shapes):
                yield {**first, name: value}
