"""Labels are checked against jsonschema-rs: where it disagrees, a dispatcher built on it earns a finding."""

import json
import random

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from tests.fuzzing import planted
from tests.fuzzing.support import findings_of, strict_json, tool_taking, validating

INTEGER, TEXT = {"type": "integer"}, {"type": "string"}
PET = {"type": "object", "required": ["kind", "age"], "additionalProperties": False}
DEFINITIONS = {
    "node": {
        "type": "object",
        "required": ["n"],
        "properties": {"n": {**INTEGER, "maximum": 5}, "kids": {"type": "array", "items": {"$ref": "#/$defs/node"}}},
    },
    "cat": {**PET, "properties": {"kind": {"const": "cat"}, "age": {**INTEGER, "maximum": 20}}},
    "dog": {**PET, "properties": {"kind": {"const": "dog"}, "age": {**INTEGER, "maximum": 15}}},
}
HARD = [
    ({"type": "array", "prefixItems": [INTEGER, TEXT], "items": False, "minItems": 2}, "x: no further items"),
    ({"type": "array", "items": INTEGER, "uniqueItems": True, "minItems": 12, "maxItems": 30}, "x: maxItems 30"),
    ({"type": "array", "items": {"$ref": "#/$defs/cat"}, "uniqueItems": True}, "x: uniqueItems"),
    ({"type": "array", "items": INTEGER, "contains": {"minimum": 5}}, "x: contains"),
    ({"$ref": "#/$defs/node"}, "x.kids[].n: maximum 5"),
    ({"oneOf": [{"$ref": "#/$defs/cat"}, {"$ref": "#/$defs/dog"}]}, "x.age: maximum 15"),
    (
        {"anyOf": [{**TEXT, "pattern": "^[a-z]+$", "minLength": 20, "maxLength": 24}, {"type": "null"}]},
        "x: maxLength 24",
    ),
    ({"allOf": [{**INTEGER, "minimum": 3}, {"maximum": 7, "multipleOf": 2}]}, "x: multipleOf 2"),
    ({"type": "number", "multipleOf": 0.01, "exclusiveMinimum": 0}, "x: multipleOf 0.01"),
    ({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.0001}, "x: exclusiveMaximum 0.0001"),
    ({**TEXT, "pattern": r"^\p{L}+$"}, r'x: pattern "^\\p{L}+$"'),
    ({**TEXT, "pattern": "^[一-龥]{2,4}$"}, 'x: pattern "^[一-龥]{2,4}$"'),
    ({**TEXT, "pattern": r"^(?=.*\d)\w{3,}$", "maxLength": 9}, "x: maxLength 9"),
    ({**TEXT, "not": {"enum": ["a", "root"]}}, 'x: not {"enum": ["a", "root"]}'),
    ({"type": "object", "additionalProperties": {**INTEGER, "minimum": 0}, "maxProperties": 2}, "x: maxProperties 2"),
    ({"type": "object", "minProperties": 2}, "x: minProperties 2"),
    ({"type": "object", "patternProperties": {"^n$": {**INTEGER, "maximum": 3}}}, "x.n: maximum 3"),
    ({"type": "object", "propertyNames": {"pattern": "^[A-Z]+$"}}, "x: propertyNames"),
    ({"properties": {"a": TEXT, "b": TEXT}, "dependentRequired": {"a": ["b"]}}, "x.b: required with a"),
    ({"allOf": [{"properties": {"a": TEXT}}], "unevaluatedProperties": False}, "x: no other properties"),
    (
        {
            "properties": {"a": {"enum": [1, 2]}, "b": TEXT},
            "required": ["a"],
            "if": {"properties": {"a": {"const": 2}}},
            "then": {"required": ["b"]},
        },
        "x.b: required",
    ),
    *[
        ({**TEXT, "format": name}, f'x: format "{name}"')
        for name in ("date", "date-time", "time", "duration", "email", "uuid", "uri", "hostname", "ipv4", "ipv6")
    ],
]


def run_against_a_second_judge(schema, examples=15):
    run = harness.fuzz(validating(schema), tools=[{"name": "t", "parameters": schema}], examples=examples)
    assert run.findings == []
    return run.coverage["t"]


@pytest.mark.parametrize(("inner", "constraint"), HARD, ids=[constraint for _, constraint in HARD])
def test_hard_schemas_are_labelled_rightly_and_their_constraints_tried(inner, constraint):
    schema = {"type": "object", "properties": {"x": inner}, "required": ["x"], "$defs": DEFINITIONS}
    assert constraint in run_against_a_second_judge(schema).tried


def test_older_drafts_are_read_with_their_own_keywords():
    properties = {
        "n": {"type": "number", "minimum": 0, "exclusiveMinimum": True},
        "pair": {"type": "array", "items": [INTEGER, TEXT], "additionalItems": False},
    }
    schema = {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "properties": properties,
        "dependencies": {"n": ["pair"]},
    }
    tried = run_against_a_second_judge(schema).tried
    assert {"n: exclusiveMinimum 0", "pair: no further items", "pair: required with n"} <= {*tried}


def test_a_sample_of_public_schemas(corpus):
    lines = (corpus / "tool-schemas" / "tools.jsonl").read_text(encoding="utf-8").splitlines()
    schemas = [json.loads(line)["inputSchema"] for line in lines]
    usable = [schema for schema in schemas if schema.get("type") == "object"]
    assert len(usable) == 506
    for schema in random.Random(0).sample(usable, 50):
        assert run_against_a_second_judge(schema).examples["valid"]


def test_a_constraint_that_cannot_be_broken_alone_is_named():
    schema = tool_taking(x={**TEXT, "pattern": "^[a-z]{1,3}$", "maxLength": 3})[0]["parameters"]
    assert list(run_against_a_second_judge(schema).not_tried) == ["x: maxLength 3"]


def test_a_web_of_references_is_cut_short_and_says_so():
    names = [f"d{number}" for number in range(12)]
    definitions = {
        name: {"type": "object", "properties": {n: {"$ref": f"#/$defs/{n}"} for n in names[:8]}} for name in names
    }
    schema = {"type": "object", "properties": {"x": {"$ref": "#/$defs/d0"}}, "$defs": definitions}
    not_tried = run_against_a_second_judge(schema, 0).not_tried
    assert any("too deep" in reason for reason in not_tried.values())
    assert "limit for pairs is 100 parameters" in not_tried["x.d7.d6.d5: in pairs"]
    assert "x.d7.d6: in pairs" not in not_tried


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        (tool_taking(["x"], x={**INTEGER, "minimum": 5, "maximum": 4})[0]["parameters"], "no arguments were found"),
        (tool_taking(x={"type": "float"})[0]["parameters"], "properties.x.type"),
        (tool_taking(x={"$ref": "other.json"})[0]["parameters"], "nothing is fetched"),
        (tool_taking(x={**TEXT, "pattern": "("})[0]["parameters"], "not a regular expression"),
        ({"repository": "...", "tag": None}, '"type": "object"'),
        ({"type": "array"}, '"type": "object"'),
    ],
)
def test_a_schema_that_cannot_be_generated_is_named_and_fails(schema, reason):
    [found] = findings_of(lambda name, text: {}, tools=[{"name": "t", "parameters": schema}])
    assert (found.rule, found.severity, found.tool) == ("not-fuzzed", "error", "t")
    assert reason in found.message


def test_valid_inputs_cover_bounds_zero_empty_absent_chinese_and_emoji():
    tools = tool_taking(n={**INTEGER, "minimum": -5, "maximum": 9}, s=TEXT, items={"type": "array"})
    seen = []
    harness.fuzz(validating(tools[0]["parameters"], seen.append), tools=tools, examples=0)
    for wanted in ({}, {"n": -5}, {"n": 0}, {"n": 9}, {"s": ""}, {"s": "订单查询"}, {"s": "🙂👍🏽"}, {"items": []}):
        assert wanted in seen


JUDGE = jsonschema_rs.validator_for(planted.SCHEMA, validate_formats=True)


@pytest.fixture(scope="module")
def made():
    return {kind: getattr(harness.strategies, kind)(planted.TOOLS[0]) for kind in harness.strategies.__all__}


@settings(max_examples=60)
@given(data=st.data())
def test_the_strategies_keep_their_word(made, data):
    valid = data.draw(made["valid"])
    assert JUDGE.is_valid(valid)
    valid["address"].clear()  # a test may change what it is given
    assert len({tuple(error.instance_path) for error in JUDGE.iter_errors(data.draw(made["invalid"]))}) == 1
    assert strict_json(data.draw(made["malformed"])) is None


def test_a_strategy_that_could_check_nothing_is_refused():
    with pytest.raises(harness.UsageError, match="no constraint"):
        harness.strategies.invalid({"type": "object"})
    with pytest.raises(harness.UsageError, match="expected a tool"):
        harness.strategies.valid("query_order")
