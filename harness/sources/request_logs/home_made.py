"""Home-made logs in which each row holds one request to a model and its response."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.sources.logged.printed_objects import with_restored_history
from harness.sources.logged.replies import NotAReply, drop_logged_reply, failure, read_logged_reply
from harness.sources.logged.values import SESSION_KEYS, decoded, first_of, object_in, seconds
from harness.sources.message_logs.beside_history import refuse_calls_beside
from harness.sources.protocol import Piece, Row, Source, Transcript, each_row
from harness.trace.messages import Exchange, Reply, Request, whole_message
from harness.wire import history_keys, read_transcript
from harness.wire.fields import as_text, first_object

_REQUEST_KEYS = ("request", "request_body", "requestBody", "body")
_REPLY_KEYS = ("response", "response_body", "responseBody", "reply", "completion")
_VAGUE_REQUEST_KEYS = ("req", "input", "inputs", "kwargs", "payload")
_VAGUE_REPLY_KEYS = ("res", "resp", "output", "outputs")
"""Data sets use these too, so they count only where they hold a request's body or a provider's whole reply."""
_SIGNS_OF_A_REPLY = frozenset({"choices", "candidates", "stop_reason", "stopReason", "usage"})
_ANY_REPLY_KEY = frozenset({*_REPLY_KEYS, *_VAGUE_REPLY_KEYS, "error"})
_TIME_KEYS = ("timestamp", "time", "ts", "start_time", "created_at")


def _recognises(value: Json) -> bool:
    """Messages that stand beside mere text, or that end with the model's answer, are a message log's."""
    if not isinstance(value, dict) or _ANY_REPLY_KEY.isdisjoint(value):
        return False
    if "error" not in value and value.keys().isdisjoint(_REPLY_KEYS) and not _logged_reply(value)[1]:
        return False
    body = _body_in(value)
    history = first_of(body, history_keys())
    if not history or body is not value:
        return bool(history)
    reply = _logged_reply(value)[1]
    has_failed = bool(value.get("error")) and "model" in value
    return isinstance(history, list) and (isinstance(reply, dict) or has_failed) and not _ends_with(history, reply)


def _ends_with(history: list[Json], reply: Json) -> bool:
    """A history that ends with some other call is that of an agent which has lost the result."""
    last = object_in(history[-1])
    call_id = as_text(first_object(last.get("tool_calls")).get("id"))
    return last.get("role") in ("assistant", "model") and (not call_id or call_id in as_text(reply))


def _body_in(row: JsonObject) -> JsonObject:
    request = object_in(first_of(row, _REQUEST_KEYS))
    if not request and "messages" not in row:
        bodies = (object_in(row.get(key)) for key in _VAGUE_REQUEST_KEYS)
        request = next((body for body in bodies if first_of(body, history_keys())), {})
    return object_in(first_of(request, ("body", "json"))) or request or row


def _logged_reply(row: JsonObject) -> tuple[str, Json]:
    keys = [key for key in _REPLY_KEYS if row.get(key)]
    keys = keys or [key for key in _VAGUE_REPLY_KEYS if not _SIGNS_OF_A_REPLY.isdisjoint(object_in(row.get(key)))]
    return (keys[0], decoded(row[keys[0]])) if keys else ("", None)


def _pieces_in(row: Row) -> Iterator[Piece]:
    value = row.value
    if not _recognises(value):
        raise UsageError("not a request with its response, as the rows before it are")
    body = with_restored_history(_body_in(value))
    request = read_transcript({"tools": value["tools"], **body} if "tools" in value else body)
    reply = _reply(value, request)
    drop_logged_reply(request, reply)
    said = [reply.message] if reply and reply.message else []
    refuse_calls_beside(value, [*request.messages, *said])
    yield Piece(
        row,
        Exchange(request, reply),
        time=seconds(first_of(value, _TIME_KEYS)),
        id=as_text(first_of(value, ("request_id", "id"))),
        trace=as_text(value.get("trace_id")),
        session=as_text(first_of(value, SESSION_KEYS)),
        user=as_text(value.get("user_id")),
    )


def _reply(row: JsonObject, request: Request) -> Reply | None:
    key, logged = _logged_reply(row)
    status = first_of(row, ("status_code", "status"))
    if (isinstance(status, int) and status >= 400) or (row.get("error") and not logged):
        return failure(row.get("error") or object_in(logged).get("error") or logged, status)
    if not logged:
        return None
    try:
        reply = read_logged_reply(logged, request.format)
    except NotAReply:
        return None  # such as a status or a score
    except UsageError as error:
        raise UsageError(f"{key}: {error}") from None
    if reply.message:
        reply.message.path = key
    return reply


def _as_message_log(transcript: Transcript) -> Transcript:
    """A row that joins no other is shown as in a message log, with the reply as its last message."""
    first, *others = transcript.exchanges
    if others or not (said := whole_message(first)):
        return transcript
    request = replace(first.request, messages=[*first.request.messages, said])
    return transcript._replace(exchanges=[Exchange(request)])


REQUEST_LOGS = Source(recognises=_recognises, read=partial(each_row, read=_pieces_in), finish=_as_message_log)
