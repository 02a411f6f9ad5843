import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import UsageError
from harness.trace.messages import Call, Message, Request
from harness.wire import HttpResponse, read_reply, read_request, read_transcript, replay_key, write_reply
from tests.wire.samples import FORMATS, batch, body, one_round, results, said, with_one_value_replaced


def outline(request):
    return [(message.role, message.path) for message in request.messages]


def stream(*events):
    return HttpResponse(200, {}, "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events).encode())


def chunks(*entries):
    deltas = [{"choices": [{"delta": {"tool_calls": [entry]}}]} for entry in entries]
    return stream(*deltas, {"choices": [{"delta": {}, "finish_reason": "stop"}]})


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_reads_to_the_same_records(format):
    request = read_transcript(one_round(format))
    user, assistant, tool = request.messages
    assert request.format == format and request.tools is None
    assert (user.role, user.text) == ("user", "Where?")
    assert [(call.id, call.name, call.arguments) for call in assistant.calls] == [("c1", "get_order", {"order": 7})]
    assert (tool.result.call_id, tool.result.text) == ("c1", "shipped")


def test_odd_chat_shapes_are_read_but_not_repaired():
    calls = [{"id": None, "function": {"name": "a", "arguments": {"x": 1}}}, {"id": 5, "function": {"arguments": "{"}}]
    answer = {"role": "tool", "content": [{"type": "text", "text": "o"}, {"type": "text", "text": "k"}]}
    asked, told = read_request("chat", body("chat", {"role": "assistant", "tool_calls": calls}, answer)).messages
    assert asked.calls == (Call("", "a", '{"x":1}'), Call("5", "", "{"))
    assert (told.result.call_id, told.result.text) == ("", "ok")


def test_a_legacy_function_call_pairs_with_the_message_after_it():
    round = [
        {"role": "assistant", "function_call": {"name": "f", "arguments": "{}"}},
        {"role": "function", "name": "f"},
    ]
    first, answer, second, _ = read_transcript(round * 2).messages
    assert first.calls[0].id == answer.result.call_id != second.calls[0].id


def test_anthropic_turns_are_merged_and_results_keep_their_order():
    [answers] = results("anthropic", ("a", "1"), ("b", "2"))
    answers["content"].insert(1, {"type": "text", "text": "and"})
    asked = batch("anthropic", ("a", "f", {})) + batch("anthropic", ("b", "f", {}))
    asked[0]["content"].append({"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}})
    request = read_request("anthropic", body("anthropic", *asked, answers, system="Be brief."))
    assert outline(request) == [
        ("system", "system"),
        ("assistant", "messages[0]"),
        ("tool", "messages[2].content[0]"),
        ("user", "messages[2].content[1]"),
        ("tool", "messages[2].content[2]"),
    ]
    assert [call.id for call in request.messages[1].calls] == ["a", "b"]


def test_responses_items_of_one_turn_are_one_message():
    items = [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "web_search_call", "id": "ws_1"},
        *batch("responses", ("a", "f", {})),
        {"type": "message", "id": "msg_1", **said("assistant", "And the shell.")},
        {"type": "shell_call", "call_id": "b", "action": {"commands": ["ls"]}},
        {"type": "tool_search_call", "call_id": "c", "execution": "client"},
        {"type": "tool_search_output", "call_id": "c", "tools": [{"type": "function", "name": "found"}]},
        {"type": "shell_call_output", "call_id": "b", "output": []},
    ]
    request = read_request("responses", body("responses", *items, instructions="Hi", conversation={"id": "conv_1"}))
    assert outline(request) == [("system", "instructions"), ("assistant", "input[0]"), ("tool", "input[7]")]
    assert [(call.name, call.kind) for call in request.messages[1].calls] == [("f", "function"), ("shell", "other")]
    assert request.messages[1].reasoning == (("reasoning", "rs_1"),)
    assert (list(request.tools), request.conversation) == (["found"], "conv_1")


def test_an_output_may_answer_a_call_that_is_only_referred_to():
    def roles(reference):
        items = [{"type": "item_reference", "id": reference}, *results("responses", ("a", "1"))]
        return [message.role for message in read_transcript(items).messages]

    assert roles("fc_1") == ["assistant"]
    assert roles("rs_1") == ["assistant", "tool"]


@pytest.mark.parametrize(
    ("choice", "forced"),
    [
        ("auto", None),
        ("required", "*"),
        ({"type": "any"}, "*"),
        ({"type": "auto"}, None),
        ({"type": "tool", "name": "f"}, "f"),
        ({"type": "function", "name": "f"}, "f"),
        ({"type": "function", "function": {"name": "f"}}, "f"),
        ({"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": []}}, "*"),
    ],
)
def test_a_forced_tool_is_read_in_every_form(choice, forced):
    assert read_request("chat", body("chat", tool_choice=choice)).forced_tool == forced


def test_calls_with_neither_index_nor_id_stay_apart():
    entries = [{"id": "", "function": {"name": "f", "arguments": text}} for text in ('{"n":1}', '{"n":2}')]
    assert [call.arguments for call in read_reply("chat", chunks(*entries)).message.calls] == [{"n": 1}, {"n": 2}]


def test_fragments_of_parallel_calls_may_alternate():
    heads = [{"index": n, "id": f"c{n}", "function": {"name": "f", "arguments": '{"n":'}} for n in (0, 1)]
    tails = [{"index": n, "function": {"arguments": f"{n}}}"}} for n in (0, 1)]
    calls = read_reply("chat", chunks(*heads, *tails)).message.calls
    assert calls == (Call("c0", "f", '{"n":0}'), Call("c1", "f", '{"n":1}'))


def test_reasoning_that_is_encrypted_anew_for_each_event_goes_by_its_id():
    def reasoning(first, last):
        item = {"type": "reasoning", "id": "rs_1"}
        output = [item | {"encrypted_content": last}, *batch("responses", ("a", "f", {}))]
        done = {"type": "response.output_item.done", "output_index": 0, "item": item | {"encrypted_content": first}}
        completed = {"type": "response.completed", "response": {"output": output}}
        return read_reply("responses", stream(done, completed)).message.reasoning

    assert reasoning("x", "x") == (("reasoning", "x"),)
    assert reasoning("x", "y") == (("reasoning", "rs_1"),)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (HttpResponse(200, {}, b""), "the body is empty"),
        (HttpResponse(200, {}, b'{"id": "x", "choi'), "not a model's reply"),
        (HttpResponse(502, {}, b"<h1>Bad gateway</h1>"), "Bad gateway"),
        (HttpResponse(400, {}, b'[{"error": {"message": "No such model"}}]'), "No such model"),
        (stream({"type": "error", "error": {"message": "Overloaded"}}), "Overloaded"),
    ],
)
def test_a_failed_reply_tells_its_cause(format, response, cause):
    assert cause in read_reply(format, response).error


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=150)
@given(data=st.data())
def test_no_odd_value_in_a_request_makes_a_reader_raise(format, data):
    odd = with_one_value_replaced(data, one_round(format, tools=[{"name": "f"}], tool_choice={"type": "any"}))
    request = read_request(format, odd)
    assert all(isinstance(call.id + call.name + call.raw_arguments, str) for m in request.messages for call in m.calls)
    assert replay_key(format, odd, lambda value: value).keys() == odd.keys()
    with suppress(UsageError):
        read_transcript(odd)


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=150)
@given(data=st.data(), streamed=st.booleans())
def test_no_odd_value_in_a_reply_makes_a_reader_raise(format, data, streamed):
    message = Message("assistant", "Hi", (Call("a", "f", "{}"),))
    text = write_reply(Request(format, [], stream=streamed), message, reply_id="r").body.decode()
    if streamed:
        events = [json.loads(line[5:]) for line in text.split("\n") if line.startswith("data: {")]
        response = stream(*with_one_value_replaced(data, events))
    else:
        response = HttpResponse(200, {}, json.dumps(with_one_value_replaced(data, json.loads(text))).encode())
    reply = read_reply(format, response)
    assert reply.message or reply.error
