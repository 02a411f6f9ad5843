"""The session files of pi and of the agents built on it, such as OpenClaw, and the output of `pi --mode json`."""

from collections.abc import Iterator

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.sources.coding_agents.lines import (
    borrowed_format,
    foreign_line,
    is_bookkeeping,
    read_message,
    read_sessions,
    type_of,
)
from harness.sources.coding_agents.tree import Line, path_of
from harness.sources.protocol import Row, Source, Transcript
from harness.trace.messages import Message
from harness.wire import history_keys
from harness.wire.fields import as_object, as_objects, as_text, content_text

_MESSAGES = ("message", "message_end")
_COPIES = ("message_start", "message_update", "turn_end", "agent_end")
"""Events that repeat what a `message_end` holds."""
_NOTES = {
    "compaction": "summary",
    "compactionSummary": "summary",
    "branch_summary": "summary",
    "branchSummary": "summary",
    "custom_message": "content",
    "custom": "content",
    "hookMessage": "content",
    "bashExecution": "output",
}
"""The types of entry and the roles that reach the model as a user's text, and the key of that text."""


def _recognises(value: Json) -> bool:
    kind = type_of(value)
    if kind in _MESSAGES:
        return "role" in as_object(value.get("message"))
    if kind == "session":
        return "id" in value and value.keys().isdisjoint(history_keys())
    return kind in _COPIES or (kind in _NOTES and "parentId" in value)


def _read(rows: Iterator[Row]) -> Iterator[Transcript | UsageError]:
    return read_sessions(rows, _line_in, header="session")


def _line_in(row: Row) -> tuple[Line, UsageError | None]:
    entry, kind = as_object(row.value), type_of(row.value)
    line = Line(row, id=as_text(entry.get("id")), parent=as_text(entry.get("parentId")))
    message = as_object(entry.get("message"))
    if kind in _MESSAGES and "role" in message:
        if entry.get("parentId", "") is None and message["role"] == "user":
            line = line._replace(parent=None)
        return _message_line(line, message)
    if kind == "compaction":  # to compact, pi stops the tools that are running
        line = line._replace(interruption="aborted for a compaction")
    if kind in _NOTES:
        return _with_note(line, entry.get(_NOTES[kind])), None
    return line, None if kind in _COPIES or is_bookkeeping(entry) else foreign_line(row, "pi")


def _message_line(line: Line, message: JsonObject) -> tuple[Line, UsageError | None]:
    role = as_text(message["role"])
    if role in _NOTES:
        return _with_note(line, None if message.get("excludeFromContext") else message.get(_NOTES[role])), None
    if message.get("stopReason") in ("aborted", "error"):  # pi runs none of its calls, and never sends it back
        return line, None
    format = borrowed_format(message)
    entry = message if format else _as_anthropics(message)
    messages, problem = read_message(format or "anthropic", entry, line.row, "message")
    return line._replace(messages=messages, reply_id=path_of(line.row)), problem


def _with_note(line: Line, content: Json) -> Line:
    text = content_text(content)
    return line._replace(messages=[Message("user", text, path=path_of(line.row))] if text else [], is_note=True)


def _as_anthropics(message: JsonObject) -> JsonObject:
    content = message.get("content")
    if message["role"] == "toolResult":
        result = {"tool_use_id": message.get("toolCallId"), "content": content, "is_error": message.get("isError")}
        return {"role": "user", "content": [{"type": "tool_result", **result}]}
    if content is None:
        return message
    if any(block.get("type") == "toolCall" for block in as_objects(content)):
        content = [_as_tool_use(block) if type_of(block) == "toolCall" else block for block in content]
    return {"role": message["role"], "content": content}


def _as_tool_use(block: JsonObject) -> JsonObject:
    names = {"arguments": "partial_json" if isinstance(block.get("arguments"), str) else "input"}
    call = {names.get(key, key): value for key, value in block.items()}
    return {"input": {}, **call, "type": "tool_use"} if "partial_json" in call else call | {"type": "tool_use"}


PI = Source(recognises=_recognises, read=_read, skips_bookkeeping=True)
