"""Parse and read the requests of one agent, each of which repeats the tools and the history of the one before."""

from dataclasses import replace
from operator import is_
from typing import NamedTuple

import msgspec

from harness.base.jsonvalues import MISSING, Json, JsonObject, parse_leniently, parse_quickly
from harness.trace.messages import Request
from harness.wire.exchanges import read_request
from harness.wire.formats import format_named

_texts_of_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class _Field(NamedTuple):
    text: bytes
    value: Json
    private_copy: Json
    """It shows whether `value` has been changed, which a test can do through a request's `raw`."""


class BodyParser:
    """What a body repeats byte for byte is the same object again, so it is parsed, kept and compared only once."""

    def __init__(self) -> None:
        self._last: dict[str, _Field] = {}

    def parse(self, body: bytes) -> Json:
        """As `parse_leniently` does."""
        try:
            texts = _texts_of_fields(body)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return parse_leniently(body)
        fields = {name: _field(bytes(text), self._last.get(name)) for name, text in texts.items()}
        if any(field.value is MISSING for field in fields.values()):
            return parse_leniently(body)
        self._last = fields
        return {name: field.value for name, field in fields.items()}


def _field(text: bytes, before: _Field | None) -> _Field:
    if before and before.value == before.private_copy:
        if text == before.text:
            return before
        if isinstance(before.value, list) and text.startswith(before.text[:-1] + b","):
            added = _field(b"[" + text[len(before.text) :], None)
            if added.value is not MISSING:
                return _Field(text, before.value + added.value, before.private_copy + added.private_copy)
    return _Field(text, parse_quickly(text), parse_quickly(text))


class RequestReader:
    """For the bodies of one BodyParser. A request that only adds to the last one shares its messages and tools."""

    def __init__(self) -> None:
        self._last: Request | None = None
        self._url = ""

    def read(self, format: str, body: Json, url: str) -> Request:
        """As `read_request` does."""
        last = self._last
        request = _continued(last, body, url) if last and (last.format, self._url) == (format, url) else None
        if request is None:
            request = read_request(format, body, url)
            if not format_named(format).reads_in_parts(request):
                self._last = None
                return request
        self._last, self._url = request, url
        tools = None if request.tools is None else dict(request.tools)
        return replace(request, messages=list(request.messages), tools=tools, raw=dict(request.raw))  # a test may edit


def _continued(last: Request, body: Json, url: str) -> Request | None:
    """None unless the body is that of `last` with more turns."""
    format = format_named(last.format)
    key = format.in_logs.history_key
    may_end_in_mid_turn = not last.messages or last.messages[-1].role == "assistant"
    if may_end_in_mid_turn or last.previous_reply or last.conversation or not _only_adds(body, last.raw, key):
        return None
    start = len(last.raw[key])
    skipped = [None] * start  # a reader passes over these, and gives the other entries their true paths
    added = format.read_request({key: skipped + body[key][start:]}, url)
    return replace(last, messages=last.messages + added.messages, raw=body) if format.reads_in_parts(added) else None


def _only_adds(body: JsonObject, before: JsonObject, key: str) -> bool:
    if body.keys() != before.keys() or any(body[name] is not before[name] for name in body if name != key):
        return False
    history, earlier = body.get(key), before.get(key)
    if not (isinstance(history, list) and isinstance(earlier, list)):
        return False
    return len(history) > len(earlier) and all(map(is_, history, earlier))
