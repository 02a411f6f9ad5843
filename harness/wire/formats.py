"""Read and write any format. A stream is read by assembling the document that it spells out, and written from one."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import clip
from harness.trace.messages import Message, Reply, Request
from harness.wire.anthropic import read as anthropic_read
from harness.wire.anthropic import stream as anthropic_stream
from harness.wire.anthropic import write as anthropic_write
from harness.wire.chat import read as chat_read
from harness.wire.chat import stream as chat_stream
from harness.wire.chat import write as chat_write
from harness.wire.fields import as_object, as_objects, error_text, json_text
from harness.wire.http import HttpResponse
from harness.wire.quirks import quirk_applies
from harness.wire.responses import read as responses_read
from harness.wire.responses import stream as responses_stream
from harness.wire.responses import write as responses_write
from harness.wire.sse import read_events, write_events

UNREADABLE = "not a model's reply"
"""How a Reply's error begins where the body could not be read at all, as opposed to a provider's own error."""


class _Format(NamedTuple):
    read_request: Callable[[JsonObject], Request]
    read_reply: Callable[[JsonObject], Reply]
    assemble: Callable[[Iterable[JsonObject]], JsonObject]
    write_document: Callable[[Request, Message, str, Collection[str]], JsonObject]
    write_stream: Callable[[Request, JsonObject, Collection[str]], Iterator[JsonObject]]
    is_fragment: Callable[[JsonObject], bool]
    """Whether an event of ours carries a piece of text or of arguments."""


_FORMATS = {
    name: _Format(read.request, read.reply, stream.assemble, write.document, write.events, write.is_fragment)
    for name, read, stream, write in [
        ("chat", chat_read, chat_stream, chat_write),
        ("responses", responses_read, responses_stream, responses_write),
        ("anthropic", anthropic_read, anthropic_stream, anthropic_write),
    ]
}
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 404: "not_found_error", 429: "rate_limit_error"}


def read_request(format: str, body: Json) -> Request:
    return _FORMATS[format].read_request(as_object(body))


def read_reply(format: str, response: HttpResponse) -> Reply:
    """From JSON or a stream. Whatever is wrong with it is told in the Reply's `error`."""
    text = response.body.decode("utf-8-sig", errors="replace").lstrip()
    is_json = text.startswith(("{", "["))
    document = _parsed(text) if is_json else {}
    if response.status >= 400:
        cause = error_text(document.get("error") or document.get("message")) or clip(text.strip())
        return Reply(response.status, error=cause or f"HTTP {response.status}", raw=document or text)
    if not is_json and (events := list(read_events(text))):
        document = _FORMATS[format].assemble(events)
    reply = _FORMATS[format].read_reply(document)
    reply.status, reply.raw = response.status, document or text
    if document.get("error"):
        reply.error = error_text(document["error"])
    elif reply.message is None:
        reply.error = f"{UNREADABLE}: {clip(text.strip(), 80) or 'the body is empty'}"
    return reply


def write_reply(request: Request, message: Message, *, reply_id: str, quirks: Collection[str] = ()) -> HttpResponse:
    """The message's text and calls, streamed if the request asks for that. Quirks that do not apply are left out."""
    format = _FORMATS[request.format]
    quirks = [name for name in quirks if quirk_applies(name, request)]
    document = format.write_document(request, message, reply_id, quirks)
    if not request.stream:
        return _response(200, "application/json", json_text(document))
    events = list(format.write_stream(request, document, quirks))
    if "dropped-stream" in quirks:
        del events[max((n for n, event in enumerate(events) if format.is_fragment(event)), default=1) :]
    return _response(200, "text/event-stream; charset=utf-8", write_events(events))


def write_error(format: str, status: int, message: str) -> HttpResponse:
    """An error that the SDKs retry without sleeping where a real one is transient, and otherwise not at all."""
    kind = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
    document: JsonObject = {"error": {"message": message, "type": kind, "param": None, "code": None}}
    if format == "anthropic":
        document = {"type": "error", "error": {"type": kind, "message": message}}
    response = _response(status, "application/json", json_text(document))
    is_transient = status in (408, 409, 429) or status >= 500
    response.headers.update({"retry-after-ms": "1"} if is_transient else {"x-should-retry": "false"})
    return response


def _parsed(text: str) -> JsonObject:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return next(iter(as_objects(value)), as_object(value))  # Gemini wraps its errors in a list


def _response(status: int, content_type: str, text: str) -> HttpResponse:
    return HttpResponse(status, {"content-type": content_type}, text.encode(errors="backslashreplace"))
