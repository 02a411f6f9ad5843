"""LiteLLM's logs: its StandardLoggingPayload, the proxy's spend logs, and the `kwargs` that a callback gets."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.sources.logged.printed_objects import with_restored_history
from harness.sources.logged.replies import drop_logged_reply, failure, read_logged_reply
from harness.sources.logged.values import decoded, first_of, object_in, seconds
from harness.sources.protocol import Piece, Row, Source, each_row
from harness.trace.messages import Exchange, Reply, Request
from harness.wire import history_keys, read_transcript
from harness.wire.fields import as_object, as_text, first_object

_OWN_KEYS = frozenset({"startTime", "model_parameters", "litellm_call_id", "litellm_params", "proxy_server_request"})
_HOLDERS = ("standard_logging_object", "standard_logging_payload", "kwargs")
_MODEL_CALLS = ("completion", "responses", "anthropic_messages", "generate_content", "generate_content_stream")
_OTHER_WAYS_TO_CALL = ("text_completion", "pass_through_endpoint", "llm_passthrough_route")
_REPLY_KEYS = ("response", "response_obj", "completion_response", "complete_streaming_response", "original_response")

_WRAPPED_ID = "resp_bGl0ZWxsbT"  # "litellm:" in base64
_REDACTED = "redacted-by-litellm"
_PLACEHOLDER = "default-message-value"
_CUT = "litellm_truncated"


def _recognises(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    if "data" in value:  # a page of the proxy's API
        value = first_object(value["data"]) or value
    if "call_type" in value:
        return not _OWN_KEYS.isdisjoint(value) or "response_cost" in value
    for key in _HOLDERS:
        if key in value and "call_type" in as_object(value[key]):
            return True
    return "litellm_params" in value and "messages" in value


def _read(rows: Iterator[Row]) -> Iterator[Piece | UsageError]:
    return each_row((record for row in rows for record in _records_in(row)), _pieces_in)


def _records_in(row: Row) -> Iterator[Row]:
    if isinstance(page := as_object(row.value).get("data"), list) and _recognises(row.value):
        yield from (row.element(index, record) for index, record in enumerate(page))
    else:
        yield row


def _pieces_in(row: Row) -> Iterator[Piece]:
    if not _recognises(row.value):
        raise UsageError("not a record of LiteLLM's, as the rows before it are")
    record = _record_in(row.value)
    if not _is_model_call(record):
        return
    has_failed = record.get("status") == "failure" or bool(record.get("exception"))
    body = _body(record)
    if not first_of(body, history_keys()):
        if has_failed and record.get("call_type") == "":
            return  # the proxy refused it before it knew what it was, as for a wrong key
        raise UsageError("LiteLLM logged no messages; for spend logs, set store_prompts_in_spend_logs: true")
    request = read_transcript(with_restored_history(body))
    reply = _failure(record) if has_failed else _reply(record, request)
    _refuse_what_was_left_out(Exchange(request, reply))
    drop_logged_reply(request, reply)
    if request.previous_reply:
        request.previous_reply = _providers_id(request.previous_reply)
    if reply:
        reply.id = _providers_id(reply.id)
    if not has_failed:
        request.raw = None  # LiteLLM rewrites it for the provider, so its shape proves nothing
    yield Piece(
        row,
        Exchange(request, reply),
        time=seconds(first_of(record, ("startTime", "start_time"))),
        end_time=seconds(first_of(record, ("endTime", "end_time"))),
        id=as_text(first_of(record, ("id", "request_id", "litellm_call_id"))),
        trace=as_text(_session(record)),  # not `session`: LiteLLM makes one up for each request that names none
        user=as_text(record.get("end_user")),
    )


def _record_in(row: JsonObject) -> JsonObject:
    """A callback's payload has most of what is needed, and its `kwargs` have the rest."""
    record = row | as_object(row.get("kwargs"))
    payload = as_object(first_of(record, _HOLDERS[:2]))
    return record | {key: value for key, value in payload.items() if value}


def _is_model_call(record: JsonObject) -> bool:
    """An asynchronous call has an "a" before its name. A request that was passed through may be for anything."""
    name = as_text(record.get("call_type"))
    if not name or name in _MODEL_CALLS or name.removeprefix("a") in _MODEL_CALLS:
        return True
    is_other_way = name.removeprefix("a") in _OTHER_WAYS_TO_CALL
    return is_other_way and "choices" in object_in(first_of(record, _REPLY_KEYS))


def _body(record: JsonObject) -> JsonObject:
    """Spend logs keep the request as the client sent it. The others keep the messages apart from the parameters."""
    sent = object_in(record.get("proxy_server_request"))
    sent = as_object(sent.get("body")) or sent
    if first_of(sent, history_keys()):
        return sent
    body = object_in(record.get("optional_params")) | object_in(record.get("model_parameters"))
    body |= {key: record[key] for key in ("model", "tools", "previous_response_id") if record.get(key)}
    if record.get("contents"):
        return body | {"contents": record["contents"]}
    history = decoded(record.get("messages")) or record.get("input") or sent.get("prompt")
    if isinstance(history, str):
        if history.startswith("[{'"):
            raise UsageError("LiteLLM logged the messages as cut-off text, as it does for loggers with a size limit")
        history = [{"role": "user", "content": history}]
    if isinstance(history, list) and len(history) == 1:  # a passed-through request is the text of one message
        inner = object_in(as_object(history[0]).get("content")) if "pass" in as_text(record.get("call_type")) else {}
        if first_of(inner, history_keys()):
            return inner
    body = {key: value for key, value in body.items() if key not in history_keys()}
    return body | {"input" if as_text(record.get("call_type")).endswith("responses") else "messages": history}


def _reply(record: JsonObject, request: Request) -> Reply | None:
    """A callback that saves its arguments with `default=str` leaves only the repr of a reply, under some keys."""
    logged = [record[key] for key in _REPLY_KEYS if decoded(record.get(key))]
    readable = [each for each in map(decoded, logged) if isinstance(each, dict | list)]
    if readable:
        return read_logged_reply(readable[0], request.format)
    if logged and logged[0] != _REDACTED and record.get("log_event_type") != "pre_api_call":
        raise UsageError("the response was logged as a Python object's text; log its model_dump() instead")
    return None


def _providers_id(reply_id: str) -> str:
    """LiteLLM wraps a response's id in one of its own, and logs sometimes the one and sometimes the other."""
    if reply_id.startswith(_WRAPPED_ID):
        with suppress(ValueError):
            return b64decode(reply_id.removeprefix("resp_")).decode().rpartition("response_id:")[2]
    return reply_id


def _failure(record: JsonObject) -> Reply:
    details = as_object(record.get("error_information") or object_in(record.get("metadata")).get("error_information"))
    cause = first_of(record, ("error_str", "exception")) or details.get("error_message")
    return failure(cause, details.get("error_code"))


def _refuse_what_was_left_out(exchange: Exchange) -> None:
    messages = [*exchange.request.messages]
    if any(message.text == _REDACTED for message in messages):
        raise UsageError("LiteLLM redacted the messages; set turn_off_message_logging to false")
    if any(message.text == _PLACEHOLDER for message in messages):
        raise UsageError("LiteLLM logged a placeholder for this request's messages")
    if exchange.reply and exchange.reply.message:
        messages.append(exchange.reply.message)
    if any(_CUT in call.raw_arguments for message in messages for call in message.calls):
        raise UsageError("LiteLLM cut a call's arguments short; raise MAX_STRING_LENGTH_PROMPT_IN_DB")


def _session(record: JsonObject) -> Json:
    named = first_of(record, ("session_id", "litellm_session_id"))
    return (
        named
        or object_in(record.get("metadata")).get("session_id")
        or first_of(record, ("trace_id", "litellm_trace_id"))
    )


LITELLM = Source(recognises=_recognises, read=_read)
