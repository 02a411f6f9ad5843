"""A large schema is valid, so it gets arguments, or else the limit is named."""

import pytest

from harness.base.schemas import BadSchema
from harness.fuzzing.inputs.space import InputSpace

NUMBER = {"type": "number"}


def holding(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def array(items, length=1):
    return {"type": "array", "items": items, "minItems": length}


def nested(wrap, levels):
    return wrap(nested(wrap, levels - 1)) if levels else NUMBER


@pytest.mark.parametrize(
    "value",
    [
        array(NUMBER, 1536),
        nested(lambda inner: holding(a=inner), 30),
        nested(array, 30),
        {"type": "object", "minProperties": 30},
    ],
)
def test_a_large_value_is_generated(value):
    space = InputSpace(holding(v=value))
    assert space.is_valid(space.plain)
    assert [example.kind for example in space.random(1, "seed")] == ["valid", "invalid"]


def test_required_fields_are_not_cut_off_to_save_room():
    choice = {"enum": ["a", 1, True, None]}
    space = InputSpace(holding(v=holding(**{f"f{number}": choice for number in range(151)})))
    assert len(space.plain["v"]) == 151


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (array(NUMBER, 5000), "minItems of 5,000 is above the fuzzer's limit of 4,096"),
        (array(array(NUMBER, 300), 300), "more than 50,000 values"),
        ({"type": "string", "minLength": 10**6}, "minLength of 1,000,000"),
        (nested(array, 66), "more than 64 levels"),
        ({"type": "string", "pattern": "^[]$"}, "no text for the pattern"),
        (NUMBER | {"minimum": 2, "maximum": 1}, "no arguments were found"),
    ],
)
def test_a_limit_is_named(value, reason):
    with pytest.raises(BadSchema, match=reason):
        InputSpace(holding(v=value))
