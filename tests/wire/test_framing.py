import json
from dataclasses import replace

import pytest

from harness.model.cassettes.redaction.interactions import redacted_interactions
from harness.model.cassettes.store import Interaction, load_cassette, save_cassette
from harness.settings import Settings
from harness.wire import HttpRequest, HttpResponse, formats, read_reply
from harness.wire.protocol import Framing
from harness.wire.sse import SSE
from tests.wire.toy_format import TOY

JSON_LINES = Framing(
    content_type="application/x-ndjson",
    is_stream=lambda response: response.headers["content-type"] == "application/x-ndjson",
    read=lambda body: map(json.loads, body.splitlines()),
    write=lambda events: "".join(json.dumps(event) + "\n" for event in events).encode(),
    rewrite=lambda body, change: "".join(change(line) + "\n" for line in body.decode().splitlines()).encode(),
)


@pytest.mark.parametrize(
    ("body", "is_stream"),
    [
        (b"data: {}\n\n", True),
        (b"\xef\xbb\xbf: ping\r\revent: a\rdata: {}\r\r", True),
        (b'{"text":\n"data: {}"}', False),
        (b"<p>no data: here</p>", False),
        (b"", False),
    ],
)
def test_the_body_tells_server_sent_events_from_a_document(body, is_stream):
    assert SSE.is_stream(HttpResponse(200, {"content-type": "text/event-stream"}, body)) is is_stream


def test_rewriting_server_sent_events_keeps_the_frames():
    body = b": hi\r\nevent: a\r\ndata:a\r\n\r\ndata: A\xff\n\ndata: [DONE]\n\n"
    assert SSE.rewrite(body, str.upper) == b": HI\r\nevent: a\r\ndata:A\r\n\r\ndata: A\xff\n\ndata: [DONE]\n\n"
    assert b"[DONE]" in SSE.rewrite(body, str.lower)


def test_a_stream_of_one_json_line_is_stored_as_a_stream(monkeypatch, tmp_path):
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, replace(TOY, framing=JSON_LINES)))
    request = HttpRequest("POST", "/toy-model/m/talk-stream", {"x-toy-key": "a-long-toy-secret"}, b'{"turns": []}')
    body = JSON_LINES.write([{"id": "a-long-toy-secret", "text": ""}])
    recorded = [Interaction(request, HttpResponse(200, {"content-type": JSON_LINES.content_type}, body))]
    save_cassette(tmp_path / "c.yaml", redacted_interactions(recorded, Settings()))
    ((_, response),) = load_cassette(tmp_path / "c.yaml")
    assert response.body == b'{"id": "REDACTED", "text": ""}\n'
    assert read_reply("toy", response).id == "REDACTED"
