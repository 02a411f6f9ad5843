"""The output of `codex exec --json`. It has no prompts, and one item holds both a call and its result."""

from collections.abc import Iterator

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.sources.coding_agents.lines import foreign_line, lines_of, type_of
from harness.sources.coding_agents.tree import Line, Session, path_of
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
_UNSAID = ("reasoning", "web_search", "todo_list", "error")


def _recognises(value: Json) -> bool:
    return type_of(value) in _EVENTS and _EVENTS[value["type"]] in value


def _read(rows: Iterator[Row]) -> Iterator[Transcript | UsageError]:
    session = Session()
    for line in lines_of(rows, _line_in):
        if isinstance(line, UsageError):
            yield line
            continue
        if type_of(line.row.value) == "thread.started":
            yield from session.transcripts()
            session = Session()
        session.add(line)
    yield from session.transcripts()


def _line_in(row: Row) -> tuple[Line, UsageError | None]:
    kind, path = type_of(row.value), path_of(row)
    if kind != "item.completed":
        return Line(row), None if kind in _EVENTS or kind in _OTHER_EVENTS else foreign_line(row, "Codex")
    item = as_object(row.value.get("item"))
    if type_of(item) == "agent_message":
        return Line(row, [Message("assistant", as_text(item.get("text")), path=path)]), None
    if step := _step_in(item):
        call, result = step
        return Line(
            row, [Message("assistant", calls=(call,), path=path), Message("tool", result=result, path=path)]
        ), None
    return Line(row), None if type_of(item) in _UNSAID else foreign_line(row, "Codex")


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
    return Call(call_id, name, json_text(arguments)), read_result(
        call_id, told, status in ("failed", "declined") or None
    )


CODEX_EVENTS = Source(recognises=_recognises, read=_read)
