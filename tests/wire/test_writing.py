import json

import anthropic
import openai
import pytest
from anthropic.types import RawMessageStreamEvent
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from pydantic import TypeAdapter

from harness import UsageError
from harness.trace.messages import Call, Message, Request, Result, ToolSpec
from harness.wire import (
    QUIRKS,
    quirk_applies,
    read_reply,
    read_request,
    write_chat_request,
    write_error,
    write_reply,
)
from tests.support.sdks import httpx_of, needs_responses
from tests.wire.samples import FORMATS, body, said

CALLS = (Call("a", "get_order", '{"order":"订单 7 号，加急"}'), Call("b", "get_order", '{"order":{"n":8}}'))
BATCH = Message("assistant", "Let me look, 请稍等。", CALLS)
MESSAGES = {
    "text and calls": BATCH,
    "text": Message("assistant", "Shipped."),
    "nothing": Message("assistant"),
    "empty ids": Message("assistant", "", (Call("", "f", "{}"), Call("", "f", '{"n":1}'))),
    "duplicate ids": Message("assistant", "", (Call("a", "f", "{}"), Call("a", "g", "{}"))),
}
REQUESTS = [
    Request(format, [], stream=stream, raw={"stream_options": {"include_usage": True}})
    for format in FORMATS
    for stream in (False, True)
]
QUIRKY = [(request, name) for request in REQUESTS for name in QUIRKS if quirk_applies(name, request)]


def label(value):
    return f"{value.format}{'-streamed' * value.stream}" if isinstance(value, Request) else None


def documents(request, response):
    text = response.body.decode()
    return [line[5:] for line in text.split("\n") if line.startswith("data: {")] if request.stream else [text]


def client(format, response, **options):
    sdk = anthropic if format == "anthropic" else openai
    httpx = httpx_of(sdk)
    answer = httpx.MockTransport(
        lambda _: httpx.Response(response.status, headers=response.headers, content=response.body)
    )
    return sdk.Client(
        api_key="unused", base_url="http://localhost", http_client=httpx.Client(transport=answer), **options
    )


def through_stream_helper(format, response):
    """The whole reply, as the SDK's own accumulator builds it."""
    sdk, asked = client(format, response), body(format, said("user", "Hi"))
    if format == "chat":
        with sdk.chat.completions.stream(**asked) as stream:
            return stream.get_final_completion()
    if format == "responses":
        with sdk.responses.stream(**asked) as stream:
            return stream.get_final_response()
    with sdk.messages.stream(**asked, max_tokens=9) as stream:
        return stream.get_final_message()


@needs_responses
@pytest.mark.parametrize("asked", REQUESTS, ids=label)
def test_replies_are_what_the_sdks_types_say(asked):
    from openai.types.responses import Response, ResponseStreamEvent

    types = {
        "chat": (ChatCompletion, ChatCompletionChunk),
        "responses": (Response, ResponseStreamEvent),
        "anthropic": (anthropic.types.Message, RawMessageStreamEvent),
    }
    adapter = TypeAdapter(types[asked.format][asked.stream])
    quirky = [(message, [name]) for message in MESSAGES.values() for name in QUIRKS]
    for message, quirks in [*((message, []) for message in MESSAGES.values()), *quirky]:
        written = documents(asked, write_reply(asked, message, reply_id="r1", quirks=quirks))
        assert [adapter.validate_json(document, strict=True) for document in written]


@needs_responses
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", MESSAGES)
def test_the_sdks_stream_helpers_build_the_same_reply(format, name):
    message = MESSAGES[name]
    response = write_reply(Request(format, [], stream=True), message, reply_id="resp_1", quirks=["reasoning-item"])
    if format == "responses" and name.endswith("ids"):  # this helper refuses them, from a real server too
        events = client(format, response).responses.create(model="m", input="Hi", stream=True)
        assert [item.call_id for item in list(events)[-1].response.output[1:]] == [call.id for call in message.calls]
        return
    whole = through_stream_helper(format, response).model_dump_json(warnings=False)
    reply = read_reply(format, type(response)(200, {}, whole.encode()))
    assert (reply.id, reply.message.text, reply.message.calls) == ("resp_1", message.text, message.calls)


@pytest.mark.parametrize(("asked", "quirk"), [pair for pair in QUIRKY if pair[1] != "dropped-stream"], ids=label)
def test_each_quirk_changes_the_reply_but_not_its_calls(asked, quirk):
    assert write_reply(asked, BATCH, reply_id="r", quirks=[quirk]) != write_reply(asked, BATCH, reply_id="r")
    for message in MESSAGES.values():
        reply = read_reply(asked.format, write_reply(asked, message, reply_id="r", quirks=[quirk]))
        assert (reply.message.text, reply.message.calls, reply.error) == (message.text, message.calls, None)
        assert bool(reply.message.reasoning) == bool(message.calls and quirk.startswith(("thought", "reasoning")))


@pytest.mark.parametrize("format", FORMATS)
def test_a_dropped_stream_stops_inside_the_arguments(format):
    response = write_reply(Request(format, [], stream=True), BATCH, reply_id="r", quirks=["dropped-stream"])
    reply = read_reply(format, response)
    assert "broke off" in reply.error
    assert reply.message.calls == (CALLS[0], Call("b", "get_order", '{"order":{"n":8}'))


@settings(max_examples=60)
@given(
    st.sampled_from([request for request in REQUESTS if request.stream or request.format != "anthropic"]),
    st.text(),
    st.text(min_size=1),
)
def test_any_text_and_any_malformed_arguments_come_back_exactly(asked, text, arguments):
    message = Message("assistant", text, (Call("a", "f", arguments),))
    reply = read_reply(asked.format, write_reply(asked, message, reply_id="r"))
    assert (reply.message.text, reply.message.calls) == (text, message.calls)


def test_what_a_format_cannot_carry_is_refused():
    with pytest.raises(UsageError, match="only in a stream"):
        write_reply(Request("anthropic", []), Message("assistant", "", (Call("a", "f", "[1]"),)), reply_id="r")
    with pytest.raises(UsageError, match="did you mean 'index-zero'"):
        write_reply(REQUESTS[0], BATCH, reply_id="r", quirks=["index-0"])


def test_item_ids_are_unique_even_where_call_ids_are_not():
    replies = [write_reply(Request("responses", []), MESSAGES["duplicate ids"], reply_id=id) for id in ("r1", "r2")]
    assert len({item["id"] for reply in replies for item in json.loads(reply.body)["output"]}) == 4


@needs_responses
def test_a_free_text_tool_gets_a_call_of_its_own_kind():
    asked = read_request("responses", body("responses", tools=[{"type": "custom", "name": "sql"}], stream=True))
    response = write_reply(asked, Message("assistant", "", (Call("a", "sql", "SELECT 1"),)), reply_id="r")
    assert through_stream_helper("responses", response).output[0].input == "SELECT 1"
    assert read_reply("responses", response).message.calls == (Call("a", "sql", "SELECT 1", "other"),)


@needs_responses
@pytest.mark.parametrize("format", FORMATS)
def test_the_sdks_raise_our_errors_as_their_own(format):
    with pytest.raises((openai.RateLimitError, anthropic.RateLimitError), match="Slow down"):
        through_stream_helper(format, write_error(format, 429, "Slow down"))
    assert write_error(format, 400, "No").headers["x-should-retry"] == "false"


def test_a_written_request_reads_back():
    messages = [Message("system", "Hi"), BATCH, Message("tool", result=Result("a", "ok"))]
    tool = ToolSpec("get_order", "Look up.", {"type": "object"}, strict=True)
    request = read_request("chat", write_chat_request(messages, [tool], "m"))
    assert [(m.role, m.text, m.calls, m.result) for m in request.messages] == [
        (m.role, m.text, m.calls, m.result) for m in messages
    ]
    assert request.tools == {"get_order": tool}
