"""Claude Code's session files, and its `stream-json` output, which the Claude Agent SDK also gives."""

from collections.abc import Iterator

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.sources.coding_agents.lines import (
    borrowed_format,
    foreign_line,
    is_bookkeeping,
    lines_of,
    read_message,
    type_of,
)
from harness.sources.coding_agents.tree import Line, Session
from harness.sources.logged.values import is_json_text
from harness.sources.protocol import Row, Source, Transcript
from harness.wire.fields import as_object, as_text, content_text

_BOOKKEEPING = {
    "summary": "leafUuid",
    "file-history-snapshot": "snapshot",
    "queue-operation": "operation",
    "system": "subtype",
    "result": "subtype",
    "control_request": "request_id",
    "control_response": "response",
    "worktree-state": "worktreeSession",
}
"""The lines that may name no session, and a key that each of them has."""
_EVENTS = ("stream_event", "rate_limit_event", "tool_progress")
_OF_A_WORKFLOW = ("started", "result")
_INTERRUPTED = "[Request interrupted by user"
_MOST_OPEN_SESSIONS = 8


def _recognises(value: Json) -> bool:
    kind = type_of(value)
    if not kind:
        return isinstance(value, dict) and _describes_a_sub_agent(value)
    if kind in ("user", "assistant"):
        return isinstance(value.get("message"), dict)
    if _BOOKKEEPING.get(kind) in value or (kind in _OF_A_WORKFLOW and "agentId" in value):
        return True
    if "sessionId" in value:
        return "parentUuid" in value or (kind.islower() and _holds_only_labels(value))
    return "session_id" in value and "uuid" in value and kind in _EVENTS


def _holds_only_labels(value: JsonObject) -> bool:
    """Many other logs name a session too, and their rows must not pass for bookkeeping."""
    return not any(isinstance(each, dict | list) or is_json_text(each) for each in value.values())


def _describes_a_sub_agent(value: JsonObject) -> bool:
    """As the small file beside that agent's own does."""
    return "agentType" in value and _holds_only_labels(value)


def _read(rows: Iterator[Row]) -> Iterator[Transcript | UsageError]:
    sessions: dict[str, Session] = {}
    name = ""
    for line in lines_of(rows, _line_in):
        if isinstance(line, UsageError):
            yield line
            continue
        if not (line.messages or line.id or line.interruption or line.follows_a_gap):
            continue
        previous, name = name, _session_name(as_object(line.row.value)) or name
        if name not in sessions and previous in sessions and line.parent in sessions[previous]:
            sessions[name] = sessions.pop(previous)  # it was resumed under a new name
        if name in sessions and sessions[name].is_full_before(line):
            yield from sessions.pop(name).transcripts()
        sessions[name] = sessions.pop(name) if name in sessions else Session()  # the latest in use stands last
        sessions[name].add(line)
        if len(sessions) > _MOST_OPEN_SESSIONS:
            yield from sessions.pop(next(iter(sessions))).transcripts()
    for session in sessions.values():
        yield from session.transcripts()


def _session_name(value: JsonObject) -> str:
    return as_text(value.get("sessionId") or value.get("session_id"))


def _line_in(row: Row) -> tuple[Line, UsageError | None]:
    value, kind = row.value, type_of(row.value)
    if format := borrowed_format(as_object(as_object(value).get("message"))):
        messages, problem = read_message(format, value["message"], row, "message")
        return _line_in_the_tree(row)._replace(messages=messages), problem
    if kind in ("user", "assistant") and "content" in as_object(value.get("message")):
        return _message_line(row, kind)
    if kind == "result" and "subtype" in value and row.index_in_file == 0:
        advice = "use --output-format stream-json --verbose"
        return Line(row), UsageError(f"{row.place}: holds only a run's outcome; {advice}")
    if is_bookkeeping(value) or (kind == "system" and "subtype" in value):
        return (_line_in_the_tree(row) if "parentUuid" in value else Line(row)), None
    if not kind and _recognises(value):
        return Line(row), None
    return Line(row), foreign_line(row, "Claude Code")


def _line_in_the_tree(row: Row) -> Line:
    """Only a prompt starts a conversation. After a compaction, the same one goes on."""
    value = row.value
    parent = as_text(value.get("parentUuid") or value.get("logicalParentUuid"))
    agent = as_text(value.get("parent_tool_use_id"))
    if value.get("isSidechain"):
        agent = as_text(value.get("agentId")) or "sidechain"
    return Line(row, id=as_text(value.get("uuid")), parent=parent, agent=agent)


def _message_line(row: Row, kind: str) -> tuple[Line, UsageError | None]:
    value, line = row.value, _line_in_the_tree(row)
    message = value["message"]
    text = content_text(message["content"])
    if value.get("isApiErrorMessage") or message.get("model") == "<synthetic>":  # no model wrote it
        return line._replace(interruption=text if value.get("isApiErrorMessage") or value.get("error") else ""), None
    messages, problem = read_message("anthropic", {"role": kind, "content": message["content"]}, row, "message")
    if kind == "assistant":
        return line._replace(messages=messages, reply_id=as_text(message.get("id"))), problem
    interruption = text if text.startswith(_INTERRUPTED) else ""
    is_added = any(map(value.get, ("isMeta", "isSynthetic", "isCompactSummary")))
    is_note = bool(is_added or interruption or any(each.result for each in messages))
    if value.get("parentUuid", "") is None and not is_note:
        line = line._replace(parent=None)
    return line._replace(messages=messages, is_note=is_note, interruption=interruption), problem


CLAUDE_CODE = Source(recognises=_recognises, read=_read, skips_bookkeeping=True)
