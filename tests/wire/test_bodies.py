"""A body is parsed and read the same, whichever came before it."""

import json
from itertools import product

import pytest

from harness import call, say, when
from harness.base.jsonvalues import MISSING
from harness.wire import read_request
from harness.wire.bodies import BodyParser, RequestReader
from tests.support.agent import Agent
from tests.wire.samples import FORMATS, batch, body, one_round, results, said

BODIES = [
    *(b'{"a":[1]}', b'{"a":[1,2]}', b'{"a":[12]}', b'{"a":[true,2]}', b'{"a":[1.0,2]}', b'{"a":[]}', b'{"a":[[1],2]}'),
    *(
        b'{"a": [1] }',
        b'{"a": [1, 2],"b":0}',
        b'{"b":0,"a":[1]}',
        b'{"a":[1],"a":[1,3]}',
        b'{"a":"x"}',
        b'{"a":"x,"}',
    ),
    *(b'{"a":[1,NaN]}', b'{"a":[1,1e999]}', b'{"a":[1,"\\ud800"]}', b'{"a":[1,"\xff"]}', b'{"\xff":1}', b'{"a":[1,]}'),
    *(b'\xef\xbb\xbf{"a":[1]}', b"[1]", b"{}", b"", b'{"a":' + b"[" * 100_000),
]


def by_the_standard_library(body):
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return MISSING


def test_each_body_after_each_other():
    for first, second in product(BODIES, repeat=2):
        parser = BodyParser()
        values = [parser.parse(first), parser.parse(second)]
        assert repr(values) == repr([by_the_standard_library(first), by_the_standard_library(second)])


def test_what_is_repeated_is_kept_once():
    parser = BodyParser()
    first = parser.parse(b'{"messages":[{"role":"user"}],"tools":[{"name":"a"}]}')
    second = parser.parse(b'{"messages":[{"role":"user"},{"role":"assistant"}],"tools":[{"name":"a"}]}')
    assert second["tools"] is first["tools"]
    assert second["messages"][0] is first["messages"][0]


@pytest.mark.parametrize(
    "edit",
    [
        lambda body: body["messages"].pop(),
        lambda body: body["messages"][-1].update(tool_call_id="other"),
        lambda body: body["tools"].pop(0),
    ],
    ids=["message", "field", "tools"],
)
def test_a_test_that_edits_one_request_does_not_change_the_next(model, edit):
    model.script(call("get_order", order_id="A1"), say("Shipped."), call("get_order", order_id="A2"), say("Also."))
    agent = Agent()
    agent.chat("Where is A1?")
    edit(model.trace.exchanges[-1].request.raw)
    agent.chat("And A2?")
    request = model.trace.exchanges[-1].request
    assert [message.role for message in request.messages].count("tool") == 2
    assert "get_order" in request.tools


URL = "https://example.com/v1"
TOOLS = [{"type": "function", "name": "get_order"}]
ENTRIES_WITH_STATE = {
    "chat": [
        {"role": "assistant", "function_call": {"name": "get_order", "arguments": "{}"}},
        {"role": "function", "name": "get_order", "content": "shipped"},
    ],
    "anthropic": [
        said("system", [{"type": "tool_removal", "tool": {"type": "tool_reference", "name": "get_order"}}]),
        said("user", []),
    ],
    "responses": [
        {"type": "item_reference", "id": "fc_1"},
        {"type": "web_search_call", "call_id": "c1"},
        {"type": "mcp_approval_request", "id": "c1", "name": "get_order"},
        {"type": "additional_tools", "role": "developer", "tools": [{"type": "function", "name": "refund"}]},
    ],
}


def read_in_turn(format, *documents):
    parser, reader = BodyParser(), RequestReader()
    return [reader.read(format, parser.parse(json.dumps(document).encode()), URL) for document in documents]


def assert_read_as_if_alone(format, *documents):
    for document, request in zip(documents, read_in_turn(format, *documents), strict=True):
        alone = read_request(format, document, URL)
        assert (request, request.raw, request.host) == (alone, document, "example.com")
        assert [message._tools for message in request.messages] == [message._tools for message in alone.messages]


@pytest.mark.parametrize("format", FORMATS)
def test_a_growing_history_is_read_as_if_each_request_were_the_first(format):
    usual = [*batch(format, ("c1", "get_order", {})), *results(format, ("c1", "shipped")), said("assistant", "Hi.")]
    for entries in product([*usual, said("user", "Hi."), *ENTRIES_WITH_STATE[format]], repeat=3):
        history = [said("user", "Where?"), *entries, *results(format, ("c1", "late"))]
        assert_read_as_if_alone(format, *(body(format, *history[:end], tools=TOOLS) for end in range(1, 6)))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("change", [{"model": "other"}, {"tools": []}, {"stream": True}, {"system": "Be brief."}])
def test_a_change_beside_the_history_is_read(format, change):
    first = body(format, said("user", "Where?"), tools=TOOLS)
    assert_read_as_if_alone(format, first, one_round(format, tools=TOOLS) | change)


def test_a_later_call_of_an_async_tool_is_async():
    tools = [TOOLS[0] | {"async": True}]
    first = body("responses", said("user", "Where?"), tools=tools)
    _, second = read_in_turn("responses", first, one_round("responses", tools=tools))
    assert second.messages[1].calls[0]._is_async


@pytest.mark.parametrize("format", FORMATS)
def test_a_repeated_message_is_read_once(format):
    first, second = read_in_turn(format, body(format, said("user", "Where?")), one_round(format))
    assert second.messages[0] is first.messages[0]


def test_what_is_taken_out_of_one_request_stays_in_the_next():
    parser, reader = BodyParser(), RequestReader()
    for document in (body("chat", said("user", "Where?"), tools=TOOLS), one_round("chat", tools=TOOLS)):
        request = reader.read("chat", parser.parse(json.dumps(document).encode()), URL)
        assert request == read_request("chat", document, URL)
        request.messages.clear()
        request.tools.clear()


def test_a_condition_may_take_a_message_out_of_the_request_that_it_is_given(model):
    after_a_result = when(lambda request: request.messages.pop().role == "tool", say("Shipped."))
    model.script(call("get_order", order_id="A1"), after_a_result)
    assert Agent().chat("Where is A1?") == "Shipped."
    assert model.trace.steps[0].result
