"""A request as replay compares it: without what differs between two runs of the same agent."""

from collections.abc import Callable

from harness.base.jsonvalues import Json, JsonObject, parse
from harness.wire.anthropic.read import previous_message
from harness.wire.fields import as_object, is_text_part
from harness.wire.responses.read import OUTPUTS

# These label a request for caches, dashboards and abuse checks. The model never sees them.
_PER_RUN_FIELDS = ("prompt_cache_key", "safety_identifier", "user", "metadata", "client_metadata", "session_id")


def comparable(format: str, body: Json, result_filter: Callable[[Json], Json]) -> JsonObject:
    """The body, which is left as it is, with call ids numbered and JSON text parsed. Unchanged parts are shared."""
    compared = {key: value for key, value in as_object(body).items() if key not in _PER_RUN_FIELDS}
    held = compared.get("previous_response_id") or compared.get("conversation") or previous_message(compared)
    history = _History(result_filter, server_holds_calls=bool(held))
    key = "input" if format == "responses" else "messages"
    if key in compared:
        rewrite = {"chat": history.chat_message, "responses": history.item, "anthropic": history.anthropic_message}
        compared[key] = _each(compared[key], rewrite[format])
    return compared


class _History:
    def __init__(self, result_filter: Callable[[Json], Json], server_holds_calls: bool) -> None:
        self._filter = result_filter
        self._server_holds_calls = server_holds_calls
        self._aliases: dict[str, str] = {}

    def chat_message(self, message: JsonObject) -> JsonObject:
        if message.get("role") in ("tool", "function"):
            return self._result(message, "tool_call_id", "content")
        if message.get("tool_calls"):
            return message | {"tool_calls": _each(message["tool_calls"], self._chat_call)}
        if message.get("function_call"):
            return message | {"function_call": _with_parsed_arguments(message["function_call"])}
        return message

    def item(self, item: JsonObject) -> JsonObject:
        if "call_id" not in item:
            return item
        if str(item.get("type")) in OUTPUTS:
            return self._result(item, "call_id", "output")
        return self._renamed(_with_parsed_arguments(item), "call_id")

    def anthropic_message(self, message: JsonObject) -> JsonObject:
        if isinstance(message.get("content"), list):
            return message | {"content": _each(message["content"], self._block)}
        return message

    def _chat_call(self, call: JsonObject) -> JsonObject:
        if "function" in call:
            call = call | {"function": _with_parsed_arguments(call["function"])}
        return self._renamed(call, "id")

    def _block(self, block: JsonObject) -> JsonObject:
        if block.get("type") == "tool_result":
            return self._result(block, "tool_use_id", "content")
        return self._renamed(block, "id") if block.get("type") == "tool_use" else block

    def _renamed(self, holder: JsonObject, key: str) -> JsonObject:
        call_id = holder.get(key)
        if not (call_id and isinstance(call_id, str)):
            return holder
        return holder | {key: self._aliases.setdefault(call_id, f"<call {len(self._aliases) + 1}>")}

    def _result(self, result: JsonObject, id_key: str, key: str) -> JsonObject:
        call_id = result.get(id_key)
        if not self._server_holds_calls or str(call_id) in self._aliases:  # else the id is the server's, and counts
            result = self._renamed(result, id_key)
        if key not in result:
            return result

        def value_of(text: Json) -> Json:
            value = _parsed(text)
            if call_id and isinstance(value, dict) and call_id in value.values():  # a receipt that names its call
                value = {name: result[id_key] if field == call_id else field for name, field in value.items()}
            return self._filter(value)

        def part_of(part: JsonObject) -> JsonObject:
            return part | {"text": value_of(part.get("text"))} if is_text_part(part) else part

        content = result[key]
        has_parts = isinstance(content, list) and any(map(is_text_part, content))
        return result | {key: _each(content, part_of) if has_parts else value_of(content)}


def _each(entries: Json, rewrite: Callable[[JsonObject], JsonObject]) -> Json:
    if not isinstance(entries, list):
        return entries
    return [rewrite(entry) if isinstance(entry, dict) else entry for entry in entries]


def _with_parsed_arguments(function: Json) -> Json:
    if isinstance(function, dict) and "arguments" in function:
        return function | {"arguments": _parsed(function["arguments"])}
    return function


def _parsed(text: Json) -> Json:
    try:
        return parse(text) if isinstance(text, str) else text
    except ValueError:
        return text
