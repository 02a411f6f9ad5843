"""The GenAI conventions' events: one for each message, or one that holds the attributes of a whole request."""

from collections.abc import Iterable, Iterator

from harness.base.jsonvalues import Json, JsonObject
from harness.sources.logged.values import decoded
from harness.sources.protocol import Row
from harness.sources.spans.span import Event, Span
from harness.wire.fields import as_object, as_objects, as_text

_CHOICE = "gen_ai.choice"
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "developer", "user", "assistant", "tool")}
_CONTENT_KEYS = frozenset({"gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.prompt", "gen_ai.completion"})
_DETAILS = "gen_ai.client.inference.operation.details"


def is_of_a_request(event: Event) -> bool:
    return event.name in _ROLES or event.name == _CHOICE or _holds_attributes(event)


def with_event_attributes(span: Span) -> Span:
    """The span's own attributes come first."""
    attributes: JsonObject = {}
    for event in filter(_holds_attributes, span.events):
        attributes |= as_object(decoded(event.body)) | event.attributes
    return span._replace(attributes=attributes | span.attributes) if attributes else span


def by_request(records: Iterable[tuple[Row, Event]]) -> Iterator[list[tuple[Row, Event]]]:
    """Split the records of one span, or of none, which may be those of several requests."""
    group: list[tuple[Row, Event]] = []
    for row, event in records:
        if group and _ends_a_request(group[-1][1]) and event.name != _CHOICE:
            yield group
            group = []
        group.append((row, event))
    if group:
        yield group


def message_events(span: Span) -> tuple[list[Json], list[Json]]:
    """The history, and the choices of the reply. pydantic-ai has kept its events in an attribute."""
    listed = as_objects(decoded(span.attributes.get("events")))
    events = [*span.events, *(Event(as_text(each.get("event.name")), each) for each in listed)]
    history: list[Json] = []
    choices: list[Json] = []
    for event in events:
        if event.name in _ROLES:
            history.append(_fields(event) | {"role": _ROLES[event.name]})
        elif event.name == _CHOICE:
            choices.append(_choice(_fields(event)))
    return list(map(_unwrapped, history)), choices


def _holds_attributes(event: Event) -> bool:
    return event.name == _DETAILS or not _CONTENT_KEYS.isdisjoint(event.attributes)


def _ends_a_request(event: Event) -> bool:
    is_only_the_input = "gen_ai.prompt" in event.attributes
    return event.name == _CHOICE or (_holds_attributes(event) and not is_only_the_input)


def _fields(event: Event) -> JsonObject:
    body = event.body or event.attributes.get("gen_ai.event.content") or event.attributes.get("body")
    return as_object(decoded(body)) or event.attributes


def _unwrapped(message: JsonObject) -> JsonObject:
    """Google's instrumentation puts the whole of a Gemini content under `content`."""
    content = as_object(message.get("content"))
    return {"role": message["role"], **content} if "parts" in content else message


def _choice(fields: JsonObject) -> JsonObject:
    said = fields.get("message", fields.get("content"))
    message = as_object(decoded(said))
    if message.keys().isdisjoint(("role", "content", "parts", "tool_calls")):
        message = {"content": said or None}
    beside = {key: fields[key] for key in ("tool_calls", "finish_reason") if fields.get(key)}
    return {"role": "assistant", **beside, **message}
