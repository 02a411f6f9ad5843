"""The output of `codex exec --json`. It has no prompts, and one item holds both a call and its result."""

from collections.abc import Iterator

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.sources.coding_agents.lines import foreign_line, read_sessions, type_of
from harness.sources.coding_agents.tree import Line, path_of
from harness.sources.protocol import Row, Source, Transcript
from harness.trace.messages import Call, Message, Result
from harness.wire.fields import as_object, as_text, json_text, read_result

_EVENTS = {
    "thread.started": "thread_id",
    "item.started": "item",
    "item.updated": "item",
    "item.completed": "item",
    "turn.completed": "usage",
}
"""With a key that each of them has."""
_OTHER_EVENTS = ("turn.started", "turn.failed", "error")
_SKIPPED_ITEMS = ("reasoning", "web_search", "todo_list", "error")


def _recognises(value: Json) -> bool:
    return type_of(value) in _EVENTS and _EVENTS[value["type"]] in value


def _read(rows: Iterator[Row]) -> Iterator[Transcript | UsageError]:
    return read_sessions(rows, _line_in, header="thread.started")


def _line_in(row: Row) -> tuple[Line, UsageError | None]:
    kind, path = type_of(row.value), path_of(row)
    if kind != "item.completed":
        return Line(row), None if kind in _EVENTS or kind in _OTHER_EVENTS else foreign_line(row, "Codex")
    item = as_object(row.value.get("item"))
    if type_of(item) == "agent_message":
        return Line(row, [Message("assistant", as_text(item.get("text")), path=path)]), None
    if step := _step_in(item):
        call, result = step
        messages = [Message("assistant", calls=(call,), path=path), Message("tool", result=result, path=path)]
        return Line(row, messages), None
    return Line(row), None if type_of(item) in _SKIPPED_ITEMS else foreign_line(row, "Codex")


def _step_in(item: JsonObject) -> tuple[Call, Result] | None:
    kind, status = type_of(item), item.get("status")
    if kind == "command_execution":
        name, arguments, told = "shell", {"command": item.get("command")}, item.get("aggregated_output")
    elif kind == "file_change":
        name, arguments, told = "apply_patch", {"changes": item.get("changes")}, status
    elif kind == "mcp_tool_call":
        name, arguments = as_text(item.get("tool")), item.get("arguments") or {}
        told = item.get("error") or as_object(item.get("result")).get("content")
    else:
        return None
    call_id = as_text(item.get("id"))
    is_error = True if status in ("failed", "declined") else None
    return Call(call_id, name, json_text(arguments)), read_result(call_id, told, is_error)


CODEX_EVENTS = Source(recognises=_recognises, read=_read)
