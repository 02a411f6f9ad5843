"""Read the span of a request to a model. What the span does not hold in full is marked, so that no rule blames it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from harness.base.jsonvalues import Json
from harness.sources.logged.replies import UNKNOWN_STATUS
from harness.sources.logged.values import decoded
from harness.sources.spans.content import unread
from harness.sources.spans.content.attributes import (
    ends_with_a_cut_mark,
    has_the_limits_length,
    is_broken_json,
    is_full,
    is_hidden,
    is_partly_hidden,
    is_unfinished_json,
)
from harness.sources.spans.content.conventions import DROPPED, SpanContent, contents_in, request_body
from harness.sources.spans.content.failures import failure_of
from harness.sources.spans.content.messages import ABSENT, format_of, lacks_id, merged, read_messages
from harness.sources.spans.content.replies import read_listed_reply
from harness.sources.spans.span import Span
from harness.trace.messages import Exchange, Message, Reply, Request, ToolSpec
from harness.wire.fields import as_count, as_object, as_objects, as_text, content_text
from harness.wire.tools import forced_tool, offered_tools

_MODEL_KEYS = ("gen_ai.request.model", "llm.model_name", "langfuse.observation.model.name", "gen_ai.response.model")
_PROVIDER_KEYS = ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system")
_FORMATS = {"anthropic": "anthropic", "bedrock": "bedrock", "ollama": "ollama"}
_FORMATS |= dict.fromkeys(("gemini", "vertex", "google", "gcp."), "gemini")
_PROMPT_KEYS = ("messages", "content", "prompt", "prompts", "args", "question", "query")
_INPUT_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT_TOKENS = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")


@dataclass
class SeenRequest:
    span: Span
    exchange: Exchange | None
    """None where the history cannot be read."""
    gap: str = ""
    """What could not be checked, in the words of unread.py."""


def read_request_span(span: Span) -> SeenRequest:
    """Raises a UsageError, without a place, for messages in a form that is not known."""
    recorded = _best_of(span)
    if not (isinstance(recorded.history, list) and recorded.history):
        return SeenRequest(span, None, _why_no_history(recorded.history, span))
    request = _request(span, recorded)
    reply = _reply(span, recorded.reply, request.format)
    said = [reply.message, *reply._other_choices] if reply.message else []
    if not any(map(_has_content, request.messages + said)):
        return SeenRequest(span, None, unread.no_content(span))
    if _has_lost_its_calls(request, span):
        return SeenRequest(span, None, unread.LOST_CALLS)
    if not (said or reply.error) and is_full(span):
        return SeenRequest(span, None, unread.DROPPED_ATTRIBUTES)
    gaps = [gap for message in request.messages + said for gap in _mark_gaps(message, span) if gap]
    if not (said or reply.error):
        gaps.insert(0, _why_no_reply(recorded.reply, span))
    if request.format == "responses":
        _forget_item_ids(request.messages + said)
    request._pairs_by_name = _lacks_ids(request, said, has_failed=bool(reply.error))
    return SeenRequest(span, Exchange(request, reply, span.start, span.end or span.start), gaps[0] if gaps else "")


def _best_of(span: Span) -> SpanContent:
    """Each part from the first convention that has it whole."""
    best = SpanContent()
    for found in contents_in(span):
        if _is_better(found.history, best.history):
            best = best._replace(history=found.history, system=found.system, key=found.key)
        if _is_better(found.reply, best.reply):
            best = best._replace(reply=found.reply)
        if _is_better(found.tools, best.tools):
            best = best._replace(tools=found.tools)
        if all(map(_is_whole, (best.history, best.reply, best.tools))):
            break
    return best._replace(system=best.system or decoded(span.attributes.get("gen_ai.system_instructions")))


def _is_better(found: Json, best: Json) -> bool:
    return best is None or (_is_whole(found) and not _is_whole(best))


def _is_whole(part: Json) -> bool:
    return isinstance(part, list | Reply)


def _has_lost_its_calls(request: Request, span: Span) -> bool:
    """OpenLLMetry's indexed attributes hold only the plain messages of a request to the Responses API.

    Its first versions also left out every call and id of a chat's history, which no provider would have accepted.
    """
    results = [message for message in request.messages if message.result]
    if span.name == "openai.response" and "gen_ai.prompt.0.role" in span.attributes:
        return bool(request.tools) and not results
    has_spoken = any(message.role == "assistant" for message in request.messages)
    has_calls = any(message.calls for message in request.messages)
    lacks_ids = bool(results) and all(lacks_id(message.raw) for message in results)
    return lacks_ids and has_spoken and not has_calls and "gen_ai.prompt.0.role" in span.attributes


def _why_unread(history: Json, span: Span) -> str:
    if history is DROPPED or (history is None and is_full(span)):
        return unread.DROPPED_ATTRIBUTES
    return unread.CUT if is_broken_json(history) and not is_hidden(history) else unread.no_content(span)


def _why_no_history(history: Json, span: Span) -> str:
    given = decoded(span.first("langfuse.observation.input", "input.value", "gen_ai.prompt"))
    if history is None and isinstance(given, dict | list) and given and not is_full(span):
        is_about_the_prompt = isinstance(given, list) or not given.keys().isdisjoint(_PROMPT_KEYS)
        if is_about_the_prompt and not is_partly_hidden(as_text(given)):
            return unread.UNKNOWN_FORM
    return _why_unread(history, span)


def _why_no_reply(reply: Json, span: Span) -> str:
    if is_hidden(reply) or is_hidden(span.attributes.get("output.value")):
        return unread.HIDDEN
    return unread.NO_REPLY if reply is None else _why_unread(reply, span)


def _request(span: Span, recorded: SpanContent) -> Request:
    """It has no `raw`, since the rules on a request's shape would be judging the instrumentation."""
    body, format = request_body(span), _format(span, recorded)
    messages = _with_whole_turns(read_messages(recorded.history, recorded.key), format)
    if recorded.system and not any(message.role == "system" for message in messages):
        messages.insert(0, Message("system", _system_text(recorded.system), path="system"))
    previous = body.get("previous_response_id") or span.first("gen_ai.request.previous_response.id")
    conversation = body.get("conversation")
    return Request(
        format=format,
        messages=messages,
        tools=_tools(recorded.tools),
        model=as_text(span.first(*_MODEL_KEYS) or body.get("model")),
        forced_tool=forced_tool(body.get("tool_choice")),
        previous_reply=as_text(previous) or None,
        conversation=as_text(as_object(conversation).get("id") or conversation) or None,
        results_follow_calls=format != "responses",
    )


def _format(span: Span, recorded: SpanContent) -> str:
    """The API that the request went to, which decides what may stand between a call and its result."""
    if format := format_of(recorded.history):
        return format
    is_named_so = span.name.lower().removeprefix("openai.") in ("response", "responses", "responses.create")
    if is_named_so or recorded.key == "input" or _reply_id(span).startswith("resp_"):
        return "responses"
    provider = as_text(span.first(*_PROVIDER_KEYS)).lower()
    return next((format for word, format in _FORMATS.items() if word in provider), "chat")


def _with_whole_turns(messages: list[Message], format: str) -> list[Message]:
    """Instrumentations write a message for each call of a batch, and for the words before them."""
    whole: list[Message] = []
    for message in messages:
        follows_the_model = bool(whole) and whole[-1].role == message.role == "assistant"
        if follows_the_model and (message.calls or format != "chat"):
            whole[-1] = merged([whole[-1], message])
        else:
            whole.append(message)
    return whole


def _system_text(system: Json) -> str:
    parts = as_objects(as_object(system).get("parts") or system)
    return "\n".join(as_text(part.get("content") or part.get("text")) for part in parts) or content_text(system)


def _tools(definitions: Json) -> dict[str, ToolSpec] | None:
    """None unless every tool is named, since a call to one that is missing would seem to be made up."""
    if not (isinstance(definitions, list) and all(isinstance(each, dict) for each in definitions)):
        return None
    tools = offered_tools(definitions)
    for tool in tools.values():
        schema = decoded(tool.parameters)
        tool.parameters = schema if isinstance(schema, dict) else None
    return None if any(map(is_hidden, tools)) else tools or None


def _reply(span: Span, recorded: Json, format: str) -> Reply:
    if isinstance(recorded, list):
        reply = read_listed_reply(recorded, format)
    else:
        reply = recorded if isinstance(recorded, Reply) else Reply()
    for said in filter(None, (reply.message, *reply._other_choices)):
        said.reasoning = ()  # a span's history leaves it out
    reply.id, reply.raw = _reply_id(span) or reply.id, None
    reply.finish_reason = reply.finish_reason or _finish_reason(span)
    reply.input_tokens = reply.input_tokens or as_count(span.first(*_INPUT_TOKENS))
    reply.output_tokens = reply.output_tokens or as_count(span.first(*_OUTPUT_TOKENS))
    has_arrived = reply.message is not None and _has_content(reply.message)
    failure = failure_of(span)
    if failure and not (has_arrived and reply.finish_reason not in ("", "error")):  # else what followed it has failed
        reply.error = str(failure)
        if not has_arrived:
            reply.status, reply.message, reply._other_choices = UNKNOWN_STATUS, None, ()
    return reply


def _reply_id(span: Span) -> str:
    if found := span.first("gen_ai.response.id", "ai.response.id"):
        return as_text(found)
    return as_text(as_object(decoded(span.attributes.get("output.value"))).get("id"))


def _finish_reason(span: Span) -> str:
    reasons = decoded(span.first("gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason"))
    return as_text(reasons[0] if reasons and isinstance(reasons, list) else reasons or None)


def _has_content(message: Message) -> bool:
    texts = [message.result.text] if message.result else [message.text, *(call.raw_arguments for call in message.calls)]
    return any(text and text != ABSENT and not is_hidden(text) for text in texts)


def _mark_gaps(message: Message, span: Span) -> Iterator[str]:
    """Arguments that are not whole are held against no schema, and a result that is not whole against no contract."""
    if result := message.result:
        gap = _gap_in(result.text, span)
        result._is_partial = bool(gap) or _is_marked_as_cut(result.text)  # the agent itself may have cut that one
        yield gap
    elif message.role == "assistant" and is_hidden(message.text):
        yield unread.HIDDEN
    for call in message.calls:
        text = call.raw_arguments
        gap = unread.CUT if _is_marked_as_cut(text) else _gap_in(text, span)
        if gap or is_partly_hidden(text):
            call.kind, call._is_partial = "other", True
        if text != ABSENT:  # as they may be for a tool that takes none
            yield gap


def _gap_in(text: str, span: Span) -> str:
    if text == ABSENT or is_hidden(text):
        return unread.HIDDEN
    return unread.CUT if is_unfinished_json(text) and has_the_limits_length(text, span) else ""


def _is_marked_as_cut(text: str) -> bool:
    return is_unfinished_json(text) and ends_with_a_cut_mark(text)


def _forget_item_ids(messages: list[Message]) -> None:
    """OpenLLMetry records the id of a call's item, "fc_...", in place of the `call_id` that its result carries."""
    for message in messages:
        message.calls = tuple(
            replace(call, id="", raw={}) if call.id.startswith("fc_") and "call_id" not in call.raw else call
            for call in message.calls
        )


def _lacks_ids(request: Request, said: list[Message], *, has_failed: bool) -> bool:
    """Whether the API has no ids, or the instrumentation leaves them out. A provider would have refused their lack."""
    if request.format in ("gemini", "ollama"):
        return True
    messages = request.messages + said
    calls_lack_them = any(not call.id and lacks_id(call.raw) for message in messages for call in message.calls)
    results = [message for message in messages if message.result]
    results_lack_them = bool(results) and not any(each.result and each.result.call_id for each in results)
    return calls_lack_them or (results_lack_them and not has_failed and all(lacks_id(each.raw) for each in results))
