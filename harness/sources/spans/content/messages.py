"""Read recorded messages. Instrumentations mix the conventions' own parts with the blocks of every provider."""

from collections.abc import Iterator
from dataclasses import replace

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import show
from harness.sources.logged.values import decoded, first_not_null
from harness.trace.messages import Call, Message, Result, Role
from harness.wire import names_calls_or_results, read_request
from harness.wire.fields import as_object, as_objects, as_text, read_result
from harness.wire.unread.keys import TEXT, key_for

ABSENT = "(not recorded)"
"""Stands for a result, or for arguments, that a span leaves out."""

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("assistant", "model", "ai", "chatbot", "tool-call"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}
_USUAL_ROLES = (*_ROLES, "user", None)
_TEXTS = ("text", "input_text", "output_text", "refusal")
_CALLS = ("tool_call", "tool_use", "tool-call", "function_call", "toolUse")
_RESULTS = ("tool_call_response", "tool_result", "tool-result", "function_response", "toolResult")
_OTHER_KINDS = ("image", "image_url", "reasoning", "thinking")
_ID_KEYS = ("tool_call_id", "tool_use_id", "toolCallId", "toolUseId", "call_id", "id")
_ARGUMENT_KEYS = ("arguments", "args", "input")
_RESULT_KEYS = ("response", "result", "output", "content")
_RUN_BY_THE_PROVIDER = ("server_", "mcp_", "web_", "code_", "bash_code_", "text_editor_code_", "tool_search")


def format_of(entries: list[Json]) -> str | None:
    """The name of the wire format, for the two whose entries are not messages with blocks."""
    for entry in as_objects(entries):
        if "role" not in entry and ("call_id" in entry or entry.get("type") in ("reasoning", "item_reference")):
            return "responses"
        parts = as_objects(entry.get("parts"))
        if parts and not any("type" in part or "content" in part for part in parts):
            return "gemini"
    return None


def read_messages(entries: list[Json], key: str) -> list[Message]:
    """`key` names the list in each message's path. Raises a UsageError, without a place, for what is no message."""
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict):
            raise UsageError(f"{key}[{index}] is not a message: {show(entry, 60)}")
    if format := format_of(entries):
        own_key = "input" if format == "responses" else "contents"
        messages = read_request(format, {own_key: entries}).messages
        return [replace(each, path=each.path.replace(own_key, key, 1), reasoning=()) for each in messages]
    messages = []
    for index, entry in enumerate(entries):
        is_a_result = entry.get("role") not in _USUAL_ROLES and _names_a_tool(entry.get("role"), messages)
        usual = entry | {"role": "tool", "name": entry["role"]} if is_a_result else entry
        messages += _messages(usual, f"{key}[{index}]")
    return messages


def _names_a_tool(role: Json, earlier: list[Message]) -> bool:
    """Langfuse's handler for LangChain in JavaScript gives a result its tool's name as its role."""
    return any(call.name == role for message in earlier for call in message.calls)


def merged(messages: list[Message]) -> Message:
    """One message of the model's, from the several that were recorded for it."""
    calls = tuple(call for message in messages for call in message.calls)
    return replace(messages[0], text="".join(message.text for message in messages), calls=calls)


def _messages(entry: JsonObject, path: str) -> Iterator[Message]:
    role = _ROLES.get(as_text(entry.get("role") or entry.get("type")).lower().removeprefix("messagerole."), "user")
    blocks = _blocks(entry)
    if role == "tool" and not lacks_id(entry):  # a result's own data may look like anything
        blocks = [(kind, block) for kind, block in blocks if kind in _RESULTS or (kind in _TEXTS and _has_text(block))]
    calls = [_call(call) for call in _listed_calls(entry)]
    texts, results, listed_ids = [], [], {call.id for call in calls}
    for kind, block in blocks:
        if kind in _TEXTS:
            texts.append(_text_of(block, path))
        elif block.get("builtin") or block.get("providerExecuted") or kind.startswith(_RUN_BY_THE_PROVIDER):
            continue
        elif kind in _CALLS:
            call = _call(block)
            if call.id not in listed_ids:
                calls.append(call)
        elif kind in _RESULTS:
            results.append(_result(block))
        elif names_calls_or_results(kind):
            raise UsageError(f"{path}: a part of the type {kind!r} is not read")
    if role == "assistant" or (role == "tool" and calls and not results and lacks_id(entry)):
        answered = {result.call_id for result in results}  # within the model's own message, so by the provider
        own_calls = tuple(call for call in calls if call.id not in answered)
        yield Message("assistant", "".join(texts) or as_text(entry.get("refusal")), own_calls, path=path, raw=entry)
        return
    if role == "tool" and not results:
        results = [_result({"content": "".join(texts)} | entry if texts else entry)]
    yield from (Message("tool", result=result, path=path, raw=entry) for result in results)
    if role != "tool" and (any(texts) or not results):
        yield Message(role, "".join(texts), path=path, raw=entry)


def _has_text(block: JsonObject) -> bool:
    return first_not_null(block, "content", "text") is not None


def _text_of(block: JsonObject, path: str) -> str:
    text = first_not_null(block, "content", "text", "refusal")
    if text is None and (key := key_for(TEXT, block)):
        raise UsageError(f"{path}: a part has its text under {key!r}, which is not read")
    return as_text(text)


def _blocks(entry: JsonObject) -> list[tuple[str, JsonObject]]:
    """Each with its type. Some instrumentations write a list of blocks as JSON text."""
    content = entry.get("parts") or entry.get("content")
    if isinstance(content, str) and content.startswith("[{"):
        inner = as_objects(decoded(content))
        kinds = {_typed(block)[0] for block in inner}
        are_blocks = bool(kinds) and kinds <= {*_TEXTS, *_CALLS, *_RESULTS, *_OTHER_KINDS}
        is_a_result = entry.get("role") == "tool" and not (kinds == {"tool_call"} and lacks_id(entry))
        if not kinds.isdisjoint(_RESULTS) or (not is_a_result and (are_blocks or kinds & {*_CALLS})):
            content = inner
    return [_typed(block) for block in (content if isinstance(content, list) else [content]) if block is not None]


def _typed(block: Json) -> tuple[str, JsonObject]:
    """Bedrock's blocks have no `type`, and put their content under its name."""
    if not isinstance(block, dict):
        return "text", {"text": block}
    if "arguments" in as_object(block.get("function")) or ("type" not in block and _is_a_vercel_call(block)):
        return "tool_call", block
    if "type" in block:
        return as_text(block["type"]), block
    kind = next((kind for kind in (*_CALLS, *_RESULTS) if isinstance(block.get(kind), dict)), None)
    if kind:
        return kind, block[kind]
    return "text" if block.keys() & {"text", "content"} else "", block


def _is_a_vercel_call(block: JsonObject) -> bool:
    return block.keys() >= {"toolCallId", "toolName"} and block.keys().isdisjoint(_RESULT_KEYS)


def _listed_calls(entry: JsonObject) -> list[JsonObject]:
    """LangChain keeps what the provider sent under `additional_kwargs`."""
    extra = as_object(entry.get("additional_kwargs"))
    calls = as_objects(decoded(entry.get("tool_calls") or entry.get("toolCalls") or extra.get("tool_calls")))
    legacy = as_object(entry.get("function_call") or extra.get("function_call"))
    return calls or ([legacy] if legacy.get("name") else [])


def _call(entry: JsonObject) -> Call:
    fields = as_object(entry.get("function") or entry.get("custom")) or entry
    name = as_text(first_not_null(fields, "name", "toolName"))
    arguments = as_text(first_not_null(fields, *_ARGUMENT_KEYS))
    call = Call(as_text(first_not_null(entry, *_ID_KEYS)), name, arguments, raw=entry)
    if entry.get("type") == "custom":
        call.kind = "other"
    elif fields.keys().isdisjoint(_ARGUMENT_KEYS):
        call.raw_arguments = ABSENT
    return call


def _result(entry: JsonObject) -> Result:
    content = first_not_null(entry, *_RESULT_KEYS)
    is_error = entry.get("is_error") or entry.get("isError") or entry.get("status") == "error"
    if entry.keys().isdisjoint(_RESULT_KEYS):
        content = ABSENT
    elif "toolCallId" in entry and as_object(content).keys() >= {"type", "value"}:  # as the Vercel AI SDK wraps it
        content, is_error = content["value"], as_text(content["type"]).startswith("error")
    elif "toolUseId" in entry:
        content = bedrock_text(content)
    result = read_result(as_text(first_not_null(entry, *_ID_KEYS)), content, True if is_error else None)
    result._tool = "" if result.call_id else as_text(first_not_null(entry, "name", "toolName"))
    return result


def bedrock_text(blocks: Json) -> str:
    return "".join(as_text(first_not_null(block, "text", "json")) for block in as_objects(blocks)) or as_text(blocks)


def lacks_id(entry: Json) -> bool:
    """Whether no id was recorded, as opposed to an empty one."""
    return first_not_null(as_object(entry), *_ID_KEYS) is None
