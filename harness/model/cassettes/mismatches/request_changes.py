"""What has changed between a recorded request and the one that was sent, in a user's words and in any format."""

from collections.abc import Iterator

from harness.base.jsonvalues import JsonObject, KeyPath, equal, format_path
from harness.base.text import count
from harness.checks.rules.cassettes import RequestChange
from harness.model.cassettes.mismatches.tool_changes import tool_changes
from harness.model.cassettes.mismatches.value_changes import differences, value_diff
from harness.trace.messages import Message, Request, ToolSpec
from harness.trace.tools import Tools
from harness.wire import read_request
from harness.wire.declarations import is_run_by_google
from harness.wire.fields import as_objects
from harness.wire.formats import format_named

_TOOL_LISTS = ("tools", "functions")
_SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")
_KINDS = {"user": "a user message", "assistant": "a reply in the history", "tool": "a tool result"}


def request_changes(recorded: JsonObject, sent: JsonObject, format: str) -> list[RequestChange]:
    """Both are as replay compares them. `format` is empty for a request that is not to a model."""
    if "(URL)" in sent:
        return [RequestChange("a tool's own request changed", value_diff(recorded, sent))]
    if recorded["(API)"] != sent["(API)"]:
        return [RequestChange("the API changed", value_diff(recorded["(API)"], sent["(API)"]))]
    if not format:
        return [RequestChange(f"the request {sent['(API)']} changed", value_diff(recorded["body"], sent["body"]))]
    old, new = read_request(format, recorded), read_request(format, sent)
    key = format_named(format).in_logs.history_key
    of_tools, of_system = list(tool_changes(_tools_of(old), _tools_of(new))), list(_system_changes(old, new))
    of_history = list(_history_changes(old, new))
    if not (of_history or of_system or of_tools or equal(recorded.get(key), sent.get(key))):
        of_history = [RequestChange("the history changed", value_diff(recorded.get(key), sent.get(key)))]
    explained = {key, *(_TOOL_LISTS if of_tools else ()), *(_SYSTEM_KEYS if of_system else ())}
    return [*of_system, *of_tools, *_parameter_changes(recorded, sent, explained), *of_history]


def is_in_the_tools(path: KeyPath) -> bool:
    return bool(path) and path[0] in (*_TOOL_LISTS, "toolConfig")


def _tools_of(request: Request) -> Tools:
    """With those that Google runs, which Gemini's reader leaves out."""
    hosted = [entry for entry in as_objects(request.raw.get("tools")) if is_run_by_google(entry)]
    return (request.tools or {}) | {name: ToolSpec(name, raw={name: entry[name]}) for entry in hosted for name in entry}


def _system_changes(old: Request, new: Request) -> Iterator[RequestChange]:
    before = [message for message in old.messages if message.role == "system"]
    after = [message for message in new.messages if message.role == "system"]
    diff = value_diff("\n".join(each.text for each in before), "\n".join(each.text for each in after))
    if not diff:  # the words are the same, but something like a cache mark may differ
        diff = value_diff([each.raw for each in before], [each.raw for each in after])
    if diff:
        yield RequestChange("the system prompt changed", diff)


def _parameter_changes(recorded: JsonObject, sent: JsonObject, explained: set[str]) -> Iterator[RequestChange]:
    for path, old, new in differences(_without(recorded, explained), _without(sent, explained)):
        subject = "the model" if path == ("model",) else f"the parameter {format_path(path)}"
        are_model_names = path == ("model",) and isinstance(old, str) and isinstance(new, str)
        diff = f"[-{old}-]{{+{new}+}}" if are_model_names else value_diff(old, new)
        yield RequestChange(f"{subject} changed", diff)


def _without(body: JsonObject, keys: set[str]) -> JsonObject:
    """Bedrock keeps its tools in `toolConfig`, beside the choice of one."""
    rest = {key: value for key, value in body.items() if key not in keys}
    config = rest.pop("toolConfig", None)
    if isinstance(config, dict) and (config := _without(config, keys)):
        rest["toolConfig"] = config
    return rest


def _history_changes(old: Request, new: Request) -> Iterator[RequestChange]:
    before = [message for message in old.messages if message.role != "system"]
    after = [message for message in new.messages if message.role != "system"]
    if roles := value_diff(" ".join(each.role for each in before), " ".join(each.role for each in after)):
        more = len(after) - len(before)
        how = f"has {count(abs(more), 'message')} {'more' if more > 0 else 'fewer'}" if more else "is in another order"
        yield RequestChange(f"the history {how}", roles)
        return
    tools = {call.id: call.name for message in after for call in message.calls}
    changes: dict[str, RequestChange] = {}
    for one, other in zip(before, after, strict=True):
        if diff := value_diff(_content_of(one), _content_of(other)):
            tool = other.result and (other.result._tool or tools.get(other.result.call_id))
            what = f"the result of {tool} changed" if tool else f"{_KINDS[other.role]} changed"
            changes.setdefault(what, RequestChange(what, diff))
    yield from changes.values()


def _content_of(message: Message) -> object:
    if message.result:
        return message.result.value
    calls = [{"name": call.name, "arguments": call.arguments or call.raw_arguments} for call in message.calls]
    return {"text": message.text, "calls": calls} if calls else message.text
