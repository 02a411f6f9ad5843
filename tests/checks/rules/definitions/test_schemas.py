import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from tests.support.definitions import TEXT, graded, mcp, openai, schema

SIZES = {"$defs": {"size": {"enum": ["S", "M"]}}}


def one(**property_schema):
    return schema({"size": property_schema})


@pytest.mark.parametrize(
    ("rule", "broken", "said"),
    [
        ("invalid-schema", one(type="str"), "properties.size.type"),
        ("invalid-schema", one(type="string", required=True), "properties.size.required"),
        ("invalid-schema", one(pattern="[a-"), "not a regular expression"),
        ("invalid-schema", one(**{"$ref": "#/$defs/sise"}) | SIZES, "points at nothing"),
        ("invalid-schema", one(**{"$ref": "other.json"}), "points at nothing"),
        ("invalid-schema", one(type="number", maximum=float("inf")), "not JSON compliant"),
        ("non-object-schema", {}, "empty"),
        ("non-object-schema", "{}", "not a JSON object"),
        ("non-object-schema", {"type": "string"}, 'the type "string"'),
        ("non-object-schema", {"properties": {"size": TEXT}}, "no type"),
        ("non-object-schema", {"size": TEXT}, "bare map of properties"),
        ("non-object-schema", {"size": 3}, "example arguments"),
        ("undefined-required", schema(required=["orderid"]), "did you mean 'order_id'"),
        ("undefined-required", {"type": "object", "required": ["size"]}, "'size'"),
        ("undefined-required", one(anyOf=[schema(required=["id"]), {"type": "null"}]), "'id'"),
        ("invalid-default", one(type="integer", default="10"), '"10"'),
        ("invalid-default", one(type="integer", default=True), "true"),
        ("invalid-default", one(type="integer", minimum=1, default=0), "minimum"),
        ("invalid-default", one(default="L", **{"$ref": "#/$defs/size"}) | SIZES, '"L"'),
        ("invalid-enum", one(type="string", enum=["S", 2]), "value 2"),
        ("invalid-enum", one(type="array", items=TEXT, enum=["S", "M"]), '"S"'),
        ("invalid-enum", one(type="string", enum=[]), "empty"),
        ("impossible-bounds", one(type="integer", minimum=9, maximum=1), "minimum is 9"),
    ],
)
def test_a_broken_schema_is_one_error(lint, rule, broken, said):
    done = lint([mcp(broken)])
    assert (done.returncode, graded(done)) == (1, [(rule, "error")])
    assert said in done.json["findings"][0]["message"]
    assert done.json["findings"][0]["tool"] == "query_order"


@pytest.mark.parametrize(
    "sound",
    [
        {"type": "object"},
        schema({"type": TEXT, "default": TEXT, "required": TEXT, "enum": TEXT, "patern": TEXT}, required=["type"]),
        one(type="object", default={"type": "array", "required": ["x"]}),
        one(type="string", pattern=r"^\p{L}+$", default="大"),
        one(type="number", multipleOf=0.01, default=19.99, minimum=19.99, maximum=19.99),
        one(type=["string", "null"], enum=["S", None], default=None),
        one(default="M", **{"$ref": "#/$defs/size"}) | SIZES,
        schema({"a": TEXT, "b": {"$ref": "#/properties/a", "default": "x"}, "child": {"$ref": "#"}}),
        one(**schema(anyOf=[{"required": ["order_id"]}])),
        one(allOf=[schema(), schema({"note": TEXT}, required=["order_id"])], required=["note"]),
        one(type="object", additionalProperties=TEXT, required=["en"]),
        one(type="string", nullable=True, example="S", title="Size", **{"x-enum": []}),
    ],
)
def test_a_sound_schema_has_no_finding(lint, sound):
    done = lint([mcp(sound)])
    assert (done.returncode, graded(done)) == (0, [])


@pytest.mark.parametrize(
    ("rule", "doubtful"),
    [
        ("invalid-default", one(type="string", default=None)),
        ("unknown-keyword", schema(requried=["order_id"])),
        ("unknown-keyword", one(type="string", max_length=3)),
    ],
)
def test_a_doubtful_schema_is_a_warning(lint, rule, doubtful):
    done = lint([mcp(doubtful)])
    assert (done.returncode, graded(done)) == (0, [(rule, "warning")])


def test_a_schema_under_a_misspelt_key_is_not_passed_over(lint):
    done = lint([{"name": "query_order", "description": "Look up an order.", "paramters": schema()}])
    assert graded(done) == [("unknown-keyword", "error")]
    assert "did you mean 'parameters'" in done.json["findings"][0]["message"]


KEYS = st.sampled_from(["type", "properties", "required", "enum", "default", "items", "$ref", "anyOf", "pattern", "a"])
LEAVES = st.sampled_from([None, True, 1, "object", "array", "#", "#/properties", "(", "a"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3))


@settings(max_examples=60)
@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_schema_gives_findings_about_its_tool_and_never_a_crash(keywords):
    try:
        findings = harness.lint([openai(one(**keywords) | keywords, strict=True)])
    except harness.CheckFailed as failure:
        findings = failure.findings
    assert {found.tool for found in findings} == {"query_order"}  # strict, and open at the least


def test_public_tools_get_errors_only_where_they_are_broken(cli, corpus):
    path = corpus / "tool-schemas" / "tools.jsonl"
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    report = cli("lint", path, "--json").json
    errors = [found for found in report["findings"] if found["severity"] == "error"]
    assert report["tools"] == 534
    assert [found["tool"] for found in errors if found["rule"] == "non-object-schema"] == [
        row["name"] for row in rows if row["inputSchema"].get("type") != "object"
    ]
    repeats = len(rows) - len({row["name"] for row in rows})
    counts = Counter(found["rule"] for found in errors)
    assert counts == {"non-object-schema": 28, "duplicate-tool": repeats, "undefined-required": 3}


def test_tau_bench_has_one_description_that_was_copied(cli, corpus):
    done = cli("lint", corpus / "tau-bench" / "airline-tools.json", "--json")
    assert (done.returncode, graded(done)) == (0, [("similar-tools", "warning")])
    assert done.json["findings"][0]["tool"] == "search_onestop_flight"


@pytest.mark.parametrize(
    ("parameter", "places"),
    [
        ({}, ["properties.card"]),
        ({"title": "Card", "description": "The card."}, ["properties.card"]),
        ({"type": "array", "items": {}}, ["properties.card.items"]),
        ({"type": "object", "description": "The card."}, ["properties.card"]),
        ({"anyOf": [{"type": "object"}, {"type": "null"}]}, ["properties.card.anyOf[0]"]),
        ({"$ref": "#/properties/card/$defs/any", "$defs": {"any": {}}}, ["properties.card.$defs.any"]),
        ({"enum": ["red"]}, []),
        ({"type": "object", "additionalProperties": {}}, []),
        ({"type": "object", "properties": {"a": TEXT}, "anyOf": [{"properties": {"a": {}}, "required": ["a"]}]}, []),
    ],
)
def test_a_parameter_that_allows_any_value_is_a_warning(lint, parameter, places):
    findings = lint([mcp(schema({"card": parameter}))]).json["findings"]
    expected = [("shapeless-parameter", "warning", f"query_order, {place}") for place in places]
    assert [(found["rule"], found["severity"], found["place"]) for found in findings] == expected


@pytest.mark.parametrize("key", ["input_schema", "inputSchema"])
def test_an_openai_function_whose_schema_is_under_another_formats_key(lint, key):
    function = {"name": "query_order", "description": "Look up an order by its id.", key: schema()}
    assert graded(lint([{"type": "function", "function": function}])) == [("unknown-keyword", "error")]
    assert graded(lint([{"type": "function", **function}])) == [("unknown-keyword", "warning")]
    assert graded(lint([function])) == []


@pytest.mark.parametrize(
    ("one", "other", "collide"),
    [
        ("read-page", "read_page", True),
        ("查询", "退款", True),
        ("Read_Page", "read_page", True),
        ("read_page", "read_pages", False),
    ],
)
def test_names_that_a_client_may_make_the_same_are_a_warning(lint, one, other, collide):
    tools = [mcp(name=one, description="Show a wiki article."), mcp(name=other, description="Scan paper to PDF.")]
    assert graded(lint(tools, "--provider", "none")) == [("duplicate-tool", "warning")] * collide


def test_one_tool_with_parameters_among_tools_of_another_layout(lint):
    odd = {"name": "weigh_parcel", "description": "Weigh a parcel in grams.", "parameters": schema()}
    assert graded(lint([mcp(), odd])) == [("unknown-keyword", "warning")]
    assert graded(lint([mcp(), odd | {"type": "function"}])) == graded(lint([odd])) == []
