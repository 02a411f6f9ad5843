"""A server that is written by hand, and answers in each way that the protocol allows."""

import json

import pytest

import harness
from tests.fuzzing.support import rules_of

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
WHOLE = {"code": "INVALID_ARGUMENTS", "message": "n is no whole number"}


def tool(name, schema=SCHEMA):
    return {"name": name, "description": "Count a shelf.", "inputSchema": schema, "annotations": {"readOnlyHint": True}}


def text(words, **more):
    return {"result": {"content": [{"type": "text", "text": words}], **more}}


def internal(message):
    return {"error": {"code": -32603, "message": message}}


@pytest.fixture
def mcp_url(answering):
    """`call` gives the reply to a call, or an HTTP status. `pages` are by their cursor."""

    def start(call=None, pages=None):
        pages = pages or {None: {"tools": [tool("t")]}}

        def respond(_, body):
            message = json.loads(body)
            params = message.get("params") or {}
            if "id" not in message:
                return 202, None
            reply = {"error": {"code": -32601, "message": "Method not found"}}
            if message["method"] == "initialize":
                server = {"name": "shelves", "version": "1"}
                reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": server}}
            elif message["method"] == "tools/list" and params.get("cursor") in pages:
                reply = {"result": pages[params.get("cursor")]}
            elif message["method"] == "tools/call":
                reply = call(params.get("arguments", {}))
            return (reply, {}) if isinstance(reply, int) else (200, {"jsonrpc": "2.0", "id": message["id"], **reply})

        return answering(respond)

    return start


def test_the_flag_decides_and_an_error_keeps_all_that_the_server_said(mcp_url):
    resource = {"type": "resource", "resource": {"uri": "file:///log", "text": "shelf 3 is locked"}}
    crash = {"error": {"code": "INTERNAL_ERROR", "message": "oops"}}
    cases = [
        (text("TypeError: x is undefined", isError=False), None),
        (text('{"error": "KeyError: 1"}'), None),
        (
            {"result": {"content": [], "structuredContent": WHOLE, "isError": True}},
            f"INVALID_ARGUMENTS: {json.dumps(WHOLE)}",
        ),
        (text(json.dumps(WHOLE), structuredContent=WHOLE, isError=True), f"INVALID_ARGUMENTS: {json.dumps(WHOLE)}"),
        (text("No.", structuredContent=crash, isError=True), f"TOOL_CRASHED: No.\n{json.dumps(crash)}"),
        ({"result": {"content": [resource], "isError": True}}, "TOOL_ERROR: shelf 3 is locked"),
        (internal("n must be whole"), "TOOL_ERROR: n must be whole"),
        (internal("shelf.count is not a function"), "SERVER_ERROR: shelf.count is not a function"),
        (internal("TypeError: n must be str"), "SERVER_ERROR: TypeError: n must be str"),
        (429, "UNAVAILABLE: HTTP 429 Too Many Requests"),
    ]
    with harness.mcp_server(mcp_url(lambda arguments: cases[arguments["n"]][0])) as server:
        errors = [server.execute("t", {"n": n}).error for n in range(len(cases))]
    assert [error and str(error) for error in errors] == [expected for _, expected in cases]


@pytest.mark.parametrize(
    ("result", "refusal", "rules"),
    [
        (text("Invalid input at line 3: TypeError", isError=False), internal("n must be whole"), {"stopped-at-lookup"}),
        (text("3 items"), text('{"error": "n?"}', isError=False), set()),
        (text("3 items"), text("3 items"), {"accepted-bad-call", "accepted-encoded-value"}),
    ],
)
def test_the_words_of_a_success_are_no_evidence_against_a_tool(mcp_url, result, refusal, rules):
    with harness.mcp_server(
        mcp_url(lambda arguments: result if type(arguments.get("n")) is int else refusal)
    ) as server:
        assert rules_of(server, examples=0) == rules


@pytest.mark.parametrize(
    ("second_page", "names"),
    [
        ({"": {"tools": [tool("b")]}}, ["a", "b"]),
        ({"": {"tools": [tool("a")], "nextCursor": ""}}, ["a"]),
        ({"": {"tools": [], "nextCursor": ""}}, ["a"]),
        ({}, ["a"]),
    ],
)
def test_an_empty_cursor_is_followed_unless_the_server_meant_the_end(mcp_url, second_page, names):
    with harness.mcp_server(mcp_url(pages={None: {"tools": [tool("a")], "nextCursor": ""}, **second_page})) as server:
        assert list(server.tools) == names


def test_a_401_says_so(answering, mcp_url, cli):
    done = cli("fuzz", "--mcp", answering(lambda *_: (401, {"error": "invalid_token"})))
    assert (done.returncode, "HTTP 401 Unauthorized" in done.stderr, "--header" in done.stderr) == (3, True, True)
    with harness.mcp_server(mcp_url(lambda _: 401)) as server:
        assert server.execute("t", {"n": 1}).error.code == "PERMISSION_DENIED"


def test_lint_reads_every_page_and_calls_no_tool(mcp_url, cli):
    bare_array = {"type": "object", "properties": {"ids": {"type": "array"}}}
    pages = {None: {"tools": [tool("a")], "nextCursor": "2"}, "2": {"tools": [tool("a", bare_array)]}}
    done = cli("lint", "--mcp", mcp_url(pages=pages), "--json")
    graded = [(found["rule"], found["severity"]) for found in done.json["findings"]]
    assert (done.returncode, graded) == (1, [("duplicate-tool", "error"), ("provider-refuses", "warning")])


def test_an_image_is_kept_and_a_500_says_so(mcp_url):
    image = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
    with harness.mcp_server(mcp_url(lambda given: 500 if given else {"result": {"content": [image]}})) as server:
        assert server.execute("t", {}).data == [image]
        assert "HTTP 500" in server.execute("t", {"n": 1}).error.message


def test_a_list_of_tools_that_breaks_the_protocol_names_the_place(mcp_url, cli):
    done = cli("lint", "--mcp", mcp_url(pages={None: {"tools": [tool("a"), {"name": "b", "parameters": SCHEMA}]}}))
    assert (done.returncode, "breaks the protocol: tools[1].inputSchema: Field required" in done.stderr) == (3, True)
