"""Valid values of a shape: the edges, in a fixed order, and a Hypothesis strategy for the rest."""

import json
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import chain, islice

from hypothesis import strategies as st

from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.fuzzing.inputs import scalars
from harness.fuzzing.inputs.locations import samples_in
from harness.fuzzing.inputs.sampling import matching
from harness.fuzzing.inputs.shapes import Shape

MAX_ITEMS = 1000
_MAX_TEXT_EDGES = 16
# No slashes, so that a path parameter that we failed to recognise still leads nowhere.
_CHARACTERS = st.characters(codec="utf-8", exclude_characters="/\\")
_FORMAT_STRATEGIES = {
    "date": st.dates().map(str),
    "date-time": st.datetimes().map(lambda moment: f"{moment.isoformat()}Z"),
    "time": st.times().map(lambda time: f"{time}Z"),
    "uuid": st.uuids(version=4).map(str),
}


@lru_cache(maxsize=8192)
def edges(shape: Shape) -> list[Json]:
    """Values worth sending, the plainest first: the author's own examples, bounds, zero, empty, Chinese, emoji."""
    given = [value for value in samples_in(shape.keywords) if value not in (None, "", [], {}) and shape.holds(value)]
    if shape.choices is not None:
        return distinct([*given, *shape.choices])
    made: list[Json]
    match shape.type:
        case "string":
            fitting = (text for text in distinct(scalars.texts_for(shape.keywords)) if not shape.broken_by(text))
            made = list(islice(fitting, _MAX_TEXT_EDGES))
        case "integer" | "number":
            made = [number for number in scalars.numbers_for(shape) if not shape.broken_by(number)]
        case "array":
            low, high = _lengths(shape, MAX_ITEMS)
            lengths = [max(low, 1), low, 2, 3, *([high] if "maxItems" in shape.keywords else [])]
            made = [array_of(shape, length) for length in lengths if low <= length <= high]
        case "object":
            made = [object_of(shape, {}), object_of(shape, {}, every=True)]
        case _:
            made = [True, False] if shape.type == "boolean" else [None]
    return distinct(value for value in [*given, *made] if value is not MISSING)


def plain(shapes: list[Shape]) -> Json:
    """The plainest value of a place, or MISSING."""
    return next((value for shape in shapes for value in edges(shape)), MISSING)


def distinct(values: Iterable[Json]) -> list[Json]:
    return list({json.dumps(value): value for value in values}.values())


def array_of(shape: Shape, length: int) -> Json:
    """An array of plain items, which differ where they must. MISSING if there are not enough."""
    items: dict[object, Json] = {}
    unique = shape.keywords.get("uniqueItems")
    supplies = [_supply(shapes) for shapes in shape.items]
    for index in range(length):
        supply = supplies[min(index, len(supplies) - 1)] if unique else iter([plain(shape.at(index))])
        item = next((item for item in supply if not unique or json.dumps(item) not in items), MISSING)
        if item is MISSING:
            return MISSING
        items[json.dumps(item) if unique else index] = item
    return list(items.values())


def object_of(shape: Shape, present: JsonObject, *, every: bool = False) -> Json:
    """`present` and plain values for what else is needed, or for `every` property. MISSING if one cannot be made."""
    keywords = shape.keywords
    names = dict.fromkeys([*keywords.get("required", ()), *present])
    spare = [name for name, shapes in shape.properties.items() if name not in names and plain(shapes) is not MISSING]
    size = keywords.get("maxProperties", len(shape.properties)) if every else keywords.get("minProperties", 0)
    names |= dict.fromkeys(spare[: max(int(size) - len(names), 0)])
    while needed := [
        n for name in names for n in keywords.get("dependentRequired", {}).get(name, ()) if n not in names
    ]:
        names |= dict.fromkeys(needed)
    made = {name: present[name] if name in present else plain(shape.at(name)) for name in names}
    return MISSING if any(value is MISSING for value in made.values()) else made


def _supply(shapes: list[Shape]) -> Iterator[Json]:
    """Many different values."""
    return chain(*map(edges, shapes), *map(_numbered, shapes))


def _numbered(shape: Shape) -> Iterator[Json]:
    if shape.choices is not None or not edges(shape):
        return
    first, numbers = edges(shape)[0], range(MAX_ITEMS + 1)
    if shape.type == "string":
        texts = (first[: -len(str(number))] + str(number) for number in numbers)
        yield from (text for text in texts if not shape.broken_by(text))
    elif shape.type in ("integer", "number"):
        span = scalars.span_of(shape)
        yield from (scalars.as_number(span.nearest(Fraction(first) + n * (span.step or 1))) for n in numbers)
    elif shape.type == "object":
        yield from ({**first, name: value} for name, shapes in shape.properties.items() for value in _supply(shapes))


def _lengths(shape: Shape, most: int) -> tuple[int, int]:
    low = int(shape.keywords.get("minItems", 1 if "contains" in shape.keywords else 0))
    return low, int(min(shape.keywords.get("maxItems", MAX_ITEMS), max(low + 2, most), MAX_ITEMS))


def strategy_for(shapes: list[Shape]) -> st.SearchStrategy[Json]:
    """Values that are valid unless the schema has a `not` or an overlapping `oneOf`, so the caller checks each."""
    return st.one_of([_strategy(shape) for shape in shapes if edges(shape)])


def _strategy(shape: Shape) -> st.SearchStrategy[Json]:
    known = st.sampled_from(edges(shape))
    if shape.choices is not None or shape.type in ("boolean", "null"):
        return known
    if shape.type == "object":
        return _objects(shape)
    if shape.type == "array":
        return _arrays(shape)
    drawn = _texts(shape.keywords) if shape.type == "string" else _numbers(shape)
    return known | drawn.map(lambda value: edges(shape)[0] if shape.broken_by(value) else value)


def _texts(keywords: JsonObject) -> st.SearchStrategy[Json]:
    if keywords.get("format") in scalars.FORMATS:
        return _FORMAT_STRATEGIES.get(keywords["format"], st.nothing())
    if "pattern" in keywords:
        return matching(keywords["pattern"])
    low = int(keywords.get("minLength", 0))
    high = int(min(keywords.get("maxLength", low + 40), low + 40))
    return st.text(_CHARACTERS, min_size=low, max_size=high) if low <= MAX_ITEMS else st.nothing()


def _numbers(shape: Shape) -> st.SearchStrategy[Json]:
    """Within 10,000 steps of 1, or of the nearest bound. The edges hold the huge ones."""
    span = scalars.span_of(shape)
    step = span.step or min(Fraction(1, 100), (span.high - span.low) / 100) or Fraction(1)
    middle = span.nearest(Fraction(1))
    steps = st.integers(max(int((span.low - middle) / step), -10_000), min(int((span.high - middle) / step), 10_000))
    return steps.map(lambda count: scalars.as_number(middle + count * step))


def _arrays(shape: Shape) -> st.SearchStrategy[Json]:
    low, high = _lengths(shape, 5)
    *first, rest = map(strategy_for, shape.items)
    known = st.sampled_from(edges(shape))
    if len(first) > high or low > 20 or any(part.is_empty for part in first):
        return known
    tail = (
        st.just([]) if rest.is_empty else st.lists(rest, min_size=max(low - len(first), 0), max_size=high - len(first))
    )
    arrays = st.tuples(st.tuples(*first), tail).map(lambda parts: [*parts[0], *parts[1]])
    if shape.keywords.get("uniqueItems"):
        return arrays.map(distinct).map(lambda items: items if len(items) >= low else edges(shape)[0])
    return arrays


def _objects(shape: Shape) -> st.SearchStrategy[Json]:
    parts = {name: part for name, shapes in shape.properties.items() if not (part := strategy_for(shapes)).is_empty}
    required = {name: parts.pop(name) for name in shape.keywords.get("required", ())}
    drawn = st.fixed_dictionaries(required, optional=parts).map(lambda present: object_of(shape, present))
    return drawn.map(lambda made: edges(shape)[0] if made is MISSING else made)
