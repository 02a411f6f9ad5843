import pytest

from harness.base.schemas import BadSchema, RememberingValidator, validator_for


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


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"a": {"type": "integer"}, "b": {"const": True}}},
        {"properties": {"a": {"$ref": "#"}, "b": {"type": "boolean"}}, "unevaluatedProperties": False},
        {"not": {"properties": {"a": {"enum": [1, "1"]}}}},
        {"$schema": "http://json-schema.org/draft-03/schema#", "properties": {"b": {"required": True}}},
        {
            "$id": "urn:root",
            "anyOf": [{"$ref": "urn:text"}, {"$ref": "urn:box"}],
            "$defs": {
                "box": {
                    "$id": "urn:box",
                    "properties": {"a": {"$dynamicRef": "#content"}},
                    "$defs": {"content": {"$dynamicAnchor": "content", "type": "integer"}},
                },
                "text": {
                    "$id": "urn:text",
                    "$ref": "urn:box",
                    "$defs": {"content": {"$dynamicAnchor": "content", "type": "string"}},
                },
            },
        },
    ],
)
def test_remembering_changes_no_verdict(schema):
    plain = validator_for(schema)
    remembering = RememberingValidator(plain)
    parts = [1, True, 1.5, "1", None, [1], {"b": 1}, {"b": True}]
    values = [{key: part} for part in parts for key in "abc"] * 2
    verdicts = [not plain.violations(value) for value in values]
    assert list(map(remembering.is_valid, values)) == verdicts
    assert set(verdicts) == {True, False}
