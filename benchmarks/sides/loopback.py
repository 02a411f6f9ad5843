"""Conversations of two requests, a call and then the answer, with a mock server in a process of its own.

Both servers get the same requests from the same client, over one connection that is kept alive. The client is httpx,
which most providers' SDKs are built on. Replies are checked afterwards.
"""

import re
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path

import httpx2
from loopback_requests import FORMATS
from orders import answer, order_ids, query_order, question

WARM_UP = 2
"""How many times the measured requests a server answers first, so that Node has compiled its hot code."""

_CALL_ID = re.compile(rb'"((?:call|toolu|tooluse)_(?!id")[\w-]+)"')
_HEADERS = {"authorization": "Bearer unused"}

_HARNESS = """
import gc, sys
import loopback

model = loopback.scripted(int(sys.argv[1]))
gc.freeze()  # as for every side, the collector's passes over the imports are left out
print(model.url.removesuffix("/v1"), flush=True)
sys.stdin.read()
assert model.finish() == []
"""
# Logs and delays are off, and its journal stays on, as our Trace does. It tries fixtures one by one, so it gets two.
# The rest are its defaults, so it cuts a stream into pieces of 20 characters, where ours have 8.
_AIMOCK = """
const [folder, answer] = process.argv.slice(1);
const { LLMock } = require(`${folder}/node_modules/@copilotkit/aimock`);
const mock = new LLMock({ port: 0, logLevel: "silent", latency: 0 });
const orderIn = (request) => request.messages.find((message) => message.role === "user").content.slice(-9, -1);
const callFor = (order) => ({ name: "query_order", arguments: `{"order_id": "${order}"}` });
const calling = (request) => ({ toolCalls: [callFor(orderIn(request))] });
const answering = (request) => ({ content: answer.replace("ORDER", orderIn(request)) });
mock.addFixture({ match: { turnIndex: 0 }, response: calling });
mock.addFixture({ match: { turnIndex: 1 }, response: answering });
mock.start().then(() => console.log(mock.url));
process.stdin.on("end", () => process.exit()).resume();
"""


def with_harness(size, meter, format, delivery):
    command = [sys.executable, "-c", _HARNESS, str(size // 2 * (WARM_UP + 1))]
    return _measure(command, size, meter, format, delivery == "streamed")


def with_aimock(size, meter, format, delivery):
    folder = Path(sys.prefix).with_name("aimock")
    command = [folder / "node", "-e", _AIMOCK, folder, answer("ORDER")]
    return _measure(command, size, meter, format, delivery == "streamed")


def in_this_process(size, meter, format, delivery):
    """For a profile, which sees only the main thread. It shows the server's work, but for HTTP itself."""
    model = scripted(size // 2)
    client = httpx2.Client(transport=model.transport(), base_url="http://127.0.0.1", headers=_HEADERS)
    with meter():
        for order_id in order_ids(size // 2):
            _converse(client, FORMATS[format], delivery == "streamed", order_id)
    assert model.finish() == []


def scripted(conversations):
    from harness import Model, call, say

    model = Model()
    for order_id in order_ids(conversations):
        model.script(call("query_order", order_id=order_id), say(answer(order_id)))
    return model


def _measure(command, size, meter, format, is_streamed):
    if meter is nullcontext:  # each server has a warm-up of its own
        return None
    orders, request = order_ids(size // 2 * (WARM_UP + 1)), FORMATS[format]
    first, measured = orders[: -(size // 2)], orders[-(size // 2) :]
    with _serving(command) as client:
        for order_id in first:
            _converse(client, request, is_streamed, order_id)
        with meter():
            replies = [_converse(client, request, is_streamed, order_id) for order_id in measured]
    for order_id, pair in zip(measured, replies, strict=True):
        _check(format, is_streamed, order_id, pair)
    return {"units": 2 * len(replies)}


@contextmanager
def _serving(command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parent, text=True, **pipes) as server:
        url = server.stdout.readline().strip()
        with httpx2.Client(base_url=url, headers=_HEADERS, trust_env=False) as client:
            yield client
    assert server.returncode == 0


def _converse(client, request, is_streamed, order_id):
    path, body = request(question(order_id), None, is_streamed)
    calling = client.post(path, json=body)
    call = {"id": _call_id_in(calling.content), "arguments": {"order_id": order_id}, "result": query_order(order_id)}
    path, body = request(question(order_id), call, is_streamed)
    return calling, client.post(path, json=body)


def _call_id_in(body):
    """None where the format has no ids."""
    found = _CALL_ID.search(body)
    return found and found[1].decode()


def _check(format, is_streamed, order_id, replies):
    from harness.wire import HttpResponse, read_reply, stream_framing

    responses = [HttpResponse(reply.status_code, dict(reply.headers), reply.content) for reply in replies]
    calling, answering = (read_reply(format, response).message for response in responses)
    assert [(call.name, call.arguments) for call in calling.calls] == [("query_order", {"order_id": order_id})]
    assert answering.text == answer(order_id)
    assert bool(stream_framing(format, responses[1])) == is_streamed
