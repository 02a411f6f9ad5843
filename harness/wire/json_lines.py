"""Two framings that are plain JSON: one event a line, and an array that grows."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator

from harness.base.jsonvalues import JsonObject
from harness.wire.fields import reply_bytes
from harness.wire.http import HttpResponse
from harness.wire.protocol import Framing

_TWO_EVENTS = re.compile(rb"\s*\{[^\n]*\}\s*\n\{")
_BETWEEN_EVENTS = re.compile(r"[\s,\[]*")


def _is_lines(response: HttpResponse) -> bool:
    is_declared = "ndjson" in response.headers.get("content-type", "")
    return is_declared or bool(_TWO_EVENTS.match(response.body.removeprefix(BOM_UTF8)))


def _is_array(response: HttpResponse) -> bool:
    return response.body.removeprefix(BOM_UTF8).lstrip().startswith(b"[")


def _events(text: str) -> Iterator[tuple[int, int, JsonObject]]:
    """Each object with its start and its end, up to the first that is damaged or cut off."""
    decoder, end = json.JSONDecoder(), 0
    while (gap := _BETWEEN_EVENTS.match(text, end)) and text.startswith("{", gap.end()):
        try:
            event, end = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            return
        yield gap.end(), end, event


def _read(body: bytes) -> Iterator[JsonObject]:
    return (event for _, _, event in _events(body.decode("utf-8-sig", errors="replace")))


def _rewrite(body: bytes, change: Callable[[str], str]) -> bytes:
    """What follows the last whole event is changed too, since it could hold anything."""
    text, pieces, done = body.decode("utf-8-sig", errors="replace"), [], 0
    for start, end, _ in _events(text):
        pieces += [text[done:start], change(text[start:end])]
        done = end
    rest = text[done:]
    changed = "".join(pieces) + (change(rest) if rest.strip("] \r\n") else rest)
    return body if changed == text else changed.encode(errors="backslashreplace")


def _write_lines(events: Iterable[JsonObject]) -> bytes:
    return b"".join(reply_bytes(event) + b"\n" for event in events)


def _write_array(events: Iterable[JsonObject]) -> bytes:
    return b"[%s]" % b",\n".join(map(reply_bytes, events))


JSON_LINES = Framing(
    content_type="application/x-ndjson", is_stream=_is_lines, read=_read, write=_write_lines, rewrite=_rewrite
)
JSON_ARRAY = Framing(
    content_type="application/json", is_stream=_is_array, read=_read, write=_write_array, rewrite=_rewrite
)
