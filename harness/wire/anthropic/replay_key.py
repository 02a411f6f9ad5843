"""A request as replay compares it."""

from harness.base.jsonvalues import JsonObject
from harness.wire.anthropic.read import previous_message
from harness.wire.protocol import ResultFilter
from harness.wire.replay_keys import CallNormaliser, comparable_body, names_server_history, rewrite_each


def replay_key(body: JsonObject, _url: str, result_filter: ResultFilter) -> JsonObject:
    server_holds_calls = names_server_history(body) or bool(previous_message(body))
    normalise = CallNormaliser(result_filter, server_holds_calls=server_holds_calls)

    def comparable_block(block: JsonObject) -> JsonObject:
        if block.get("type") == "tool_result":
            return normalise.result(block, "tool_use_id", "content")
        if block.get("type") == "tool_use":
            return normalise.call(block, "id")
        return block

    def comparable_message(message: JsonObject) -> JsonObject:
        if isinstance(message.get("content"), list):
            return message | {"content": rewrite_each(message["content"], comparable_block)}
        return message

    return comparable_body(body, "messages", comparable_message)
