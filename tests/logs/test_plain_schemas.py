from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from harness.base.plainschemas import surely_valid

NAMES = st.sampled_from("ab")
SCALARS = st.sampled_from([None, True, False, 0, 1, 1.0, 2.5, "a", "b"])
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner), max_leaves=3)
TYPES = st.sampled_from(["string", "integer", "number", "boolean", "null", "array", "object", ["string", "null"]])
LEAVES = {
    "type": TYPES,
    "enum": st.lists(SCALARS, min_size=1, max_size=3),
    "minimum": st.just(1),
    "maximum": st.just(1),
    "minLength": st.just(2),
    "required": st.lists(NAMES, unique=True),
}


def schemas_of(keywords):
    pairs = st.one_of([st.tuples(st.just(name), values) for name, values in keywords.items()])
    return st.lists(pairs, max_size=2).map(dict) | st.booleans()


INNER = schemas_of(LEAVES)
NESTING = {
    "items": INNER,
    "anyOf": st.lists(INNER, min_size=1, max_size=2),
    "properties": st.dictionaries(NAMES, INNER),
    "additionalProperties": INNER,
}


@settings(max_examples=300)
@given(schemas_of(LEAVES | NESTING), st.lists(VALUES, min_size=4, max_size=4))
def test_the_shortcut_passes_nothing_that_jsonschema_refuses(schema, values):
    assert all(map(Draft202012Validator(schema).is_valid, filter(surely_valid(schema), values)))


def test_the_shortcut_covers_an_ordinary_tool():
    order = {"type": "array", "items": {"anyOf": [{"type": "integer", "minimum": 1}, {"enum": ["last"]}]}}
    passes = surely_valid({"type": "object", "properties": {"orders": order}, "required": ["orders"]})
    assert passes({"orders": [7, "last"]})
    assert not any(map(passes, [{}, {"orders": [0]}, {"orders": [True]}, {"orders": ["first"]}]))
