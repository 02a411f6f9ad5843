"""Logs in which each row is one transcript: a list of messages or a request body, bare or under some key."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.sources.logged.printed_objects import with_restored_history
from harness.sources.logged.values import decoded, is_json_text
from harness.sources.message_logs import sharegpt, swe_agent
from harness.sources.message_logs.beside_history import add_reply_in, read_beside_history
from harness.sources.message_logs.keys import FoundValue, find, keys_of, places_in, value_or_none
from harness.sources.protocol import Row, Source, Transcript
from harness.trace.messages import Exchange, Request
from harness.wire import history_keys, is_message, is_request, read_transcript
from harness.wire.fields import as_object, as_objects

_WRAPPER_KEYS = ("messages", "traj", "request", "body")
_DATA_SET_KEYS = ("conversations", "conversation")
_GATHER = "gather a conversation's messages in one list"


class _NoMessages(UsageError):
    """None are where they were looked for, so another key may help."""


def message_logs_at(key: str) -> Source:
    """For `--key`: every row holds its messages or its request at this path."""
    return Source(recognises=lambda value: value_or_none(value, key) is not None, read=partial(_read, key=key))


def _recognises(value: Json) -> bool:
    if not isinstance(value, dict):
        return isinstance(value, list)
    for key in _usual_keys():
        if key in value and (isinstance(value[key], list | dict) or is_json_text(value[key])):
            return True
    return is_request(value) or bool(_found_by_shape(value))


def _read(rows: Iterator[Row], key: str | None = None) -> Iterator[Transcript | UsageError]:
    for row in rows:
        attempts = _attempts_in(row.value) if key is None else [(row.value, "")]
        for value, prefix in attempts:
            try:
                request = _request_with_reply(value, key)
            except UsageError as error:
                advice = _advice(row.value, key) if isinstance(error, _NoMessages) or key else ""
                yield UsageError(f"{row.place}: {prefix}{error}{advice}")
            else:
                if prefix:
                    for message in request.messages:
                        message.path = prefix + message.path
                yield Transcript.starting_at(row, [Exchange(request)])


def _request_with_reply(row: Json, key: str | None) -> Request:
    if key:
        request = request_in(*_at_key(row, key))
        _add_reply_near(find(row, key), request)
    else:
        try:
            request = request_in(*_unwrapped(row))
        except _NoMessages as no_messages:
            return _request_at_only_key(row, no_messages)
    if isinstance(row, dict):
        read_beside_history(row, request, key or "")
    return request


def _request_at_only_key(row: Json, no_messages: _NoMessages) -> Request:
    key = _only_key_with_messages(row)
    if key is None:
        raise no_messages
    try:
        return _request_with_reply(row, key)
    except UsageError as error:
        raise UsageError(f"{no_messages}, and the list under {key!r} is not one either: {error}") from error


def _only_key_with_messages(row: Json) -> str | None:
    """A top-level key, such as `history`, unless the row holds other messages too."""
    places = [found for found in places_in(row) if _holds_messages(found.value)]
    return places[0].path if len(places) == 1 and places[0].holder is row else None


def _attempts_in(row: Json) -> list[tuple[Json, str]]:
    """The row itself, unless SWE-agent has tried its task several times. Each with the start of its places."""
    if isinstance(row, dict) and "attempts" in row and (attempts := swe_agent.attempts_in(row)):
        return [(attempt, f"attempts[{index}].") for index, attempt in enumerate(attempts)]
    return [(row, "")]


def request_in(body: Json, key: str) -> Request:
    """`key` is the log's own name for the list of messages."""
    body = {"messages": body} if isinstance(body, list) else body
    body = with_restored_history(body) if isinstance(body, dict) else body
    entries = body.get("messages") if isinstance(body, dict) else None
    if not isinstance(entries, list):
        return read_transcript(body)
    if sharegpt.is_sharegpt(entries):
        return sharegpt.read_sharegpt(body, entries, key)
    if swe_agent.is_trajectory(body, entries):
        return swe_agent.read_trajectory(body, entries, key)
    has_tools_as_text = isinstance(body.get("tools"), str)
    try:
        request = read_transcript(body | {"tools": decoded(body["tools"])} if has_tools_as_text else body)
    except UsageError:
        if swe_agent.names_calls_in_lists(entries):
            return swe_agent.read_trajectory(body, entries, key)
        if sharegpt.is_fine_tuning_data(entries):
            return sharegpt.read_sharegpt(body, entries, key)
        raise
    return sharegpt.read_sharegpt(body, entries, key) if sharegpt.has_results_in_tags(request) else request


def _usual_keys() -> Iterator[str]:
    yield from _WRAPPER_KEYS
    yield from history_keys()
    yield from _DATA_SET_KEYS


def _unwrapped(row: Json) -> tuple[Json, str]:
    """The request body or message list that a row holds under one of the usual keys, and the key of its messages."""
    if not isinstance(row, dict):
        return row, ""
    for key in _usual_keys():
        if key not in row:
            continue
        inner = decoded(row[key])
        if isinstance(inner, list):
            return row | {"messages" if key in _WRAPPER_KEYS or key in _DATA_SET_KEYS else key: inner}, key
        if isinstance(inner, dict) and inner.keys() & set(_usual_keys()):
            return _unwrapped(_with_tools(inner, row))
    if is_request(row):
        return row, ""
    if found := _found_by_shape(row):
        key, entries = found
        return row | {"messages": entries}, key
    if is_message(row) or sharegpt.is_sharegpt([row]):
        raise UsageError(f"not a transcript, but a single message; {_GATHER}")
    raise _NoMessages(f"not a transcript: no list of messages under a usual key ({keys_of(row)})")


def _found_by_shape(row: JsonObject) -> tuple[str, list[Json]] | None:
    """The key and the entries of a conversation whose shape shows what it is."""
    history = row.get("history")
    if isinstance(history, list) and (swe_agent.is_trajectory(row, history) or swe_agent.names_calls_in_lists(history)):
        return "history", history
    if isinstance(row.get("chat"), str) and (turns := sharegpt.turns_of_chat(row)):
        return "chat", turns
    lists = [(key, value) for key, value in row.items() if isinstance(value, list) and sharegpt.is_sharegpt(value)]
    return lists[0] if len(lists) == 1 else None


def _at_key(row: Json, key: str) -> tuple[Json, str]:
    found = find(row, key)
    if isinstance(found.value, list):
        return _with_tools(as_object(found.holder) | {"messages": found.value}, row), found.path
    return _unwrapped(_with_tools(found.value, row)) if isinstance(found.value, dict) else (found.value, "")


def _add_reply_near(found: FoundValue, request: Request) -> None:
    add_reply_in(as_object(found.value), request, "")
    add_reply_in(as_object(found.holder), request, str(found.key))


def _with_tools(body: JsonObject, row: Json) -> JsonObject:
    return {"tools": row["tools"], **body} if isinstance(row, dict) and "tools" in row else body


def _advice(row: Json, tried: str | None) -> str:
    if tried:
        with suppress(UsageError):
            if _holds_messages(find(row, tried).value):  # the key is right, and the fault is in the messages
                return ""
    key = _key_that_works(row)
    return f"; its messages are read with --key {shlex.quote(key)}" if key and key != tried else ""


def _key_that_works(row: Json) -> str:
    """That of the longest conversation in the row that can be read."""
    lengths = {}
    for found in places_in(row) if isinstance(row, dict | list) else ():
        if _holds_messages(found.value):
            with suppress(UsageError):
                lengths[found.path] = len(request_in(*_at_key(row, found.path)).messages)
        elif is_message(found.value) and found.value.get("role") in ("system", "user") and "[" not in found.path:
            lengths[found.path] = 0  # the first line of a log with one message a line
    return max(lengths, key=lengths.__getitem__, default="")


def _holds_messages(value: Json) -> bool:
    lists = [decoded(value.get(key)) for key in _usual_keys()] if isinstance(value, dict) else [value]
    return any(is_message(entry) or sharegpt.is_sharegpt([entry]) for each in lists for entry in as_objects(each))


MESSAGE_LOGS = Source(recognises=_recognises, read=_read)
