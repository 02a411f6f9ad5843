"""A stream is recorded from a real socket, in pieces that end anywhere."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.trace.messages import Call, Message, Request
from harness.wire import write_reply
from tests.wire.samples import FORMATS, PATHS, body, said

REPLY = Message("assistant", "我来查一下。", (Call("a", "get_order", '{"备注":"加急"}'), Call("b", "ping", "{}")))


class SendsPieces(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.send_header("connection", "close")
        self.end_headers()
        for piece in [*self.server.pieces, b""]:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def provider():
    with HTTPServer(("127.0.0.1", 0), SendsPieces) as server, httpx2.Client(trust_env=False) as client:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server, client
        server.shutdown()


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=15)
@given(data=st.data())
def test_a_stream_split_at_any_bytes_gives_the_same_trace(provider, tmp_path_factory, format, data):
    server, client = provider
    whole = write_reply(Request(format, [], stream=True), REPLY, reply_id="r1").body
    cuts = data.draw(st.sets(st.integers(1, len(whole) - 1), max_size=20))
    inside_characters = {whole.index("查".encode()) + 1, whole.index("急".encode()) + 2}
    server.pieces = [whole[start:end] for start, end in pairwise(sorted({0, len(whole), *cuts, *inside_characters}))]
    url, cassette = f"http://127.0.0.1:{server.server_port}{PATHS[format]}", tmp_path_factory.mktemp("split") / "c.yaml"

    model = harness.Model(cassette=cassette, record="all")
    with model.intercept(), client.stream("POST", url, json=body(format, said("user", "查"), stream=True)) as response:
        received = list(response.iter_raw())
    assert model.finish() == []

    assert b"".join(received) == whole
    for trace in (model.trace, *harness.check(cassette)):
        [exchange] = trace.exchanges
        assert (exchange.reply.message.text, tuple(trace.calls), exchange.reply.error) == (
            REPLY.text,
            REPLY.calls,
            None,
        )
