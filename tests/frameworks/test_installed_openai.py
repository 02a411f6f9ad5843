"""The plain SDK in whichever version is installed: 1.x is built on `httpx`, and the newest on `httpx2`."""

import asyncio
import json
from contextlib import closing, nullcontext

import openai
import pytest

from harness import Model, call, say
from tests.support.agent import TOOLS, Agent, get_order
from tests.support.playing import errors, playing
from tests.support.sdks import needs_responses

ORDER = call("get_order", order_id="A1")
SCRIPT = (ORDER, say("已发货"))
QUESTION = {"role": "user", "content": "Where is A1?"}


def result_of(arguments):
    return json.dumps(get_order(**json.loads(arguments)))


def whole(**options):
    with openai.OpenAI(**options) as client:
        return Agent(client=client).chat(QUESTION["content"])


def streamed(**options):
    async def loop(messages):
        async with openai.AsyncOpenAI(**options) as client:
            while True:
                text, id, arguments = "", "", ""
                events = await client.chat.completions.create(model="m", messages=messages, tools=TOOLS, stream=True)
                for delta in [choice.delta async for chunk in events for choice in chunk.choices]:
                    text += delta.content or ""
                    for piece in delta.tool_calls or ():
                        id, arguments = piece.id or id, arguments + (piece.function.arguments or "")
                if not id:
                    return text
                asked = {"id": id, "type": "function", "function": {"name": "get_order", "arguments": arguments}}
                messages.append({"role": "assistant", "tool_calls": [asked]})
                messages.append({"role": "tool", "tool_call_id": id, "content": result_of(arguments)})

    return asyncio.run(loop([QUESTION]))


def responses(**options):
    with openai.OpenAI(**options) as client:
        request = {"model": "m", "tools": [{"type": "function", **tool["function"]} for tool in TOOLS]}
        first = client.responses.create(input=[QUESTION], **request)
        (asked,) = first.output
        output = {"type": "function_call_output", "call_id": asked.call_id, "output": result_of(asked.arguments)}
        with client.responses.stream(input=[output], previous_response_id=first.id, **request) as events:
            return events.get_final_response().output_text


every_agent = pytest.mark.parametrize("agent", [whole, streamed, pytest.param(responses, marks=needs_responses)])


@every_agent
@pytest.mark.parametrize("transport", ["intercept", "transport", "url"])
def test_scripted_through_each_transport(agent, transport):
    with closing(Model()) as model, model.intercept() if transport == "intercept" else nullcontext():
        model.script(*SCRIPT)
        model.fault(429, nth=2)
        options = {"base_url": model.url} if transport == "url" else {}
        if transport == "transport":
            client = openai.DefaultAsyncHttpxClient if agent is streamed else openai.DefaultHttpxClient
            options["http_client"] = client(transport=model.transport())
        assert agent(**options) == "已发货"
        model.trace.expect(ORDER)
        assert model.finish() == []


@every_agent
def test_recorded_then_replayed(agent, tmp_path):
    with closing(Model()) as upstream, playing(cassette=tmp_path / "tape.yaml", record="all") as model:
        upstream.script(*SCRIPT)
        assert (agent(base_url=upstream.url), model.finish()) == ("已发货", [])
    with playing(cassette=tmp_path / "tape.yaml") as model:
        assert (agent(), model.finish()) == ("已发货", [])


def test_recorded_through_the_loopback_door(tmp_path):
    with closing(Model()) as upstream, closing(Model(cassette=tmp_path / "tape.yaml", record="all")) as model:
        upstream.script(*SCRIPT)
        model.configure(upstream=upstream.url)
        assert (streamed(base_url=model.url), model.finish(), upstream.finish()) == ("已发货", [], [])


def test_a_bug_is_caught_and_a_refusal_is_not_retried():
    with playing(ORDER) as model:
        with pytest.raises(openai.BadRequestError, match="script-exhausted"):
            Agent("invents an id").chat("Where is A1?")
        assert (len(model.trace.exchanges), errors(model)) == (2, ["id-mismatch", "script-exhausted"])


@pytest.mark.skipif(not hasattr(openai.OpenAI, "conversations"), reason="this openai has no Conversations API")
def test_a_scripted_test_has_conversations_with_no_cassette(model):
    conversations = openai.OpenAI().conversations
    held = conversations.create(metadata={"user": "7"}, items=[QUESTION])
    type(held).model_validate(held.to_dict())
    model.script(say("Hello."))
    (added,) = conversations.items.create(held.id, items=[{"role": "assistant", "content": "Hi"}]).data
    assert [item.content[0].text for item in conversations.items.list(held.id)] == ["Hi", "Where is A1?"]
    assert conversations.items.delete(added.id, conversation_id=held.id).metadata == {"user": "7"}
    assert [item.role for item in conversations.items.list(held.id, order="asc")] == ["user"]
    assert openai.OpenAI().responses.create(model="m", input="Hi", conversation=held.id).output_text == "Hello."
    assert conversations.delete(held.id).deleted
