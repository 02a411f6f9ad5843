"""Where each convention keeps a request's history, its reply and its tools."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from harness.base.jsonvalues import Json, JsonObject
from harness.sources.logged.values import decoded, object_in
from harness.sources.spans.content.attributes import is_full, is_hidden, numbered
from harness.sources.spans.content.events import message_events
from harness.sources.spans.content.replies import is_a_providers_reply, reply_in
from harness.sources.spans.span import Span
from harness.wire import is_message
from harness.wire.fields import as_object, as_objects, as_text

DROPPED = object()
"""Stands for a list of which the SDK has dropped some attributes."""

_HISTORY_KEYS = ("messages", "input", "contents")


class SpanContent(NamedTuple):
    """What one convention has. Each part is a list, None where it is absent, or text that is hidden or cut off."""

    history: Json = None
    reply: Json = None
    """Or a Reply, where the span holds the provider's own."""
    tools: Json = None
    system: Json = None
    key: str = "messages"
    """What a finding calls the history."""


def contents_in(span: Span) -> Iterator[SpanContent]:
    """The one that is nearest to what was sent comes first."""
    return (read(span) for read in _CONVENTIONS)


def request_body(span: Span) -> JsonObject:
    """The arguments of the SDK's call, as far as they are recorded as one object."""
    keys = ("input.value", "langfuse.observation.input", "llm.invocation_parameters")
    return next((body for key in keys if (body := object_in(span.attributes.get(key)))), {})


def _gen_ai(span: Span) -> SpanContent:
    history, reply, tools, system = (
        decoded(span.attributes.get(f"gen_ai.{name}"))
        for name in ("input.messages", "output.messages", "tool.definitions", "system_instructions")
    )
    if tools is None:
        tools = _pydantic_ai_tools(span)
    return SpanContent(_parsed_items(history), _parsed_items(reply), _parsed_items(tools), system)


def _parsed_items(value: Json) -> Json:
    """An attribute may be a list of texts, each of which is JSON."""
    if isinstance(value, list):
        return list(map(decoded, value))
    return [value] if isinstance(value, dict) else value


def _pydantic_ai_tools(span: Span) -> list[Json] | None:
    parameters = object_in(span.attributes.get("model_request_parameters"))
    tools = as_objects(parameters.get("function_tools")) + as_objects(parameters.get("output_tools"))
    return [tool | {"parameters": tool.get("parameters_json_schema")} for tool in tools] or None


def _adk(span: Span) -> SpanContent:
    """With content turned off, both attributes are empty objects."""
    request, response = (
        decoded(span.attributes.get(f"gcp.vertex.agent.llm_{name}")) for name in ("request", "response")
    )
    config = as_object(as_object(request).get("config"))
    history = request.get("contents") if isinstance(request, dict) else request
    reply = reply_in(response) if isinstance(response, dict) else response
    return SpanContent(history, reply, config.get("tools"), config.get("system_instruction"), "contents")


def _openinference_bodies(span: Span) -> SpanContent:
    """Only a provider's own request and reply will do, since a framework's objects are better read from the rest."""
    request, reply = decoded(span.attributes.get("input.value")), decoded(span.attributes.get("output.value"))
    found = _from_body(request)
    if _is_only_the_prompt(found.history, span):
        found = SpanContent(tools=found.tools)
    return found._replace(reply=reply_in(reply) if is_a_providers_reply(reply) else None)


def _is_only_the_prompt(history: Json, span: Span) -> bool:
    """An `input.value` that was set by hand may hold the user's words, and not the history."""
    if not (isinstance(history, list) and all(entry.get("role") in ("system", "user") for entry in history)):
        return False
    listed = numbered(span.attributes, "llm.input_messages.").values()
    return any(message.get("message.role") in ("assistant", "tool") for message in listed)


def _openinference(span: Span) -> SpanContent:
    history = _list_of(span, "llm.input_messages.", _openinference_message, "message.role")
    reply = _list_of(span, "llm.output_messages.", _openinference_message, "message.role")
    tools = _list_of(span, "llm.tools.", lambda tool: decoded(tool.get("tool.json_schema")), "tool.json_schema")
    return SpanContent(history, reply, tools or request_body(span).get("tools"))


def _openinference_message(fields: JsonObject) -> JsonObject:
    message = {
        key: fields[f"message.{key}"]
        for key in ("role", "content", "name", "tool_call_id")
        if f"message.{key}" in fields
    }
    blocks = numbered(fields, "message.contents.").values()
    texts = [each.get("message_content.text") for each in blocks if each.get("message_content.type", "text") == "text"]
    if any(texts) and not message.get("content"):
        message["content"] = "".join(map(as_text, texts))
    calls = list(numbered(fields, "message.tool_calls.").values())
    calls = calls or [block for block in blocks if "tool_call.function.name" in block]
    message["tool_calls"] = [_without_prefixes(call, "tool_call.", "function.") for call in calls]
    if name := fields.get("message.function_call_name"):
        message["function_call"] = {"name": name, "arguments": fields.get("message.function_call_arguments_json")}
    return message


def _gen_ai_indexed(span: Span) -> SpanContent:
    history = _list_of(span, "gen_ai.prompt.", _indexed_message, "role")
    reply = _list_of(span, "gen_ai.completion.", _indexed_message, None)
    return SpanContent(history, reply, _list_of(span, "llm.request.functions.", _indexed_tool, "name"))


def _indexed_message(fields: JsonObject) -> JsonObject:
    message = {key: value for key, value in fields.items() if "." not in key}
    if calls := numbered(fields, "tool_calls."):
        message["tool_calls"] = [_without_prefixes(call, "function.") for call in calls.values()]
    if name := fields.get("function_call.name"):
        message["function_call"] = {"name": name, "arguments": fields.get("function_call.arguments")}
    if message.get("content") == "null" and calls:
        del message["content"]
    return message


def _indexed_tool(fields: JsonObject) -> JsonObject:
    schema = decoded(fields.get("parameters") or fields.get("input_schema") or fields.get("arguments"))
    return {"name": fields.get("name"), "description": fields.get("description"), "parameters": schema}


def _list_of(span: Span, prefix: str, read: Callable[[JsonObject], Json], needed: str | None) -> Json:
    """OpenInference starts at 1 where a request to the Responses API has no instructions."""
    items = numbered(span.attributes, prefix)
    if not items:
        return None
    first, last = min(items), max(items)
    lacks_a_field = needed is not None and any(needed not in item for item in items.values())
    if first > 1 or last - first >= len(items) or (is_full(span) and (first or lacks_a_field)):
        return DROPPED
    return list(map(read, items.values()))


def _without_prefixes(fields: JsonObject, *prefixes: str) -> JsonObject:
    for prefix in prefixes:
        fields = {key.removeprefix(prefix): value for key, value in fields.items()}
    return fields


def _gen_ai_events(span: Span) -> SpanContent:
    history, choices = message_events(span)
    return SpanContent(history or None, choices or None)


def _vercel(span: Span) -> SpanContent:
    text = span.first("ai.response.text", "ai.response.object", "ai.result.text")
    calls = span.first("ai.response.toolCalls", "ai.result.toolCalls")
    reply = None if text is None and calls is None else [{"role": "assistant", "content": text, "tool_calls": calls}]
    history, tools = (_parsed_items(decoded(span.first(f"ai.prompt.{name}"))) for name in ("messages", "tools"))
    return SpanContent(history, calls if isinstance(decoded(calls), str) else reply, tools)


def _whole_values(span: Span) -> SpanContent:
    """Langfuse's input and output, and the first GenAI conventions' prompt and completion, may hold anything."""
    request = decoded(span.first("langfuse.observation.input", "gen_ai.prompt"))
    reply = decoded(span.first("langfuse.observation.output", "gen_ai.completion"))
    if isinstance(request, str) and not request.lstrip().startswith(("{", "[")):
        request = [{"role": "user", "content": request}]
    if isinstance(reply, str) and reply.startswith(('{"role"', '{"id"', '{"arguments"', '[{"')):
        return _from_body(request)._replace(reply=reply)
    return _from_body(request)._replace(reply=reply_in(reply))


def _plain_texts(span: Span) -> SpanContent:
    """A prompt and its completion, as of a model that takes no messages."""
    prompt = span.first("gen_ai.input.messages", "input.value")
    answer = span.first("gen_ai.output.messages", "output.value")
    are_plain = all(_is_plain_text(each) for each in (prompt, answer))
    if not are_plain or numbered(span.attributes, "llm.input_messages."):
        return SpanContent()
    return SpanContent([{"role": "user", "content": prompt}], [{"role": "assistant", "content": answer}])


def _is_plain_text(value: Json) -> bool:
    return isinstance(value, str) and not value.lstrip().startswith(("{", "[")) and not is_hidden(value)


def _from_body(body: Json) -> SpanContent:
    if isinstance(body, str):
        return SpanContent(history=body if body.lstrip().startswith(("{", "[")) else None)
    fields = body if isinstance(body, dict) else {"messages": body}
    key = next((key for key in _HISTORY_KEYS if fields.get(key)), "messages")
    history, config = fields.get(key), as_object(fields.get("config"))
    if isinstance(history, str):
        history = [{"role": "user", "content": history}]
    if not (isinstance(history, list) and history and all(map(_is_an_entry, history))):
        return SpanContent()
    definitions = [entry["content"] for entry in history if _is_a_definition(entry)]
    tools = fields.get("tools") or fields.get("functions") or config.get("tools") or definitions or None
    system = fields.get("system") or fields.get("instructions") or config.get("system_instruction")
    return SpanContent([entry for entry in history if not _is_a_definition(entry)], None, tools, system, key)


def _is_an_entry(value: Json) -> bool:
    return isinstance(value, dict) and ("role" in value or is_message(value))


def _is_a_definition(entry: JsonObject) -> bool:
    """Langfuse's handler for LangChain lists the tools on offer as messages."""
    is_unaddressed = entry.get("role") == "tool" and "tool_call_id" not in entry
    return is_unaddressed and not as_object(entry.get("content")).keys().isdisjoint(("function", "name", "type"))


_CONVENTIONS = (
    _openinference_bodies,
    _gen_ai,
    _adk,
    _openinference,
    _gen_ai_indexed,
    _gen_ai_events,
    _vercel,
    _whole_values,
    _plain_texts,
)
