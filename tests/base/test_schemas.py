import pytest

from harness.base.schemas import BadSchema, validator_for


def keywords(schema, value):
    return [violation.keyword for violation in validator_for(schema).violations(value)]


def test_a_validator_is_built_once_for_equal_schemas_and_anew_for_a_changed_one():
    schema = {"type": "integer"}
    first = validator_for(schema)
    assert validator_for({"type": "integer"}) is first
    schema["type"] = "string"
    assert (keywords(schema, 1), first.violations(1)) == (["type"], [])


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"multipleOf": 0.01}, 19.99, 19.999),
        ({"pattern": r"^\p{L}+$"}, "订单", "order 7"),
        ({"pattern": r"^\d+$"}, "7", "٧"),
        ({"pattern": r"^[\d]+$"}, "7", "7\n"),
        ({"pattern": r"^\D$"}, "٧", "7"),
    ],
)
def test_numbers_and_patterns_mean_what_the_standard_says(schema, valid, invalid):
    assert (keywords(schema, valid), keywords(schema, invalid)) == ([], list(schema))


def test_a_reference_to_elsewhere_is_not_fetched(provider):
    with pytest.raises(BadSchema, match="nothing is fetched"):
        keywords({"$ref": f"{provider.url}/schema.json"}, 1)
    assert provider.requests == []
