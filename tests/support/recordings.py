"""Recordings of made-up conversations, in any wire format, without a server."""

import json
from itertools import count

from harness.model.cassettes.store import Interaction
from harness.trace.messages import Call, Message, Result, ToolSpec
from harness.trace.usage import TokenUsage
from harness.wire import read_reply, read_request, write_reply
from harness.wire.asking import api_clients, write_request
from harness.wire.client import Prompt

FORMATS = ("chat", "responses", "anthropic", "gemini", "bedrock", "ollama")
TOOLS = [ToolSpec(name, f"The tool {name}.", {"type": "object", "properties": {}}) for name in ("look_up", "credit")]
_ids = count(1)


def asks(text):
    return Message("user", text)


def says(text):
    return Message("assistant", text)


def calls(tool, text="", **arguments):
    return Message("assistant", text, (Call("", tool, json.dumps(arguments)),))


def together(*messages):
    return Message("assistant", "", tuple(call for message in messages for call in message.calls))


def recording(*messages, format="chat", stream=False, system="Be brief.", model="m", tools=TOOLS, result="ok"):
    """One interaction for each of the model's messages. Every id is new."""
    history, interactions = [Message("system", system)], []
    base_url = api_clients()[format].default_base_url({"AWS_REGION": "us-east-1"})
    for message in messages:
        if message.role == "user":
            history.append(message)
            continue
        sent = write_request(format, base_url, Prompt(model, history, tools, stream=stream))
        with_ids = tuple(Call(f"call_{next(_ids)}", call.name, call.raw_arguments) for call in message.calls)
        reply = write_reply(
            read_request(format, json.loads(sent.body), sent.url),
            Message("assistant", message.text, with_ids),
            reply_id=f"reply_{next(_ids)}",
            usage=TokenUsage(len(system) + 10 * len(history), 5),
        )
        interactions.append(Interaction(sent, reply))
        said = read_reply(format, reply).message
        history += [said, *(Message("tool", result=Result(call.id, result, _tool=call.name)) for call in said.calls)]
    return interactions
