"""A body is parsed the same, whichever came before it."""

import json
from itertools import product

import pytest

from harness import call, say
from harness.base.jsonvalues import MISSING
from harness.wire.bodies import BodyParser
from tests.support.agent import Agent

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
