import pytest

import harness
from tests.support.definitions import TEXT, anthropic, mcp, openai, schema

LIST = {"type": "array", "items": TEXT}
NULL = {"type": "null"}


def closed(**properties):
    return schema(properties, required=list(properties), additionalProperties=False)


def nested(levels):
    return closed(inner=nested(levels - 1)) if levels else TEXT


def findings(tools, providers=None):
    try:
        return harness.lint(tools, providers=providers)
    except harness.CheckFailed as failure:
        return failure.findings


def limits(tools, provider):
    return sorted({found.details["limit"] for found in findings(tools, provider) if found.rule == "provider-refuses"})


@pytest.mark.parametrize(
    ("value", "by_openai", "by_anthropic"),
    [
        (LIST | {"uniqueItems": True}, ["refused_when_strict"], ["refused_when_strict"]),
        (TEXT | {"if": {"const": "a"}, "then": {}}, ["refused_when_strict"], ["refused_when_strict"]),
        ({"type": "integer", "exclusiveMinimum": 0}, [], ["refused_when_strict"]),
        (LIST | {"minItems": 2}, [], ["strict_max_min_items"]),
        (LIST | {"minItems": 1}, [], []),
        (TEXT | {"format": "uri"}, ["strict_formats"], []),
        (TEXT | {"format": "path"}, ["strict_formats"], ["strict_formats"]),
        (TEXT | {"pattern": "^(?!x)"}, ["refused_in_strict_patterns"], ["refused_in_strict_patterns"]),
        (TEXT | {"pattern": r"(a)\1"}, [], ["refused_in_strict_patterns"]),
        (TEXT | {"pattern": r"\bx"}, [], ["refused_in_strict_patterns"]),
        (TEXT | {"pattern": r"[(?=\b]\(?=\\b(?<n>a)"}, [], []),
        (TEXT | {"enum": ['27" screen']}, ["refused_in_strict_enums"], []),
        (TEXT | {"const": "a\nb"}, ["refused_in_strict_enums"], []),
        ({"properties": {"a": TEXT}}, ["strict_needs_type"], ["strict_needs_type"]),
        (closed() | {"patternProperties": {"^a": TEXT}}, [], ["refused_when_strict"]),
        ({"allOf": [TEXT, NULL]}, ["refused_when_strict"], ["strict_needs_flat_all_of"]),
        ({"enum": [[1]]}, [], ["strict_needs_plain_enum"]),
        (TEXT | {"anyOf": [{"const": "a"}]}, [], ["strict_needs_bare_any_of"]),
        ({"allOf": [TEXT, {"$ref": "#/$defs/id"}]}, ["refused_when_strict"], ["strict_needs_flat_all_of"]),
        ({"anyOf": [{}, NULL]}, ["strict_needs_type"], ["strict_needs_type"]),
        ({"$ref": "#/properties/other"}, ["strict_needs_ref_to_defs"], []),
        ({"anyOf": [{"$ref": "#"}, NULL]}, [], ["strict_needs_no_recursion"]),
        (closed(a={"$ref": "#/$defs/id"}, b={"$ref": "#/$defs/id"}), [], []),
        (closed(pattern=TEXT, uniqueItems=TEXT), [], []),
        (nested(9), [], []),
        (nested(10), ["strict_max_depth"], []),
        ({"enum": list(range(1001))}, ["strict_max_enum_values"], []),
        ({"enum": [f"{number:60}" for number in range(251)]}, ["strict_max_large_enum_length"], []),
        ({"const": "a" * 120_000}, ["strict_max_text_length"], []),
    ],
)
def test_each_provider_has_its_own_limits_and_only_for_a_strict_tool(value, by_openai, by_anthropic):
    parameters = closed(value=value, other=TEXT) | {"$defs": {"id": TEXT}}
    assert limits([openai(parameters, strict=True)], "openai") == by_openai
    assert limits([anthropic(parameters, strict=True)], "anthropic") == by_anthropic
    assert limits([openai(parameters)], ["openai", "anthropic"]) == []


def test_recursion_is_found_through_several_definitions():
    definitions = {"a": closed(b={"$ref": "#/$defs/b"}), "b": {"type": "array", "items": {"$ref": "#/$defs/a"}}}
    tool = anthropic(closed(tree={"$ref": "#/$defs/a"}) | {"$defs": definitions}, strict=True)
    assert limits([tool], "anthropic") == ["strict_needs_no_recursion"]


def test_anthropic_limits_the_strict_tools_of_a_request_together():
    def tools(count, parameters, layout=anthropic):
        return [layout(parameters, True, name=f"t{each}", description=f"Open door {each}.") for each in range(count)]

    optional, union = schema({"a": TEXT, "b": TEXT}, additionalProperties=False), closed(a={"type": ["string", "null"]})
    for most, parameters, limit in [(20, closed(), "tools"), (12, optional, "optional"), (16, union, "unions")]:
        assert limits(tools(most, parameters), "anthropic") == []
        assert limits(tools(most + 1, parameters), "anthropic") == [f"strict_max_{limit}"]
    assert [found.severity for found in findings(tools(17, union))] == ["warning"]
    assert findings(tools(17, union, openai)) == []


@pytest.mark.parametrize(
    "value", [True, {"anyOf": [{}, NULL], "default": None}, {"x-order": 1}, LIST | {"items": True}]
)
def test_other_ways_to_allow_any_value(value):
    assert [found.rule for found in findings([mcp(schema({"card": value}))])] == ["shapeless-parameter"]


@pytest.mark.parametrize(
    ("outer", "inner", "said"), [({"parameters": schema()}, {}, "too far out"), ({}, schema(), "beside the name")]
)
def test_a_schema_at_the_wrong_level_is_an_error(outer, inner, said):
    function = {"name": "query_order", "description": "Look up an order's status.", **inner}
    [found] = [each for each in findings([{"type": "function", "function": function, **outer}]) if said in each.message]
    assert (found.rule, found.severity) == ("unknown-keyword", "error")


@pytest.mark.parametrize(
    ("tool", "said"), [(openai() | {"strict": True}, "too far out"), (anthropic(schema(strict=True)), "inside")]
)
def test_a_strict_that_has_no_effect_is_reported(tool, said):
    assert [found.rule for found in findings([tool]) if said in found.message] == ["unknown-keyword"]


def test_a_schema_too_deep_to_check_names_the_limit():
    assert findings([mcp(nested(64))]) == []
    assert ["64 levels" in found.message for found in findings([mcp(nested(200))])] == [True]
