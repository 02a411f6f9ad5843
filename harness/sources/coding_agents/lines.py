"""What the agents' formats share: reading a row as a Line, and gathering the lines into sessions."""

from collections.abc import Callable, Iterator

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import show
from harness.sources.coding_agents.tree import Line, Session, path_of
from harness.sources.protocol import Row, Transcript
from harness.trace.messages import Message
from harness.wire import is_message, read_request, unread_part_of
from harness.wire.unread.keys import looks_like_a_call, means

_KINDS_OF_MESSAGE = r"user|assistant|message|(tool|function) (call|use|result|output)"

LineReader = Callable[[Row], tuple[Line, UsageError | None]]
"""Gives a row's line, and what could not be read in it."""


def type_of(value: Json) -> str:
    kind = value.get("type") if isinstance(value, dict) else None
    return kind if isinstance(kind, str) else ""


def lines_of(rows: Iterator[Row], line_in: LineReader) -> Iterator[Line | UsageError]:
    """Each row's line, after what could not be read in it. A row that is not JSON shows as a gap in the indexes."""
    next_index, problem = None, None
    for row in rows:
        follows_a_gap = problem is not None or next_index not in (None, row.index_in_file)
        line, problem = line_in(row)
        if problem:
            yield problem
        yield line._replace(follows_a_gap=True) if follows_a_gap else line
        next_index = row.index_in_file + 1


def read_sessions(rows: Iterator[Row], line_in: LineReader, header: str) -> Iterator[Transcript | UsageError]:
    """For sessions that follow one another, each beginning with a line whose type is `header`."""
    session = Session()
    for line in lines_of(rows, line_in):
        if isinstance(line, UsageError):
            yield line
            continue
        if type_of(line.row.value) == header or session.is_full_before(line):
            yield from session.transcripts()
            session = Session()
        session.add(line)
    yield from session.transcripts()


def read_message(format: str, entry: JsonObject, row: Row, key: str) -> tuple[list[Message], UsageError | None]:
    """From a message or an item of this wire format, which the line has under `key`. With what could not be read."""
    history_key = {"responses": "input", "gemini": "contents"}.get(format, "messages")
    body = {history_key: [entry]}
    messages = read_request(format, body).messages
    for message in messages:
        message.path = path_of(row)
        message.raw = None  # it may hold images, and a whole session is in memory at once
    problem = unread_part_of(format, body)
    if problem is None:
        return messages, None
    return messages, UsageError(f"{row.place}: {problem.replace(f'{history_key}[0]', key, 1)}")


def borrowed_format(message: JsonObject) -> str | None:
    """Other agents copy the lines of a well-known one, and put the messages of their own API in them."""
    if message.get("tool_calls") or message.get("role") == "tool":
        return "chat"
    return "gemini" if message.get("parts") and "role" in message else None


def is_bookkeeping(value: Json) -> bool:
    """Agents keep adding types of line, for titles, modes and the like. One that holds a message or a call is not."""
    kind = type_of(value)
    if not kind or means(kind, _KINDS_OF_MESSAGE):
        return False
    return not (is_message(value) or is_message(value.get("message")) or looks_like_a_call(value))


def foreign_line(row: Row, agent: str) -> UsageError:
    return UsageError(f"{row.place}: not a line of a {agent} session that is read: {show(row.value, 80)}")
