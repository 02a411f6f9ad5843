"""Hypothesis strategies for the valid values of a shape.

A drawn value that turns out invalid is replaced by the shape's simplest one, since filtering would be slow.
"""

from fractions import Fraction

from hypothesis import strategies as st

from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.fuzzing.inputs import scalars
from harness.fuzzing.inputs.patterns import pattern_strategy
from harness.fuzzing.inputs.shapes import Shape
from harness.fuzzing.inputs.values import distinct, edge_values, length_range, object_of

# No slashes, so that a path parameter that was not recognised as one still leads nowhere.
_CHARACTERS = st.characters(codec="utf-8", exclude_characters="/\\")
_FORMAT_STRATEGIES = {
    "date": st.dates().map(str),
    "date-time": st.datetimes().map(lambda moment: f"{moment.isoformat()}Z"),
    "time": st.times().map(lambda time: f"{time}Z"),
    "uuid": st.uuids(version=4).map(str),
}
_MAX_EXTRA_CHARACTERS = 40
_MAX_STEPS = 10_000
_USUAL_MAX_ITEMS = 5
_MAX_DRAWN_ITEMS = 20
_MAX_DRAWN_DEPTH = 12
"""Hypothesis gives up on an example that is nested much deeper."""
_DEPTH_OF_AN_ARRAY = 4
"""It counts for more than an object, since it multiplies the size of what it holds."""
_MAX_DRAWN_LENGTH = 1000


def strategy_for(shapes: list[Shape], depth: int = 0) -> st.SearchStrategy[Json]:
    """Values that are valid unless the schema has a `not` or an overlapping `oneOf`, so the caller checks each."""
    return st.one_of([_strategy(shape, depth) for shape in shapes if edge_values(shape)])


def _strategy(shape: Shape, depth: int) -> st.SearchStrategy[Json]:
    edges = edge_values(shape)
    if shape.choices is not None or shape.type in ("boolean", "null") or depth > _MAX_DRAWN_DEPTH:
        return st.sampled_from(edges)
    if shape.type == "object":
        return _objects(shape, depth)
    if shape.type == "array":
        return _arrays(shape, depth)
    drawn = _texts(shape.keywords) if shape.type == "string" else _numbers(shape)
    return st.sampled_from(edges) | drawn.map(lambda value: edges[0] if shape.broken_by(value) else value)


def _texts(keywords: JsonObject) -> st.SearchStrategy[Json]:
    if keywords.get("format") in scalars.FORMATS:
        return _FORMAT_STRATEGIES.get(keywords["format"], st.nothing())
    if "pattern" in keywords:
        return pattern_strategy(keywords["pattern"])
    low = int(keywords.get("minLength", 0))
    if low > _MAX_DRAWN_LENGTH:
        return st.nothing()
    longest = low + _MAX_EXTRA_CHARACTERS
    return st.text(_CHARACTERS, min_size=low, max_size=int(min(keywords.get("maxLength", longest), longest)))


def _numbers(shape: Shape) -> st.SearchStrategy[Json]:
    """Numbers near 1, or near the bound that is closest to it. The huge ones are among the edge values."""
    allowed = scalars.range_of(shape)
    step = allowed.step or min(Fraction(1, 100), (allowed.high - allowed.low) / 100) or Fraction(1)
    middle = allowed.nearest(Fraction(1))
    steps_down = min(int((middle - allowed.low) / step), _MAX_STEPS)
    steps_up = min(int((allowed.high - middle) / step), _MAX_STEPS)
    return st.integers(-steps_down, steps_up).map(lambda steps: scalars.as_number(middle + steps * step))


def _arrays(shape: Shape, depth: int) -> st.SearchStrategy[Json]:
    low, high = length_range(shape, _USUAL_MAX_ITEMS)
    *prefix, further = (strategy_for(shapes, depth + _DEPTH_OF_AN_ARRAY) for shapes in shape.items)
    if len(prefix) > high or low > _MAX_DRAWN_ITEMS or any(item.is_empty for item in prefix):
        return st.sampled_from(edge_values(shape))
    tail: st.SearchStrategy[list[Json]] = st.just([])
    if not further.is_empty:
        tail = st.lists(further, min_size=max(low - len(prefix), 0), max_size=high - len(prefix))
    arrays = st.tuples(st.tuples(*prefix), tail).map(lambda parts: [*parts[0], *parts[1]])
    if shape.keywords.get("uniqueItems"):
        return arrays.map(distinct).map(lambda items: items if len(items) >= low else edge_values(shape)[0])
    return arrays


def _objects(shape: Shape, depth: int) -> st.SearchStrategy[Json]:
    strategies = {name: strategy_for(shapes, depth + 1) for name, shapes in shape.properties.items()}
    required = {name: strategies[name] for name in shape.keywords.get("required", ())}
    optional = {name: values for name, values in strategies.items() if name not in required and not values.is_empty}
    drawn = st.fixed_dictionaries(required, optional=optional).map(lambda present: object_of(shape, present))
    return drawn.map(lambda made: edge_values(shape)[0] if made is MISSING else made)
