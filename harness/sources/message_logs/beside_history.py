"""What a row holds beside its messages: the model's reply, which is read, or a list of calls, which cannot be."""

import re

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject, value_at
from harness.sources.logged.values import decoded
from harness.trace.messages import Message, Request
from harness.wire import is_message, names_calls_or_results, read_transcript

_REPLY_KEYS = frozenset(
    {"response", "response_body", "res", "resp", "reply", "completion", "choices", "output", "outputs", "candidates"}
)
_PATHS_TO_A_MESSAGE = (
    ("choices", 0, "message"),
    ("candidates", 0, "content"),
    ("output",),
    ("message",),
    ("body",),
    ("outputBodyJson",),
)


def read_beside_history(row: JsonObject, request: Request, history_path: str) -> None:
    """Add the reply to the request's messages. Raises a UsageError, without a place, for what cannot be read."""
    add_reply_in(row, request, history_path)
    refuse_calls_beside(row, request.messages)


def add_reply_in(holder: JsonObject, request: Request, history_path: str) -> None:
    for key in holder:
        last_word = str(key).rpartition(".")[2]
        if last_word in _REPLY_KEYS and not re.match(rf"{re.escape(key)}($|[.\[])", history_path):
            _add_reply(key, holder[key], request)


def refuse_calls_beside(row: JsonObject, messages: list[Message]) -> None:
    for key in filter(names_calls_or_results, row):
        holds_objects = isinstance(row[key], list) and any(isinstance(item, dict | list) for item in row[key])
        if holds_objects and not _hold_the_calls(messages):
            raise UsageError(f"calls or results under the key {key!r} are not read; they belong in the messages")


def _add_reply(key: str, logged: Json, request: Request) -> None:
    entries = _reply_entries({key: logged} if key in ("choices", "candidates") else logged)
    is_in_history = bool(request.messages) and request.messages[-1].role == "assistant"
    if is_in_history or not entries:
        return
    try:
        messages = read_transcript(entries).messages
    except UsageError as error:
        raise UsageError(f"{key}: {error}") from None
    for message in messages:
        if message.role == "assistant":
            message.path = key
            request.messages.append(message)


def _reply_entries(logged: Json) -> list[Json]:
    """From a provider's whole reply, the model's message, or its text. An error or a status holds no entry."""
    if isinstance(logged, str):
        if not isinstance(inner := decoded(logged), str) and (entries := _reply_entries(inner)):
            return entries
        return [{"role": "assistant", "content": logged}] if logged else []
    if isinstance(logged, list):
        is_whole_history = any(value_at(entry, ["role"]) == "user" for entry in logged)
        return logged if any(map(is_message, logged)) and not is_whole_history else []
    if not isinstance(logged, dict):
        return []
    if logged.get("role") == "assistant":
        return [logged] if logged.get("content") or logged.get("tool_calls") else []
    if logged.get("role") == "model":
        return [logged] if logged.get("parts") else []
    inner = (value_at(logged, path) for path in _PATHS_TO_A_MESSAGE)
    return next((_reply_entries(each) for each in inner if isinstance(each, dict | list)), [])


def _hold_the_calls(messages: list[Message]) -> bool:
    """Whether the messages hold the calls themselves, so that a list beside them is only a summary."""
    calls = sum(len(message.calls) for message in messages)
    results = sum(message.result is not None for message in messages)
    has_gone_on = bool(messages) and not messages[-1].calls
    return calls > 0 and (results > 0 or not has_gone_on)
