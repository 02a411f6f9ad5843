"""The rollout files of the Codex CLI, which hold the items of OpenAI's Responses API."""

from collections.abc import Iterator

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.sources.coding_agents.lines import foreign_line, is_bookkeeping, lines_of, read_message, type_of
from harness.sources.coding_agents.tree import Line, Session, path_of
from harness.sources.protocol import Row, Source, Transcript
from harness.trace.messages import Message
from harness.wire.fields import as_count, as_object, as_text

_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_SKIPPED_ITEMS = ("ghost_snapshot", "compaction_summary", "context_compaction", "additional_tools")
_CONTEXT = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>", "<skill>")
"""How the messages begin that Codex sends in the user's name."""


def _recognises(value: Json) -> bool:
    return (type_of(value) in _TYPES and "payload" in value) or _is_early_header(value)


def _is_early_header(value: Json) -> bool:
    """Early versions follow it with bare items."""
    is_a_candidate = isinstance(value, dict) and "instructions" in value
    return is_a_candidate and value.keys() - {"git"} == {"id", "timestamp", "instructions"}


def _read(rows: Iterator[Row]) -> Iterator[Transcript | UsageError]:
    session, name = Session(), None
    line_of_call: dict[str, str] = {}
    for line in lines_of(rows, _line_in):
        if isinstance(line, UsageError):
            yield line
            continue
        kind, payload = _kind_and_payload(line.row.value)
        is_another = kind == "session_meta" and payload.get("id") != name
        if is_another or session.is_full_before(line):
            yield from session.transcripts()
            session, line_of_call = Session(), {}
            name = payload.get("id") if is_another else name
        if kind == "event_msg" and payload.get("type") == "thread_rolled_back":
            session.take_back(as_count(payload.get("num_turns")) or 0)
        for message in line.messages:
            line_of_call.update((call.id, line.id) for call in message.calls)
            if message.result:  # other messages may be logged while a tool runs
                line = line._replace(parent=line_of_call.pop(message.result.call_id, ""))
        session.add(line)
    yield from session.transcripts()


def _kind_and_payload(value: Json) -> tuple[str, JsonObject]:
    value = as_object(value)
    if "payload" in value:
        return type_of(value), as_object(value["payload"])
    if _is_early_header(value):
        return "session_meta", value
    return "response_item" if "type" in value else as_text(value.get("record_type")), value


def _line_in(row: Row) -> tuple[Line, UsageError | None]:
    line = Line(row)
    kind, payload = _kind_and_payload(row.value)
    if kind == "response_item" and type_of(payload) not in _SKIPPED_ITEMS:
        messages, problem = read_message("responses", payload, row, "payload")
        is_note = any(message.text.lstrip().startswith(_CONTEXT) for message in messages)
        return Line(row, messages, id=str(row.index_in_file), is_note=is_note), problem
    if kind == "event_msg" and payload.get("type") == "turn_aborted":
        return line._replace(interruption=f"aborted: {as_text(payload.get('reason'))}"), None
    if kind == "compacted" and (summary := as_text(payload.get("message"))):
        return Line(row, [Message("user", summary, path=path_of(row))], is_note=True), None
    is_known = kind in (*_TYPES, "state") or is_bookkeeping(row.value)
    return line, None if is_known else foreign_line(row, "Codex")


CODEX = Source(recognises=_recognises, read=_read)
