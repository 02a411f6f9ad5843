"""The framing of server-sent events."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator

from harness.base.jsonvalues import MISSING, JsonObject, parse_leniently
from harness.wire.fields import reply_bytes
from harness.wire.http import HttpResponse, body_text
from harness.wire.protocol import Framing

DONE: JsonObject = {"done": "[DONE]"}
"""Stands for the `[DONE]` line, which is not JSON."""

_LINE = re.compile(rb"(?P<field>data: ?|event:)?(?P<text>[^\r\n]*)")


def _is_stream(response: HttpResponse) -> bool:
    """The body decides, since servers and recorders get the content type wrong."""
    body = response.body.removeprefix(BOM_UTF8).lstrip()
    if body.startswith((b"{", b"[")):
        return False
    return body.startswith(b"data:") or b"\ndata:" in body or b"\rdata:" in body


def _read(body: bytes) -> Iterator[JsonObject]:
    """The data of each event. Comments, keep-alives and an event that was cut off are skipped."""
    for block in body_text(body).replace("\r\n", "\n").replace("\r", "\n").split("\n\n"):
        data = ""
        for line in block.split("\n"):
            if line.startswith("data:"):
                data += f"{line[5:]}\n"
        data = data.strip()
        if data == "[DONE]":
            yield DONE
        elif data.startswith("{") and (event := parse_leniently(data)) is not MISSING:
            yield event


def _write(events: Iterable[JsonObject]) -> bytes:
    return b"".join(map(_event_bytes, events))


def _event_bytes(event: JsonObject) -> bytes:
    name = f"event: {event['type']}\n".encode(errors="backslashreplace") if "type" in event else b""
    return b"%sdata: %s\n\n" % (name, b"[DONE]" if event is DONE else reply_bytes(event))


def _rewrite(body: bytes, change: Callable[[str], str]) -> bytes:
    """Comments are changed too, since they could hold anything. Lines that stay the same keep their very bytes."""

    def changed_line(line: re.Match[bytes]) -> bytes:
        field, text = line["field"] or b"", line["text"].decode(errors="replace")
        if field == b"event:" or text in ("", "[DONE]"):
            return line[0]
        changed = change(text)
        return line[0] if changed == text else field + changed.encode(errors="backslashreplace")

    return _LINE.sub(changed_line, body)


SSE = Framing(
    content_type="text/event-stream; charset=utf-8", is_stream=_is_stream, read=_read, write=_write, rewrite=_rewrite
)
