"""Home-made logs with one message a line, bare or under some key."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from operator import itemgetter

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.sources.coding_agents.lines import is_bookkeeping
from harness.sources.coding_agents.tree import path_of
from harness.sources.logged.values import SESSION_KEYS, decoded, first_of
from harness.sources.message_logs.keys import keys_of, value_or_none
from harness.sources.message_logs.rows import MESSAGE_LOGS, request_in
from harness.sources.on_disk import packed, temporary_database, unpacked
from harness.sources.protocol import Row, Source, Transcript
from harness.trace.messages import Exchange
from harness.wire import is_message
from harness.wire.fields import as_object, as_text

_CONVERSATION_KEYS = (*SESSION_KEYS, "sessionId", "conversationId", "threadId", "chat_id", "session", "user_id")
_ENTRY = re.compile(r"^(?:messages|input|contents)\[(\d+)\]")
_MOST_BYTES = 16 * 2**20

_MessageFinder = Callable[[Json], JsonObject | None]


def message_lines_at(key: str) -> Source:
    """For `--key`, where it leads to one message."""
    return _source(lambda row: found if is_message(found := value_or_none(row, key)) else None)


def _source(message_in: _MessageFinder) -> Source:
    read = partial(_read, message_in=message_in)
    return Source(recognises=lambda value: bool(message_in(value)), read=read, skips_bookkeeping=True)


def _message_in(row: Json) -> JsonObject | None:
    if not isinstance(row, dict) or "messages" in row:
        return None
    if is_message(row):
        inner = row.get("message")  # the role may stand beside the rest
        return {"role": row.get("role"), **inner} if isinstance(inner, dict) and "content" not in row else row
    if MESSAGE_LOGS.recognises(row):
        return None
    found = [value for value in map(decoded, row.values()) if is_message(value)]
    return found[0] if len(found) == 1 else None


def _read(rows: Iterator[Row], message_in: _MessageFinder) -> Iterator[Transcript | UsageError]:
    """Any number of conversations may be mixed, so the lines are sorted on the disk."""
    with closing(temporary_database("CREATE TABLE lines (number INTEGER PRIMARY KEY, name, line)")) as database:
        name, roles, first_place = "", set(), ""
        for number, row in enumerate(rows):
            named = first_of(as_object(row.value), _CONVERSATION_KEYS)
            name = as_text(named) if named is not None else name
            if message := message_in(row.value):
                roles.add(as_text(message.get("role")))
                first_place = first_place or row.place
                try:
                    line = packed(row._replace(value=message))
                    database.execute("INSERT INTO lines VALUES (?, ?, ?)", (number, hash(name), line))
                except RecursionError:
                    yield UsageError(f"{row.place}: nested too deeply")
            elif not is_bookkeeping(row.value):
                yield UsageError(f"{row.place}: holds no message, as the lines before it do ({keys_of(row.value)})")
        if len(roles) == 1:
            yield UsageError(f"{first_place}: not a transcript, but a single message, or the messages of one role")
            return
        in_order = "SELECT MIN(number) OVER (PARTITION BY name), number FROM lines ORDER BY 1, 2"
        load = "SELECT line FROM lines WHERE number = ?"
        for _, members in groupby(database.execute(in_order), itemgetter(0)):
            lines = (database.execute(load, (number,)).fetchone()[0] for _, number in members)
            yield from map(_transcript_of, _conversations(lines))


def _conversations(lines: Iterable[bytes]) -> Iterator[list[Row]]:
    rows: list[Row] = []
    size = 0
    for line in lines:
        row = unpacked(line)
        if rows and (_begins_again(row.value, rows) or (size > _MOST_BYTES and _is_prompt(row.value))):
            yield rows
            rows, size = [], 0
        rows.append(row)
        size += len(line)
    yield rows


def _begins_again(message: JsonObject, before: list[Row]) -> bool:
    """With the same system prompt, or with another one after an answer."""
    first, last = before[0].value, before[-1].value
    if not message.get("role") == first.get("role") == "system":
        return False
    follows_an_answer = last.get("role") == "assistant" and not last.get("tool_calls")
    return follows_an_answer or message.get("content") == first.get("content")


def _is_prompt(message: JsonObject) -> bool:
    parts = message.get("content") or message.get("parts")
    texts = isinstance(parts, str) or (isinstance(parts, list) and all("text" in as_object(part) for part in parts))
    return message.get("role") == "user" and texts


def _transcript_of(rows: list[Row]) -> Transcript | UsageError:
    def by_line(text: str) -> str:
        return _ENTRY.sub(lambda entry: path_of(rows[int(entry[1])]), text)

    try:
        request = request_in([row.value for row in rows], "messages")
    except UsageError as error:
        return UsageError(f"{rows[0].place}: {by_line(str(error))}")
    calls = [call for message in request.messages for call in message.calls]
    if calls and not any(call.id for call in calls) and not any(message.result for message in request.messages):
        return UsageError(f"{rows[0].place}: the log keeps neither the ids of its calls nor their results")
    for message in request.messages:
        message.path = by_line(message.path)
    request.raw = None  # the lines do not show what was sent
    return Transcript.starting_at(rows[0], [Exchange(request)])


MESSAGE_LINES = _source(_message_in)
