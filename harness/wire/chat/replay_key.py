"""A request as replay compares it."""

from harness.base.jsonvalues import JsonObject
from harness.wire.protocol import ResultFilter
from harness.wire.replay_keys import (
    CallNormaliser,
    comparable_body,
    names_server_history,
    rewrite_each,
    with_parsed_arguments,
)


def replay_key(body: JsonObject, _url: str, result_filter: ResultFilter) -> JsonObject:
    normalise = CallNormaliser(result_filter, server_holds_calls=names_server_history(body))

    def comparable_call(call: JsonObject) -> JsonObject:
        if "function" in call:
            call = call | {"function": with_parsed_arguments(call["function"])}
        return normalise.call(call, "id")

    def comparable_message(message: JsonObject) -> JsonObject:
        if message.get("role") in ("tool", "function"):
            return normalise.result(message, "tool_call_id", "content")
        if message.get("tool_calls"):
            return message | {"tool_calls": rewrite_each(message["tool_calls"], comparable_call)}
        if message.get("function_call"):
            return message | {"function_call": with_parsed_arguments(message["function_call"])}
        return message

    return comparable_body(body, "messages", comparable_message)
