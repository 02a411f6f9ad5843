"""A mismatch says what changed, in the same words for every format."""

from dataclasses import replace

import pytest

from harness.base.word_diff import word_diff
from harness.model.cassettes.mismatches.request_changes import request_changes
from harness.model.cassettes.recorder import Recorder
from harness.settings import Settings
from harness.trace.messages import Call, Message, Result, ToolSpec
from harness.trace.steps import Place
from harness.wire import route_of
from harness.wire.asking import api_clients, write_request
from harness.wire.client import Prompt
from harness.wire.http import json_response


def tool(name, description, argument="id"):
    return ToolSpec(name, description, {"type": "object", "properties": {argument: {"type": "string"}}})


FIND, CANCEL, REFUND = tool("find", "Find an order."), tool("cancel", "Cancel an order."), tool("refund", "Pay back.")


def prompt(system="Be brief and kind.", user="Where is A1?", result='{"state": "sent"}', **changes):
    messages = [
        *([Message("system", system)] if system else []),
        Message("user", user),
        Message("assistant", calls=(Call("c1", "find", '{"id": "A1"}'),)),
        Message("tool", result=Result("c1", result)),
    ]
    return replace(Prompt("small", messages, [FIND, CANCEL], {"temperature": 0}), **changes)


def mismatch(path, format, recorded, sent):
    *old, new = (write_request(format, "http://127.0.0.1:9/v1", each) for each in (*recorded, sent))
    recorder = Recorder(path / "c.yaml", "all")
    for request in old:
        recorder.add(request, route_of(request), json_response(200, {}))
    recorder.save(Settings())
    return Recorder(path / "c.yaml", "none").play(new, route_of(new), Settings(), Place(1))[1]


CHANGES = [
    (prompt(system="Be brief and firm."), ["the system prompt changed: Be brief and [-kind-]{+firm+}."]),
    (prompt(system=""), ["the system prompt changed: [-Be brief and kind.-]"]),
    (prompt(user="Where is B2?"), ["a user message changed: Where is [-A1-]{+B2+}?"]),
    (prompt(result='{"state": "lost"}'), ["the result of find changed: state: [-sent-]{+lost+}"]),
    (prompt(model="large"), ["the model changed: [-small-]{+large+}"]),
    (prompt(tools=[REFUND, FIND, CANCEL]), ["the tool refund was added"]),
    (prompt(tools=[CANCEL]), ["the tool find was removed"]),
    (prompt(tools=[FIND, REFUND]), ["the tool cancel was removed", "the tool refund was added"]),
    (prompt(tools=[FIND, replace(CANCEL, name="stop")]), ["the tool cancel was renamed to stop"]),
    (
        prompt(tools=[FIND, replace(CANCEL, description="Cancel any order.")]),
        ["the description of the tool cancel changed: Cancel [-an-]{+any+} order."],
    ),
    (
        prompt(system="Be brief.", model="large", tools=[FIND, CANCEL, REFUND]),
        [
            "the system prompt changed: Be brief[- and kind-].",
            "the tool refund was added",
            "the model changed: [-small-]{+large+}",
        ],
    ),
]


@pytest.mark.parametrize("format", api_clients())
def test_each_change_is_named_alone(tmp_path, format):
    def told(sent):
        return mismatch(tmp_path, format, [prompt()], sent).message.splitlines()[1:]

    for sent, lines in CHANGES:
        assert told(sent) == lines
    (line,) = told(prompt(tools=[CANCEL, FIND]))
    assert line.startswith("the tools were reordered: ")
    (line,) = told(prompt(tools=[FIND, tool("cancel", CANCEL.description, "number")]))
    assert line.startswith("the schema of the tool cancel changed: properties.id: [-") and "properties.number" in line
    (line,) = told(prompt(parameters={"temperature": 1}))
    assert line.startswith("the parameter ") and line.endswith("temperature changed: [-0-]{+1+}")


def test_an_added_tool_is_not_held_against_the_one_in_its_place(tmp_path):
    found = mismatch(tmp_path, "chat", [prompt()], prompt(tools=[REFUND, FIND, CANCEL]))
    assert (found.place, found.expected, found.actual) == ("request 1, tools", None, None)


def test_a_tool_that_google_runs_is_a_tool_too():
    old = {"(API)": "gemini", "contents": [], "tools": [{"functionDeclarations": [{"name": "find"}]}]}
    (change,) = request_changes(old, old | {"tools": [*old["tools"], {"googleSearch": {}}]}, "gemini")
    assert change.what == "the tool googleSearch was added"


def test_of_several_conversations_the_requests_own_is_the_closest(tmp_path):
    found = mismatch(tmp_path, "chat", [prompt(), prompt(user="And B2?")], prompt(system="Be firm.", user="And B2?"))
    assert [change["what"] for change in found.details["changes"]] == ["the system prompt changed"]


@pytest.mark.parametrize(
    ("old", "new", "diff"),
    [
        ("Pay at most $1,000.50 now", "Pay at most $50 now", "Pay at most [-$1,000.50-]{+$50+} now"),
        ("be very kind to all", "be quite firm to all", "be [-very kind-]{+quite firm+} to all"),
        ("你是客服助手", "你是销售助手", "你是[-客服-]{+销售+}助手"),
        ("sei höflich", "sei höflicher", "sei [-höflich-]{+höflicher+}"),
        ("one\ntwo", "one two", "one[-\\n-]{+ +}two"),
        ("a " * 99 + "x" + " b" * 99, "a " * 99 + "y" + " b" * 99, "... a a a a a [-x-]{+y+} b b b b b ..."),
    ],
)
def test_a_word_diff_shows_only_what_differs(old, new, diff):
    assert word_diff(old, new) == diff
