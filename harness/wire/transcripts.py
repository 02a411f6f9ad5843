"""Read a logged conversation whose format nobody has stated."""

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import show
from harness.trace.messages import Request
from harness.wire.fields import as_objects, as_text
from harness.wire.formats import read_request
from harness.wire.responses.read import CALLS, OUTPUTS

_ROLES = ("user", "assistant", "tool", "system", "developer", "function")
_ITEM_TYPES = {*CALLS, *OUTPUTS, "reasoning", "item_reference"}
_BLOCK_FORMATS = {
    **dict.fromkeys(("tool_use", "tool_result", "server_tool_use"), "anthropic"),
    **dict.fromkeys(("input_text", "output_text"), "responses"),
}
# Blocks that hold calls in a spelling that we do not read. Passing over them would report "no calls".
_FOREIGN_BLOCKS = {
    **dict.fromkeys(("toolUse", "toolResult"), "Bedrock Converse"),
    **dict.fromkeys(("tool-call", "tool-result"), "the Vercel AI SDK"),
    **dict.fromkeys(("tool_call", "toolCall"), "a framework's own messages"),
}


def read_transcript(value: Json) -> Request:
    """From a list of messages or a request body. Raises a UsageError, without a place, for anything else."""
    body = {"messages": value} if isinstance(value, list) else value
    if not isinstance(body, dict):
        raise UsageError(f"not a transcript: {show(value, 60)}")
    key = "messages" if "messages" in body else "input"
    entries = body.get(key)
    if key == "input" and isinstance(entries, str) and "model" in body:
        format = "responses"
    elif isinstance(entries, list) and entries:
        format = _format_of(entries) or ("responses" if key == "input" else "anthropic" if "system" in body else "chat")
    elif "contents" in body:
        raise _unsupported("Gemini generateContent")
    else:
        raise UsageError("the list of messages is empty" if entries == [] else f"not a transcript: {show(value, 60)}")
    home = "input" if format == "responses" else "messages"
    request = read_request(format, body if key == home else {**body, home: entries})
    if key != home:
        for message in request.messages:
            message.path = message.path.replace(home, key, 1)
    if not (body.get("tools") or body.get("functions")):
        request.tools = None
    return request


def is_message(value: Json) -> bool:
    """Whether this is one entry of a conversation, rather than something that holds a conversation."""
    return isinstance(value, dict) and (value.get("role") in _ROLES or as_text(value.get("type")) in _ITEM_TYPES)


def _format_of(entries: list[Json]) -> str | None:
    """The format that the entries give away, if they do. Each must be a message, and their calls of one format."""
    found, strays = set(), []
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict):
            raise _no_message(index, entry)
        role = entry.get("role")
        if role not in _ROLES:
            if as_text(entry.get("type")) in _ITEM_TYPES:
                found.add("responses")
            else:
                strays.append(index)
        elif role == "tool" or role == "function" or (role == "assistant" and _holds_chat_calls(entry)):
            found.add("chat")
        if not isinstance(entry.get("content"), str):
            found |= _formats_in_content(entry)
    if len(found) > 1:
        raise UsageError(f"mixes the formats {' and '.join(sorted(found))}")
    for index in strays:
        kind = as_text(entries[index].get("type"))
        if not (kind.endswith("_call") or (kind and "responses" in found)):  # an item that the server handles
            raise _no_message(index, entries[index])
    return found.pop() if found else "responses" if strays else None


def _holds_chat_calls(entry: JsonObject) -> bool:
    return bool(entry.get("tool_calls") or entry.get("function_call"))


def _formats_in_content(entry: JsonObject) -> set[str]:
    if "parts" in entry:
        raise _unsupported("messages made of `parts` (Gemini, pydantic-ai, OpenTelemetry)")
    found = set()
    for block in as_objects(entry.get("content")):
        kind = as_text(block.get("type")) or next(iter(block), "")
        if kind in _FOREIGN_BLOCKS:
            raise _unsupported(_FOREIGN_BLOCKS[kind])
        if kind in _BLOCK_FORMATS:
            found.add(_BLOCK_FORMATS[kind])
    return found


def _no_message(index: int, entry: Json) -> UsageError:
    return UsageError(f"not a transcript: entry {index} is not a message with a known role: {show(entry, 60)}")


def _unsupported(name: str) -> UsageError:
    return UsageError(f"unsupported format: {name}; Chat Completions, Responses and Anthropic Messages are read")
