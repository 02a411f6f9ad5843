"""Read a model's reply, or a failure, in any of the forms that loggers keep."""

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import clip, show
from harness.sources.logged.values import decoded, first_of, object_in
from harness.trace.messages import Message, Reply, Request
from harness.wire import HttpResponse, is_message, read_transcript
from harness.wire.errors import read_error
from harness.wire.fields import as_object, as_objects, as_text, first_object
from harness.wire.formats import all_formats, format_named
from harness.wire.protocol import WireFormat

UNKNOWN_STATUS = 0
"""Of a request that failed, where the log does not say how, or no answer came."""


_WRAPPER_KEYS = ("body", "json", "data", "response", "output", "result")
_STATUS_KEYS = ("status_code", "statusCode", "status")
_SUBSTANCE = ("content", "tool_calls", "function_call", "refusal")


class NotAReply(UsageError):
    """As opposed to a reply with a part that cannot be read."""


def failure(cause: Json, status: Json = None) -> Reply:
    """`cause` is an error object or text, of which a traceback is left out."""
    text = as_text(as_object(cause).get("message") or cause or "").partition("Traceback (most recent")[0].strip()
    code = as_text(status)
    is_http_error = len(code) == 3 and code.isdecimal() and int(code) >= 400
    return Reply(int(code) if is_http_error else UNKNOWN_STATUS, error=clip(text, 500) or "the request failed")


def read_logged_reply(logged: Json, format: str) -> Reply:
    """From a provider's whole reply, its stream, its error, the model's message or its text, perhaps in a wrapper.

    A gateway may log a reply in another format than its request's, so `format` is only the first guess.
    """
    reply = _reply_in(logged, format_named(format))
    if reply is None:
        raise NotAReply(f"not a model's reply: {show(logged, 60)}")
    return reply


def drop_logged_reply(request: Request, reply: Reply | None) -> None:
    """An agent may add the reply to its list of messages before the logger has saved that list."""
    if reply and reply.message and request.messages and request.messages[-1].role == "assistant":
        last, said = request.messages[-1], reply.message
        if last.text == said.text and [call.id for call in last.calls] == [call.id for call in said.calls]:
            request.messages.pop()


def _reply_in(logged: Json, guess: WireFormat, depth: int = 0) -> Reply | None:
    value = decoded(logged)
    if isinstance(value, str):
        response = HttpResponse(200, {}, value.encode(errors="backslashreplace"))
        events = list(guess.framing.read(response.body)) if guess.framing.is_stream(response) else []
        return _from_events(events, guess) or Reply(message=Message("assistant", value))
    if isinstance(value, list):
        return _from_messages(value) if any(map(is_message, value)) else _from_events(as_objects(value), guess)
    if not isinstance(value, dict) or depth > len(_WRAPPER_KEYS):
        return None
    inner = first_of(value, _WRAPPER_KEYS)
    status = first_of(value, _STATUS_KEYS)
    if isinstance(status, int) and status >= 400:
        return failure(read_error(status, object_in(inner) or value) or inner or f"HTTP {status}", status)
    if reply := _from_document(value, guess):
        return reply
    if value.get("error"):
        return failure(value["error"])
    if isinstance(text := first_object(value.get("choices")).get("text"), str):  # of the legacy Completions API
        return Reply(message=Message("assistant", text), id=as_text(value.get("id")))
    return _reply_in(inner, guess, depth + 1) if inner else None


def _from_document(document: JsonObject, guess: WireFormat) -> Reply | None:
    """Some loggers keep only the message, or rewrite a reply as one."""
    if document.get("role") in ("assistant", "model") and document.get("type") != "message":
        return _from_messages([document], as_text(document.get("id")))
    if document.get("tool_calls") or isinstance(document.get("content"), str):
        return _from_messages([document | {"role": "assistant"}], as_text(document.get("id")))
    if isinstance(message := document.get("message"), dict) and "done" not in document:
        return _from_document(message, guess)
    for format in (guess, *all_formats()):
        reply = format.read_reply(document)
        if reply.message:
            reply.raw, reply.error = document, format.read_error(200, document) or None
            return reply
    return None


def _from_events(events: list[JsonObject], guess: WireFormat) -> Reply | None:
    for format in (guess, *all_formats()) if events else ():
        document = format.assemble(events)
        reply = format.read_reply(document)
        if reply.message and (reply.message.text or reply.message.calls or reply.finish_reason):
            reply.raw, reply.error = document, format.read_error(200, document) or None
            return reply
    return next((failure(event["error"]) for event in events if event.get("error")), None)


def _from_messages(entries: list[Json], reply_id: str = "") -> Reply:
    """Of a whole history, the reply is the last of the model's messages."""
    if not any(entry.get("role") != "assistant" or first_of(entry, _SUBSTANCE) for entry in as_objects(entries)):
        return Reply(message=Message("assistant"), id=reply_id)
    said = [message for message in read_transcript(entries).messages if message.role == "assistant"]
    if not said:
        raise NotAReply(f"not a model's reply: {show(entries, 60)}")
    return Reply(message=said[-1], id=reply_id)
