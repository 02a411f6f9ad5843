"""A part of a log that is not understood is named. It is never clean, and never the agent's fault."""

import json
from pathlib import Path

import pytest

import harness
from harness.model.cassettes.store import Interaction, save_cassette
from harness.trace.messages import Message, Request
from harness.wire import HttpRequest, write_error, write_reply
from tests.support.agent import definition
from tests.wire.samples import batch, one_round, results, said

ASK, DONE = said("user", "Where is 7?"), said("assistant", "In Oslo.")
FUNCTION = {"name": "track", "arguments": '{"order": 7}'}
CALL = {"id": "c1", "type": "function", "function": FUNCTION}
(CALLED,), (TOLD,) = batch("chat", ("c1", "track", {"order": 7})), results("chat", ("c1", "Oslo"))
(USED,), (ITEM,) = batch("anthropic", ("c1", "track", {})), batch("responses", ("c1", "track", {}))
(OUTPUT,) = results("responses", ("c1", "Oslo"))


def by(role, **fields):
    return {"role": role, **fields}


def blocks(role, *content):
    return by(role, content=list(content))


def calling(call):
    return by("assistant", content=None, tool_calls=[call])


UNREAD = {
    "'toolCalls'": [ASK, by("assistant", content="One moment.", toolCalls=[CALL]), DONE],
    "'function_calls'": [ASK, by("assistant", content="", function_calls=json.dumps([FUNCTION]))],
    "'additional_kwargs'": [ASK, by("assistant", content="", additional_kwargs={"tool_calls": [CALL]}), TOLD],
    "'steps'": [ASK, DONE | {"steps": [{"tool": "track", "tool_input": "7"}]}],
    "'metadata'": [ASK, DONE | {"metadata": {"tool_calls": [FUNCTION]}}],
    "'invalid_tool_calls'": [ASK, CALLED | {"invalid_tool_calls": [{"id": "c2", "name": "pay", "args": "{"}]}, TOLD],
    "itself a call": [ASK, by("assistant", content="", tool_name="track", args={"order": 7})],
    "not a list of calls": [ASK, by("assistant", content=None, tool_calls=json.dumps([CALL])), TOLD],
    "without a 'name'": [ASK, calling({"id": "c1", "tool": "track", "arguments": "{}"}), TOLD],
    "id under the key 'call_id'": [ASK, calling({"call_id": "c1", "type": "function", "function": FUNCTION}), TOLD],
    "arguments under the key 'input'": [ASK, calling({"id": "c1", "name": "track", "input": {"order": 7}}), TOLD],
    "key 'args' are": [ASK, blocks("assistant", {"type": "tool_use", "id": "c1", "name": "f", "args": {"n": 1}})],
    "a call without an id": [ASK, calling({"name": "track", "arguments": {}}), by("tool", content="Oslo")],
    "'tool_results'": [ASK, CALLED | {"tool_results": [{"output": "Oslo"}]}, DONE],
    "tool_calls[0]: a result under the key 'result'": [ASK, calling(CALL | {"result": "Oslo"}), DONE],
    "'in_reply_to'": [ASK, CALLED, by("user", content="Oslo", in_reply_to="c1"), DONE],
    "'call_ids'": [ASK, CALLED, by("tool", content="Oslo", call_ids=["c1"])],
    "'toolCallId'": [ASK, CALLED, by("tool", content="Oslo", toolCallId="c1")],
    "'about'": [ASK, CALLED, by("tool", content="Oslo", about={"id": "c1"})],
    "'tool_use_id'": [ASK, USED, blocks("user", {"type": "tool_result", "id": "c1", "content": "Oslo"})],
    "'callId'": [ASK, ITEM, {"type": "function_call_output", "callId": "c1", "output": "Oslo"}],
    "names no call": [ASK, said("assistant", "Action: track[7]"), said("tool", "Oslo")],
    "a result under the key 'output'": [ASK, CALLED, by("tool", tool_call_id="c1", output="Error: denied"), DONE],
    "messages[1]: text under the key 'text'": [ASK, by("assistant", text="I have sent it.")],
    "'utterance'": [ASK, by("assistant", utterance="I have sent it.")],
    "content[0]: text under the key 'value'": [ASK, blocks("assistant", {"type": "text", "value": "Sent."})],
    "[2].content[0]: text under": [ASK, CALLED, TOLD | {"content": [{"type": "text", "value": "Error"}]}],
    ".text: is not text": [ASK, blocks("assistant", {"type": "text", "text": {"value": "Sent."}})],
    "an object is not read": [ASK, by("assistant", content={"content_type": "text", "parts": ["Sent."]})],
    "'function_invocation'": [ASK, blocks("assistant", {"type": "function_invocation", **FUNCTION}), TOLD],
    "'file_tool_call'": [ASK, blocks("assistant", {"type": "file_tool_call", **FUNCTION})],
    "'tool_output'": [ASK, USED, blocks("user", {"type": "tool_output", "id": "c1", "body": "Oslo"}), DONE],
    "without a type": [ASK, blocks("assistant", {"text": "Sent."})],
    "ipython": [ASK, CALLED, said("ipython", "Oslo"), DONE],
    "function_call_result": [ASK, ITEM, {"type": "function_call_result", "call_id": "c1", "output": "Oslo"}, DONE],
    '"tool_call"': [ASK, {"type": "tool_call", "tool": "track"}],
    "critic": [ASK, ITEM, OUTPUT, {"type": "message", "role": "critic", "content": "Wrong."}],
    "content was left out": [by("user", content=None), by("assistant")],
    "'intermediate_steps'": {"messages": [ASK, DONE], "intermediate_steps": [[FUNCTION, "Oslo"]]},
    "'tool_outputs'": {"messages": [ASK, CALLED, DONE], "tool_outputs": [{"id": "c1", "output": "Oslo"}]},
    "response: messages[0].content[0]": {"messages": [ASK], "response": blocks("assistant", {"type": "invoke"})},
    "is not a turn with a known role": {"conversations": [{"from": "critic", "value": "Hello"}]},
    "a single message": {"level": "info", "event": ASK},
}


@pytest.mark.parametrize("cause", UNREAD)
def test_it_is_named_and_the_other_rows_are_checked(cli, cause):
    Path("log.jsonl").write_text(f"{json.dumps(one_round('chat'))}\n{json.dumps(UNREAD[cause])}\n")
    done = cli("check", "log.jsonl", "--json")
    (problem,) = done.json["problems"]
    assert problem.startswith("log.jsonl:2: ") and cause in problem
    assert (done.returncode, done.json["transcripts"], done.json["findings"]) == (2, 1, [])
    with pytest.raises(harness.UsageError):
        harness.check(UNREAD[cause])


STAMP = {"id": "m1", "timestamp": "2026-01-01", "metadata": {"model": {"name": "m", "parameters": {"top_p": 1}}}}
SEARCH = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}}
HARMLESS = [
    [message | STAMP for message in (ASK, CALLED, TOLD, DONE)],
    [blocks("user", {"type": "image_url", "image_url": {}}, {"type": "input_audio"}, {"cachePoint": {}}), DONE],
    [blocks("user", {"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}, "there"), DONE],
    [ASK, by("assistant", content=None, refusal="No."), ASK, blocks("assistant", {"type": "refusal", "refusal": "No"})],
    [ASK, by("assistant", reasoning_content="Hm."), ASK, by("assistant", audio={"id": "a1"})],
    [ASK, blocks("assistant", SEARCH, {"type": "web_search_tool_result", "tool_use_id": "s1", "content": []})],
    [ASK, DONE | {"executed_tools": [{"name": "search", "arguments": "{}"}], "tool_calls": None, "annotations": []}],
    [ASK, CALLED | {"additional_kwargs": {"tool_calls": [CALL]}, "invalid_tool_calls": [], "extra_content": {"a": 1}}],
    [ASK, calling(CALL | {"index": 0, "result": "Oslo"}), TOLD | {"artifact": [1]}, DONE | {"tools_used": ["track"]}],
    [ASK, CALLED, TOLD | {"content": [{"type": "parcel", "city": "Oslo"}]}, DONE | {"num_tool_calls": 1}],
    [ASK, {"type": "web_search_call", "id": "w"}, {"type": "compaction"}, {"type": "mcp_approval_response"}, DONE],
    {"messages": [ASK, CALLED, TOLD, DONE], "tool_calls": [FUNCTION], "response": "In Oslo."},
    {"messages": [ASK], "expected_tool_calls": [FUNCTION], "response": {"error": {"message": "Overloaded"}}},
]


@pytest.mark.parametrize("log", HARMLESS)
def test_harmless_extras_raise_nothing(log):
    checked = harness.check(log)
    assert (len(checked), [found for found in checked.findings if found.severity == "error"]) == (1, [])


def test_an_id_that_is_only_missing_is_the_agents_fault():
    checked = harness.check([ASK, CALLED, by("tool", content='{"call_id": "c1"}', name="track", id="m3")])
    assert "id-mismatch" in [found.rule for found in checked.findings]


LEAK = '<tool_call>{"name": "track", "arguments": {}}</tool_call>'


@pytest.mark.parametrize(
    "reply",
    [
        LEAK,
        {"choices": [{"message": said("assistant", LEAK)}]},
        {"status_code": 200, "body": {"type": "message", **blocks("assistant", {"type": "text", "text": LEAK})}},
        {"output": [{"type": "message", **blocks("assistant", {"type": "output_text", "text": LEAK})}]},
        blocks("assistant", LEAK),
    ],
)
def test_a_reply_beside_the_request_is_read(reply):
    request = {"messages": [ASK], "tools": [definition("track")]}
    (found,) = harness.check({"request": request, "response": reply}).findings
    assert (found.rule, found.place) == ("leaked-call", "response")


def test_in_a_cassette_the_providers_answer_decides_whose_fault_it_is(cli):
    body = json.dumps({"model": "m", "messages": UNREAD["'toolCallId'"]}).encode()
    request = HttpRequest("POST", "http://localhost/v1/chat/completions", {}, body)
    answer = write_reply(Request("chat", []), Message("assistant", "In Oslo."), reply_id="r")
    save_cassette(Path("answered.yaml"), [Interaction(request, answer)])
    save_cassette(Path("refused.yaml"), [Interaction(request, write_error("chat", 400, "no tool_call_id"))])
    answered = cli("check", "answered.yaml")
    assert answered.returncode == 2 and "interactions[0]: messages[2]: the result names its call" in answered.stderr
    assert cli("check", "refused.yaml").returncode == 1
