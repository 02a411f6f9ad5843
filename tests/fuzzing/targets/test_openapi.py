import asyncio
import json
import socket
from datetime import date
from typing import Annotated, Literal

import pytest
from fastapi import FastAPI, Form, Header, HTTPException, Query, Request
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel, Field

import harness
from tests.fuzzing.support import findings_of

app = FastAPI()
seen = []


class Line(BaseModel):
    quantity: Annotated[int, Field(ge=1)]


class Order(BaseModel):
    lines: list[Line]


@app.get("/orders/{order_id}", operation_id="sound")
async def sound(
    order_id: str,
    tag: Annotated[list[Literal["a", "b"]], Query(min_length=1, max_length=2)],
    limit: Annotated[int, Query(ge=1, le=50)] = 10,
    q: Annotated[str | None, Query(max_length=5)] = None,
    since: date | None = None,
    full: bool = False,
    x_shop: Annotated[str, Header(min_length=2)] = "main",
):
    if order_id == "0":
        raise HTTPException(404, "no such order")
    return {"id": order_id, "tag": tag, "shop": x_shop}


@app.get("/share", operation_id="share")
async def share(people: int):
    return {"each": 100 / people}


@app.get("/slow", operation_id="slow")
async def slow(seconds: Annotated[int, Query(ge=1, le=2)]):
    await asyncio.sleep(30 * (seconds - 1))


@app.post("/orders", operation_id="create")
async def create(order: Order):
    seen.append("create")
    return {"lines": len(order.lines)}


@app.post("/form", operation_id="form")
async def form(name: Annotated[str, Form(max_length=3)], age: Annotated[int, Form(ge=0)] = 0):
    return {"name": name}


@app.get("/plugin", include_in_schema=False)
async def plugin(n: str = ""):
    return {"status": "success"} if n in ("1", "2", "3") else {"status": "error", "message": "n is 1, 2 or 3"}


@app.get("/moved", include_in_schema=False)
async def moved():
    return RedirectResponse("/echo")


@app.api_route("/echo", methods=["GET", "PUT"], include_in_schema=False)
async def echo(request: Request):
    seen.append("echo")
    body = (await request.body()).decode()
    return JSONResponse({"query": request.url.query, "body": body, "key": request.headers.get("x-key")})


@pytest.fixture(scope="module")
def url(serving):
    with serving(app) as url:
        yield url


@pytest.fixture
def api(url):
    seen.clear()
    with harness.openapi_server(app.openapi(), url) as server:
        yield server


def document(path, method="get", **operation):
    return {"openapi": "3.0.3", "paths": {path: {method: {"operationId": "t", **operation}}}}


def test_sound_operations_pass_although_a_query_has_no_types(api):
    run = harness.fuzz(api, only=["sound", "form"], allow_side_effects=True, examples=30)
    assert run.findings == []
    tried = {"limit: maximum 50", "limit: type integer", "q: maxLength 5", "tag: maxItems 2", "x-shop: minLength 2"}
    assert tried <= {*run.coverage["sound"].tried}
    assert "transport" in run.coverage["sound"].not_tried["order_id: type string"]


def test_only_get_runs_unasked_and_a_500_and_a_hang_are_findings(api):
    findings = findings_of(api, examples=0, timeout=2)
    assert [(found.tool, found.rule, found.details["arguments"]) for found in findings] == [
        ("share", "tool-crashed", '{"people": 0}'),
        ("slow", "tool-hung", '{"seconds": 2}'),
    ]
    assert seen == []


def test_a_regression_test_opens_the_server_again(url, tmp_path):
    (file := tmp_path / "api.json").write_text(json.dumps(app.openapi()))
    with harness.openapi_server(file, url) as server:
        [found] = findings_of(server, only="share", examples=0)
    assert found.details["regression_test"] == (
        "def test_share_tool_crashed_1():\n"
        "    import harness\n"
        f"    with harness.openapi_server({str(file)!r}, {url!r}) as server:\n"
        """        harness.fuzz(server, only='share', arguments='{"people": 0}')"""
    )


def test_what_a_plain_fastapi_body_lets_through(api):
    findings = findings_of(api, only="create", allow_side_effects=True, examples=0)
    assert {(found.rule, found.details["arguments"]) for found in findings} == {
        ("accepted-bad-call", '{"lines": [{"quantity": true}]}'),
        ("accepted-encoded-value", '{"lines": [{"quantity": "1"}]}'),
        ("tool-crashed", '{"lines": [{"quantity": NaN}]}'),
    }


def test_receipts_for_level_one(api):
    receipt = api.execute("sound", {"order_id": "订单 1", "tag": ["a", "b"], "x-shop": "east"})
    harness.expect_receipt(receipt)
    assert receipt.data == {"id": "订单 1", "tag": ["a", "b"], "shop": "east"}
    calls = [
        ("sound", {"order_id": "0", "tag": ["a"]}),
        ("sound", {"order_id": ".."}),
        ("create", '{"lines": ['),
        ("share", {"people": 0}),
    ]
    codes = [api.execute(*call).error.code for call in calls]
    assert codes == ["HTTP_404", "INVALID_ARGUMENTS", "INVALID_ARGUMENTS", "SERVER_ERROR"]


@pytest.mark.parametrize(("below", "code"), [(4, 0), (3, 1)])
def test_a_200_that_says_error_is_a_refusal(cli, url, tmp_path, below, code):
    (tmp_path / "api.yaml").write_text(f"""
openapi: 3.0.3
servers: [{{url: "http://never.invalid"}}]
paths:
  /plugin:
    parameters: [{{$ref: "#/components/parameters/N"}}]
    get: {{}}
components:
  parameters:
    N:
      name: n
      in: query
      required: true
      schema: {{type: integer, minimum: 1, maximum: {below}, exclusiveMaximum: true}}
""")
    done = cli("fuzz", "--openapi", "api.yaml", "--base-url", url, "--json")
    assert (done.returncode, done.json["coverage"][0]["tool"]) == (code, "get_plugin")
    assert [found["arguments"] for found in done.json["findings"]] == ['{"n": 3}'] * code


def test_styles_bodies_and_headers_are_sent_as_described(url):
    texts = {"type": "array", "items": {"type": "string"}}
    parameters = [
        {"name": "ids", "in": "query", "explode": False, "schema": texts},
        {"name": "f", "in": "query", "style": "deepObject", "schema": {"type": "object"}},
    ]
    body = {"content": {"application/json": {"schema": {**texts, "nullable": True}}}}
    described = document("/echo", "put", parameters=parameters, requestBody=body)
    with harness.openapi_server(described, url, headers={"X-Key": "k"}) as server:
        receipt = server.execute("t", {"ids": ["a", "b"], "f": {"x": "&"}, "body": ["c"]})
        assert {"type": "null"} in server.tools["t"].parameters["properties"]["body"]["anyOf"]
    assert receipt.data == {"query": "ids=a,b&f%5Bx%5D=%26", "body": '["c"]', "key": "k"}


def test_a_redirect_is_not_followed(url):
    seen.clear()
    with harness.openapi_server(document("/moved"), url) as server:
        assert server.execute("t").error.code == "HTTP_307"
    assert seen == []


@pytest.mark.parametrize(
    ("content", "code", "message"),
    [
        ({"swagger": "2.0"}, 2, "not an OpenAPI 3.0 or 3.1"),
        ({"openapi": "3.1.0", "paths": {}}, 2, "holds no operations"),
        (document("/a", parameters=[{"name": "n"}]), 2, "api.json: paths./a.get: lacks the key 'in'"),
        (document("/a", parameters=[{"$ref": "other.json#/n"}]), 2, "nothing is fetched"),
        (document("a.invalid/"), 2, "holds no operations"),
        (document("/a"), 3, "cannot be reached"),
    ],
)
def test_bad_documents_and_a_server_that_is_down(cli, tmp_path, content, code, message):
    (tmp_path / "api.json").write_text(json.dumps(content))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = cli("fuzz", "--openapi", "api.json", "--base-url", f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert (done.returncode, message in done.stderr) == (code, True), done.stderr
