"""Requests are written as OpenAPI says, and schemas are read as it says."""

import json

import jsonschema_rs
import pytest

import harness
from tests.fuzzing.support import rules_of, strict_json

FORM = "application/x-www-form-urlencoded"
TEXT = {"type": "string"}
LIST, OBJECT = ["a", "b c"], {"w": 1, "h": 2}


def document(path="/x", version="3.0.3", schemas=None, **operation):
    paths = {path: {"post": {"operationId": "t", **operation}}}
    return {"openapi": version, "paths": paths, "components": {"schemas": schemas or {}}}


def body(schema, *media_types, **more):
    content = {each: {"schema": schema, **more} for each in media_types or ["application/json"]}
    return {"required": True, "content": content}


def holding(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def to(name):
    return {"$ref": f"#/components/schemas/{name}"}


@pytest.fixture
def sent(answering):
    url = answering(lambda request, text: (200, {"target": request.path, "sent": text, **request.headers}))

    def send(described, arguments):
        with harness.openapi_server(described, url) as server:
            return server.execute("t", arguments).data

    return send


def test_each_style_has_its_delimiters(sent):
    expected = {
        ("path", "simple", False): ["/x/a,b%20c", "/x/w,1,h,2"],
        ("path", "simple", True): ["/x/a,b%20c", "/x/w=1,h=2"],
        ("path", "label", False): ["/x/.a,b%20c", "/x/.w,1,h,2"],
        ("path", "label", True): ["/x/.a.b%20c", "/x/.w=1.h=2"],
        ("path", "matrix", False): ["/x/;p=a,b%20c", "/x/;p=w,1,h,2"],
        ("path", "matrix", True): ["/x/;p=a;p=b%20c", "/x/;w=1;h=2"],
        ("query", "form", False): ["/x?p=a,b%20c", "/x?p=w,1,h,2"],
        ("query", "form", True): ["/x?p=a&p=b%20c", "/x?w=1&h=2"],
        ("query", "spaceDelimited", False): ["/x?p=a%20b%20c", "/x?p=w%201%20h%202"],
        ("query", "pipeDelimited", False): ["/x?p=a%7Cb%20c", "/x?p=w%7C1%7Ch%7C2"],
        ("query", "deepObject", True): ["/x?p%5B0%5D=a&p%5B1%5D=b%20c", "/x?p%5Bw%5D=1&p%5Bh%5D=2"],
        ("header", "simple", False): ["a,b c", "w,1,h,2"],
        ("header", "simple", True): ["a,b c", "w=1,h=2"],
    }
    actual = {}
    for place, style, explode in expected:
        parameter = {"name": "p", "in": place, "style": style, "explode": explode}
        described = document("/x/{p}" if place == "path" else "/x", parameters=[parameter])
        key = "p" if place == "header" else "target"
        actual[place, style, explode] = [sent(described, {"p": value})[key] for value in (LIST, OBJECT)]
    assert actual == expected


def test_a_delimiter_in_a_value_is_escaped_unless_reserved_characters_are_allowed(sent):
    parameters = [
        {"name": "p", "in": "query", "explode": False, "schema": True},
        {"name": "r", "in": "query", "allowReserved": True},
        {"name": "c", "in": "cookie", "explode": False},
    ]
    request = sent(document(parameters=parameters), {"p": ["a,b", "c"], "r": "a/b&c", "c": [1, 2]})
    assert (request["target"], request["Cookie"]) == ("/x?p=a%2Cb,c&r=a/b%26c", "c=1,2")


def test_a_body_goes_in_the_plainest_media_type(sent):
    cases = {
        ("application/json-patch+json", "text/json", "application/json"): ("application/json", '{"n": "\\u00e9"}'),
        ("application/vnd.api+json; v=2",): ("application/vnd.api+json; v=2", '{"n": "\\u00e9"}'),
        ("application/*+json",): ("application/json", '{"n": "\\u00e9"}'),
        ("*/*",): ("application/json", '{"n": "\\u00e9"}'),
        ("application/x-ndjson", f"{FORM}; charset=UTF-8"): (f"{FORM}; charset=UTF-8", "n=%C3%A9"),
        (f"{FORM};charset=ISO-8859-1",): (f"{FORM};charset=ISO-8859-1", "n=%E9"),
    }
    requests = [sent(document(requestBody=body(holding(n=TEXT), *listed)), {"n": "é"}) for listed in cases]
    assert [(request["Content-Type"], request["sent"]) for request in requests] == list(cases.values())


def test_a_form_follows_its_encoding(sent):
    encoding = {"d": {"style": "deepObject"}, "c": {"explode": False}, "j": {"contentType": "application/json"}}
    described = document(requestBody=body(holding(d={}, c={}, j={}, o={}, r={}), FORM, encoding=encoding))
    arguments = {"d": {"k": [1]}, "c": LIST, "j": [1], "o": {"k": 1}, "r": [1, 2]}
    assert sent(described, arguments)["sent"] == "d%5Bk%5D%5B0%5D=1&c=a,b+c&j=%5B1%5D&o=%7B%22k%22%3A+1%7D&r=1&r=2"


@pytest.fixture
def fuzzed(answering):
    """The rules that are broken by a server which takes exactly the bodies of `accepted`."""

    def fuzz(described, accepted):
        def respond(_, text):
            is_valid = jsonschema_rs.is_valid(accepted, strict_json(text))
            return (200, {"id": 1}) if is_valid else (400, {"error": "validation failed"})

        with harness.openapi_server(described, answering(respond)) as server:
            return rules_of(server, allow_side_effects=True, examples=0)

    return fuzz


@pytest.mark.parametrize(
    "schema",
    [
        holding("id", "a", id=to("Id"), a=TEXT),
        holding("id", "a", id={"allOf": [to("Id")]}, a=TEXT),
        holding("id", "a", id={"anyOf": [to("Id"), {"type": "null"}]}, a=TEXT),
        {"allOf": [to("Base"), {"required": ["id", "a"]}]},
        {"allOf": [to("Demands"), to("Base")]},
    ],
)
def test_a_read_only_property_is_no_argument(fuzzed, schema):
    schemas = {"Id": TEXT | {"readOnly": True}, "Base": holding(id=to("Id"), a=TEXT), "Demands": holding("id", "a")}
    assert fuzzed(document(schemas=schemas, requestBody=body(schema)), holding("a", a=TEXT)) == set()


@pytest.mark.parametrize(
    ("version", "schema", "if_refused"),
    [
        ("3.0.3", TEXT | {"enum": ["a"]}, set()),
        ("3.1.0", TEXT | {"enum": ["a", None]}, set()),
        ("3.0.3", {"allOf": [{"enum": ["a"]}]}, set()),
        ("3.0.3", TEXT | {"enum": ["a", None]}, {"refused-valid-call"}),
    ],
)
def test_null_is_sent_only_where_servers_agree_about_it(fuzzed, version, schema, if_refused):
    described = document(version=version, requestBody=body(holding("n", n=schema | {"nullable": True})))
    assert fuzzed(described, holding("n", n={"enum": ["a"]})) == if_refused
    assert fuzzed(described, holding("n", n={"enum": ["a", None]})) == set()


def test_lint_reads_a_document_as_fuzz_does(cli, tmp_path):
    described = document(summary="Tag a note.", parameters=[{"name": "tags", "in": "query", "schema": to("Tags")}])
    described["components"]["schemas"]["Tags"] = {"type": "array"}
    (tmp_path / "api.json").write_text(json.dumps(described))
    for words in (["api.json"], ["--openapi", "api.json"]):
        assert [found["limit"] for found in cli("lint", *words, "--json").json["findings"]] == ["array_needs_items"]
    with pytest.raises(harness.UsageError, match="convert it first"):
        harness.lint({"swagger": "2.0", "paths": {}})


def test_a_recursive_reference_of_the_older_draft_is_followed():
    tree = {"$recursiveAnchor": True, **holding(child={"$recursiveRef": "#"})}
    described = document(version="3.1.0", schemas={"Tree": tree}, requestBody=body(holding(tree=to("Tree"))))
    with harness.openapi_server(described, "http://never.invalid") as server:
        schema = server.tools["t"].parameters
    assert [jsonschema_rs.is_valid(schema, {"tree": {"child": child}}) for child in ({}, 1)] == [True, False]
