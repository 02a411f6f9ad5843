"""AWS's binary framing of events. An event is read as boto3 gives it: its payload, under the name of its type.

A frame is its whole length, the length of its headers and a CRC-32 of these two, then the headers, the payload, and a
CRC-32 of all that came before.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from zlib import crc32

from harness.base.jsonvalues import JsonObject, parse_quickly
from harness.wire.fields import as_object, reply_bytes
from harness.wire.http import HttpResponse
from harness.wire.protocol import Framing

_PRELUDE = struct.Struct(">III")
_CHECKSUM = 4
_BYTES, _STRING = 6, 7
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
"""Of a header's value, by its type. Bytes and strings begin with their length."""


def _frames(body: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The headers and the payload of each, up to the first that is cut off."""
    start = 0
    while start + _PRELUDE.size <= len(body):
        length, header_length, checksum = _PRELUDE.unpack_from(body, start)
        payload_start, end = start + _PRELUDE.size + header_length, start + length
        if checksum != crc32(body[start : start + 8]) or not payload_start + _CHECKSUM <= end <= len(body):
            return
        yield body[start + _PRELUDE.size : payload_start], body[payload_start : end - _CHECKSUM]
        start = end


def _frame(headers: bytes, payload: bytes) -> bytes:
    lengths = struct.pack(">II", _PRELUDE.size + len(headers) + len(payload) + _CHECKSUM, len(headers))
    frame = lengths + crc32(lengths).to_bytes(4) + headers + payload
    return frame + crc32(frame).to_bytes(4)


@lru_cache
def _read_headers(data: bytes) -> Mapping[str, str]:
    """Cached, since most frames of a stream have the same headers."""
    headers = {}
    while data and len(data) > data[0] + 1:
        name, kind, data = data[1 : 1 + data[0]], data[1 + data[0]], data[2 + data[0] :]
        if kind in (_BYTES, _STRING):
            end = 2 + int.from_bytes(data[:2])
            headers[name.decode(errors="replace")], data = data[2:end].decode(errors="replace"), data[end:]
        else:
            data = data[_FIXED_SIZES.get(kind, len(data)) :]
    return headers


def _write_header(name: str, value: str) -> bytes:
    text = value.encode(errors="replace")
    return bytes([len(name)]) + name.encode() + bytes([_STRING]) + len(text).to_bytes(2) + text


def _is_stream(response: HttpResponse) -> bool:
    return next(_frames(response.body), None) is not None


def _read(body: bytes) -> Iterator[JsonObject]:
    for data, payload in _frames(body):
        headers = _read_headers(data)
        kind = headers.get(":event-type") or headers.get(":exception-type")
        if kind:
            yield {kind: as_object(parse_quickly(payload))}
        else:
            yield {"modelStreamErrorException": {"message": headers.get(":error-message", "")}}


def error_in(event: JsonObject) -> str:
    """The cause, where the event is an exception."""
    for kind, payload in event.items():
        if kind.endswith("Exception"):
            return f"{kind}: {as_object(payload).get('message', '')}"
    return ""


def _write(events: Iterable[JsonObject]) -> bytes:
    frames = []
    for event in events:
        ((kind, payload),) = event.items()
        frames.append(_frame(_headers_for(kind), reply_bytes(payload)))
    return b"".join(frames)


@lru_cache
def _headers_for(kind: str) -> bytes:
    sort = "exception" if kind.endswith("Exception") else "event"
    headers = {f":{sort}-type": kind, ":content-type": "application/json", ":message-type": sort}
    return b"".join(_write_header(name, value) for name, value in headers.items())


def _rewrite(body: bytes, change: Callable[[str], str]) -> bytes:
    """A frame that was cut off is left out: no client can read it, and it could hold anything."""
    frames = []
    for headers, payload in _frames(body):
        text = payload.decode(errors="replace")
        changed = change(text)
        frames.append(_frame(headers, payload if changed == text else changed.encode(errors="backslashreplace")))
    return b"".join(frames)


EVENT_STREAM = Framing(
    content_type="application/vnd.amazon.eventstream", is_stream=_is_stream, read=_read, write=_write, rewrite=_rewrite
)
