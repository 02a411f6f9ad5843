"""Read requests, and read and write replies, in the format of a given name."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from operator import eq
from urllib.parse import urlsplit

from harness.base.jsonvalues import Json, JsonObject, parse_leniently
from harness.base.text import clip
from harness.trace.messages import Message, Reply, Request, ToolSpec
from harness.trace.steps import Step
from harness.trace.usage import NO_TOKENS, TokenUsage
from harness.wire.fields import as_object, first_object, reply_bytes
from harness.wire.flaws import Flaw
from harness.wire.formats import all_formats, format_named
from harness.wire.http import HttpRequest, HttpResponse, body_text
from harness.wire.protocol import Framing, ResultFilter
from harness.wire.quirks import quirk_applies

UNREADABLE = "not a model's reply"
"""How a Reply's error begins where the body could not be read at all, as opposed to a provider's own error."""

_CONTINUATION_BYTE = re.compile(rb"[\x80-\xbf]")  # in UTF-8, any byte of a character but its first


def read_request(format: str, body: Json, url: str = "") -> Request:
    request = format_named(format).read_request(as_object(body), url)
    with suppress(ValueError):
        request.host = urlsplit(url).hostname or ""
    return request


def find_flaws(request: Request, was_sent: bool, checked: Request | None = None) -> Iterable[Flaw]:
    """What a provider would refuse in the request's shape, less the history that it shares with `checked`."""
    if not isinstance(request.raw, dict):
        return ()
    format = format_named(request.format)
    start = _shared_entries(format.in_logs.history_key, request, checked) if checked else 0
    return format.find_flaws(request, was_sent, start)


def _shared_entries(key: str, request: Request, earlier: Request) -> int:
    """How many open both histories, but for the last of them: what is allowed there depends on what follows."""
    entries, earlier_entries = request.raw.get(key), as_object(earlier.raw).get(key)
    if not (isinstance(entries, list) and isinstance(earlier_entries, list)):
        return 0
    shared = sum(takewhile(bool, map(eq, entries, earlier_entries)))
    return max(shared - 1, 0)


def result_flaws(format: str, step: Step) -> Iterable[Flaw]:
    """What a provider would refuse in the step's result, given its call."""
    return format_named(format).result_flaws(step)


def definition_flaws(tool: ToolSpec) -> list[tuple[str, Flaw]]:
    """Each with the title of the format in whose layout the tool is written."""
    return [(format.title, flaw) for format in all_formats() for flaw in format.definition_flaws(tool.raw)]


def tool_definitions(request: Request) -> Json:
    """The request's own list of tools, as it was written."""
    return format_named(request.format).tool_definitions(as_object(request.raw))


def title_of(format: str) -> str:
    return format_named(format).title


def replay_key(format: str, body: Json, result_filter: ResultFilter, url: str = "") -> JsonObject:
    """The request as replay compares it: without what differs between two runs of the same agent."""
    return format_named(format).replay_key(with_whole_texts(format, body), url, result_filter)


def with_whole_texts(format: str, body: Json) -> JsonObject:
    return format_named(format).with_whole_texts(as_object(body))


def most_calls(request: Request) -> int | None:
    """How many calls the request allows in one reply: 0, 1, or None for any number."""
    return format_named(request.format).most_calls(request)


def carries_any_arguments(request: Request) -> bool:
    """Whether a reply can hold arguments that are not a JSON object."""
    return format_named(request.format).carries_any_arguments(request)


def pairs_by_name(format: str) -> bool:
    """Whether its calls and results may go without ids. Its reader says so on every request."""
    return read_request(format, {})._pairs_by_name


def always_has_ids(format: str) -> bool:
    return format_named(format).always_has_ids


def stream_framing(format: str, response: HttpResponse) -> Framing | None:
    """None where the response is not a stream."""
    wire = format_named(format)
    return next((framing for framing in (wire.framing, *wire.other_framings) if framing.is_stream(response)), None)


def read_reply(format: str, response: HttpResponse) -> Reply:
    """From a document or a stream. Whatever is wrong with it is told in the Reply's `error`."""
    wire, status = format_named(format), response.status
    text = body_text(response.body)
    if status >= 400:
        document = _document_in(text)
        cause = wire.read_error(status, document) or clip(text.strip()) or f"HTTP {status}"
        return Reply(status, error=cause, raw=document or text)
    framing = stream_framing(format, response)
    events = list(framing.read(response.body)) if framing else []
    document = wire.assemble(events) if events else _document_in(text)
    reply = wire.read_reply(document)
    reply.status, reply.raw = status, document or text
    if cause := wire.read_error(status, document):
        reply.error = cause
    elif reply.message is None:
        reply.error = f"{UNREADABLE}: {clip(text.strip(), 80) or 'the body is empty'}"
    return reply


def write_reply(
    request: Request,
    message: Message,
    *,
    reply_id: str,
    quirks: Collection[str] = (),
    usage: TokenUsage = NO_TOKENS,
    server: "ServerState | None" = None,
) -> HttpResponse:
    """The message's text and calls, streamed if the request asks for that. Quirks that do not apply are left out."""
    quirks = [name for name in quirks if quirk_applies(name, request)]
    wire = format_named(request.format)
    document = wire.write_document(request, message, reply_id, quirks) | wire.write_usage(usage)
    response = _response_with(server.keep(request, document) if server else document, request, quirks)
    if "split-character" not in quirks:
        return response
    return replace(response, cuts=tuple(found.start() for found in _CONTINUATION_BYTE.finditer(response.body)))


def _response_with(document: JsonObject, request: Request, quirks: Collection[str]) -> HttpResponse:
    wire = format_named(request.format)
    if not request.stream:
        return HttpResponse(200, {"content-type": "application/json"}, reply_bytes(document))
    events = list(wire.write_events(request, document, quirks))
    if "dropped-stream" in quirks:
        fragments = [index for index, event in enumerate(events) if wire.is_fragment(event)]
        events = events[: fragments[-1]] if fragments else events[:1]
    framing = next((each for each in wire.other_framings if each.content_type == request._framing), wire.framing)
    return HttpResponse(200, {"content-type": framing.content_type}, framing.write(events))


def write_error(format: str, status: int, message: str) -> HttpResponse:
    """An error that the SDKs retry without sleeping where a real one is transient, and otherwise not at all."""
    return format_named(format).write_error(status, message)


def without_retry_delay(format: str, response: HttpResponse) -> HttpResponse:
    """A recorded error, changed so that the SDK does not really sleep before it retries."""
    headers = {name: value for name, value in response.headers.items() if name != "retry-after"}
    return replace(response, headers={**headers, **format_named(format).provider.retry_at_once_headers})


class ServerState:
    """Stands in for what providers store between requests, such as conversations, in one scripted test."""

    def __init__(self) -> None:
        self._handlers = [format.new_server_state() for format in all_formats() if format.new_server_state]
        self._stores = {format.name: format.new_reply_store() for format in all_formats() if format.new_reply_store}
        self._handlers += [store.reply_to for store in self._stores.values()]

    def keep(self, request: Request, document: JsonObject) -> JsonObject:
        """Takes a scripted reply, and returns what the request itself gets."""
        store = self._stores.get(request.format)
        return store.keep(request, document) if store else document

    def reply_to(self, request: HttpRequest, body: Json) -> HttpResponse | None:
        """None for a request about anything else."""
        for handler in self._handlers:
            if response := handler(request, body):
                return response
        return None


def _document_in(text: str) -> JsonObject:
    value = parse_leniently(text)
    return first_object(value) or as_object(value)  # some servers wrap an error in a list
