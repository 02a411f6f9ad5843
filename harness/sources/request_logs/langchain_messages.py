"""LangChain's own messages, as it serialises them. They are read as the Chat Completions messages that they mirror."""

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import show
from harness.trace.messages import Message, Reply, Request
from harness.wire import read_request
from harness.wire.chat import CHAT
from harness.wire.fields import as_object, as_objects, as_text, content_text

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "function"}


def is_langchain_message(value: Json) -> bool:
    """In any of three forms: as a constructor's `kwargs`, under `data`, or flat."""
    return isinstance(value, dict) and "role" not in value and bool(_role_of(value))


def fields_of(message: JsonObject) -> JsonObject:
    return as_object(message.get("kwargs")) or as_object(message.get("data")) or message


def read_history(entries: list[Json], parameters: JsonObject) -> Request:
    """Raises a UsageError, without a place, for an entry that is no message."""
    request = read_request("chat", parameters | {"messages": list(map(_as_chat, entries))})
    request.raw = None  # not what the provider was sent, so its shape proves nothing
    if not parameters.get("tools") and not parameters.get("functions"):
        request.tools = None
    for message in request.messages:
        if message.result and message.raw.get("status") == "error":
            message.result.is_error = True
    return request


def read_generation(generation: JsonObject) -> Reply:
    """One entry of an LLMResult's `generations`. That of a plain LLM has only text."""
    if not isinstance(generation.get("message"), dict):
        return Reply(message=Message("assistant", as_text(generation.get("text"))))
    fields = fields_of(generation["message"])
    details = as_object(generation.get("generation_info")) | as_object(fields.get("response_metadata"))
    usage = as_object(fields.get("usage_metadata"))
    choice = {
        "message": _as_chat(generation["message"]),
        "finish_reason": details.get("finish_reason") or details.get("stop_reason"),
    }
    tokens = {"prompt_tokens": usage.get("input_tokens"), "completion_tokens": usage.get("output_tokens")}
    return CHAT.read_reply({"id": details.get("id") or fields.get("id"), "choices": [choice], "usage": tokens})


def _role_of(message: JsonObject) -> str:
    """The class is named as "AIMessageChunk" or as "ai"."""
    path = message.get("id")
    name = as_text(path[-1] if "lc" in message and isinstance(path, list) and path else message.get("type"))
    name = name.removesuffix("Chunk").removesuffix("Message").lower()
    if name == "chat":
        name = as_text(fields_of(message).get("role"))
        return _ROLES.get(name, name)
    return _ROLES.get(name, "")


def _as_chat(entry: Json) -> JsonObject:
    if isinstance(entry, dict) and "role" in entry and not _role_of(entry):
        return entry
    if not (isinstance(entry, dict) and (role := _role_of(entry))):
        raise UsageError(f"not one of LangChain's messages: {show(entry, 60)}")
    fields = fields_of(entry)
    content = fields.get("content")
    if role in ("tool", "function"):
        return {"role": role, "content": content} | {key: fields.get(key) for key in ("tool_call_id", "name", "status")}
    if any(block.get("type") == "tool_result" for block in as_objects(content)):
        raise UsageError("a result inside a HumanMessage is not read; it belongs in a ToolMessage")
    message: JsonObject = {"role": role, "content": content_text(content)}
    extra = as_object(fields.get("additional_kwargs"))
    if calls := _calls(fields) or extra.get("tool_calls"):
        message["tool_calls"] = calls
    elif extra.get("function_call"):
        message["function_call"] = extra["function_call"]
    return message


def _calls(fields: JsonObject) -> list[JsonObject]:
    """A call whose arguments could not be parsed keeps them as text."""
    calls = as_objects(fields.get("tool_calls")) + as_objects(fields.get("invalid_tool_calls"))
    functions = [
        as_object(call.get("function")) or {"name": call.get("name"), "arguments": as_text(call.get("args"))}
        for call in calls
    ]
    return [
        {"id": call.get("id"), "type": "function", "function": function}
        for call, function in zip(calls, functions, strict=True)
    ]
