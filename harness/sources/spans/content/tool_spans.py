"""Read the span of a tool's run. Frameworks wrap its arguments and its value in objects of their own."""

from dataclasses import dataclass

from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.sources.logged.values import decoded
from harness.sources.spans.content.attributes import (
    ends_with_a_cut_mark,
    has_the_limits_length,
    is_hidden,
    is_partly_hidden,
    is_unfinished_json,
)
from harness.sources.spans.content.events import message_events
from harness.sources.spans.content.failures import Failure, failure_of
from harness.sources.spans.content.messages import bedrock_text
from harness.sources.spans.span import Span
from harness.trace.steps import Run
from harness.wire.fields import as_object, as_text

_NAME_KEYS = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_ID_KEYS = (
    *("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id"),
    *("langfuse.observation.metadata.tool_call_id", "traceloop.association.properties.lc_tool_call_id"),
)
_ARGUMENT_KEYS = (
    *("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments", "ai.toolCall.args"),
    *("ai.toolCall.input", "input.value", "langfuse.observation.input", "traceloop.entity.input"),
)
_VALUE_KEYS = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response", "ai.toolCall.result"),
    *("ai.toolCall.output", "output.value", "langfuse.observation.output", "traceloop.entity.output"),
)
_NAME_PREFIXES = ("execute_tool ", "tools/call ", "running tool: ")
_SUMMARY_OF_A_BATCH = "(merged tools)"  # ADK's
_PAUSES = ("GraphInterrupt", "NodeInterrupt", "ParentCommand", "ApprovalRequired", "CallDeferred", "GeneratorExit")


@dataclass(slots=True, eq=False)
class SpanRun(Run):
    """A run, with what it takes to find its call. Its `value` is MISSING until then, if the span does not hold it."""

    call_id: str = ""
    has_arguments: bool = False
    failure: Failure | None = None
    span_name: str = ""


@dataclass
class SeenRun:
    span: Span
    run: SpanRun


def read_tool_span(span: Span) -> SeenRun | None:
    """None for a span that is no run, as when the tool was paused for a person's approval."""
    tool, failure = _name(span), failure_of(span)
    if tool == _SUMMARY_OF_A_BATCH or (failure and (failure.type in _PAUSES or failure.message.startswith(_PAUSES))):
        return None
    given, returned = _content(span)
    returned, answered_id = _unwrapped_value(returned)
    arguments = _unwrapped_arguments(given)
    own_id = as_text(span.first(*_ID_KEYS)).strip('"')
    call_id = own_id if own_id and not is_hidden(own_id) else answered_id
    run = SpanRun(tool, arguments or {}, span.start or 0, span.end or span.start, value=returned)
    run.call_id, run.has_arguments, run.failure, run.span_name = call_id, arguments is not None, failure, span.name
    return SeenRun(span, run)


def _name(span: Span) -> str:
    name = as_text(span.first(*_NAME_KEYS)) or span.name
    for prefix in _NAME_PREFIXES:
        name = name.removeprefix(prefix)
    return name


def _content(span: Span) -> tuple[Json, Json]:
    """The arguments and the value. Strands has them in events, and ADK writes "{}" for both if content is off."""
    given, returned = span.first(*_ARGUMENT_KEYS), span.first(*_VALUE_KEYS)
    if given == returned == "{}":
        return MISSING, MISSING
    messages, choices = message_events(span)
    if given is None and messages:
        given = messages[0].get("content")
    if returned is None and choices:
        returned = bedrock_text(decoded(choices[0].get("content")))
    return _if_whole(given, span), _if_whole(returned, span)


def _if_whole(value: Json, span: Span) -> Json:
    text = as_text(value)
    if value is None or is_partly_hidden(text) or ends_with_a_cut_mark(text) or is_unfinished_json(text):
        return MISSING
    inner = decoded(value)
    return MISSING if isinstance(inner, str) and has_the_limits_length(inner, span) else inner


def _unwrapped_arguments(given: Json) -> JsonObject | None:
    """None where they were not recorded by name."""
    if not isinstance(given, dict):
        return None
    if "input_str" in given and "kwargs" in given:
        return _unwrapped_arguments(given.get("inputs"))
    if given.keys() >= {"args", "kwargs"}:
        return None if given["args"] else _unwrapped_arguments(given["kwargs"])
    return _unwrapped_arguments(given["kwargs"]) if given.keys() == {"kwargs"} else given


def _unwrapped_value(returned: Json) -> tuple[Json, str]:
    """The value and the call's id, from LangChain's ToolMessage or Gemini's function response."""
    fields = as_object(returned)
    if fields.keys() == {"output", "kwargs"}:
        return _unwrapped_value(fields["output"])
    for message in (fields, as_object(fields.get("data")), as_object(fields.get("kwargs"))):
        if message.keys() >= {"tool_call_id", "content"}:
            return decoded(message["content"]), as_text(message["tool_call_id"])
    if fields.keys() >= {"name", "response"} and "id" in fields:
        return _unwrapped_value(fields["response"])[0], as_text(fields["id"])
    return (decoded(fields["result"]) if fields.keys() == {"result"} else returned), ""
