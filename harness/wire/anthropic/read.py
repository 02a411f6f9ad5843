"""Read requests and whole replies. Consecutive assistant messages are one turn, as they are for the provider."""

from collections.abc import Iterator
from itertools import groupby

from harness.base.jsonvalues import Json, JsonObject
from harness.trace.messages import Call, Message, Reply, Request, Result
from harness.wire.fields import as_count, as_object, as_objects, as_role, as_text, content_text, json_text, result_text
from harness.wire.tools import forced_tool, offered_tools


def request(body: JsonObject) -> Request:
    messages = _messages(body.get("messages"))
    if system := body.get("system"):
        messages.insert(0, Message("system", content_text(system), path="system", raw=system))
    previous = previous_message(body)
    return Request(
        "anthropic",
        messages,
        None if previous and "tools" not in body else offered_tools(body.get("tools")),
        as_text(body.get("model")),
        body.get("stream") is True,
        forced_tool(body.get("tool_choice")),
        previous,
        raw=body,
    )


def previous_message(body: JsonObject) -> str | None:
    """In a thread, as the SDK's tool runner uses, the server holds the history, the system prompt and the tools."""
    return as_text(as_object(body.get("thread")).get("previous_message_id")) or None


def reply(document: JsonObject) -> Reply:
    usage = as_object(document.get("usage"))
    return Reply(
        message=_assistant([document], "content") if isinstance(document.get("content"), list) else None,
        id=as_text(document.get("id")),
        finish_reason=as_text(document.get("stop_reason")),
        input_tokens=as_count(usage.get("input_tokens")),
        output_tokens=as_count(usage.get("output_tokens")),
    )


def _messages(entries: Json) -> list[Message]:
    messages: list[Message] = []
    numbered = [pair for pair in enumerate(entries if isinstance(entries, list) else ()) if isinstance(pair[1], dict)]
    for is_assistant, group in groupby(numbered, lambda pair: pair[1].get("role") == "assistant"):
        run = list(group)
        if is_assistant:
            turns = _last_turns(run) if run[-1] is numbered[-1] else [run]
            messages += [_assistant([entry for _, entry in turn], f"messages[{turn[0][0]}]") for turn in turns]
        else:
            for index, entry in run:
                messages += _results_and_text(entry, f"messages[{index}]")
    return messages


def _last_turns(run: list[tuple[int, JsonObject]]) -> list[list[tuple[int, JsonObject]]]:
    """At the very end, a message after the last call shows that the talk went on, so the call is not pending."""
    for position in reversed(range(len(run))):
        if any(block.get("type") == "tool_use" for block in as_objects(run[position][1].get("content"))):
            return list(filter(None, [run[: position + 1], run[position + 1 :]]))
    return [run]


def _assistant(entries: list[JsonObject], path: str) -> Message:
    calls, reasoning = [], []
    for entry in entries:
        for block in as_objects(entry.get("content")):
            kind = block.get("type")
            if kind == "tool_use":
                arguments = _arguments(block)
                calls.append(Call(as_text(block.get("id")), as_text(block.get("name")), arguments, "function", block))
            elif kind in ("thinking", "redacted_thinking") and (seal := block.get("signature") or block.get("data")):
                reasoning.append((kind, as_text(seal)))
    text = "\n".join(filter(None, [content_text(entry.get("content")) for entry in entries]))
    raw = entries[0] if len(entries) == 1 else entries
    return Message("assistant", text, tuple(calls), None, tuple(reasoning) if calls else (), path, raw)


def _arguments(block: JsonObject) -> str:
    """A streamed call keeps the very text that arrived, which may be malformed."""
    return as_text(block.get("partial_json")) or (json_text(block["input"]) if "input" in block else "")


def _results_and_text(entry: JsonObject, path: str) -> Iterator[Message]:
    """In their real order, since the provider refuses anything that stands before a result."""
    role, content = as_role(entry.get("role")), entry.get("content")
    if not (isinstance(content, list) and any(map(_is_result, content))):
        yield Message(role, content_text(content), (), None, (), path, entry)
        return
    for are_results, group in groupby(enumerate(content), lambda pair: _is_result(pair[1])):
        run = list(group)
        if are_results:
            yield from (_result(block, f"{path}.content[{index}]") for index, block in run)
        else:
            blocks = [block for _, block in run]
            yield Message(role, content_text(blocks), path=f"{path}.content[{run[0][0]}]", raw=blocks)


def _is_result(block: Json) -> bool:
    return isinstance(block, dict) and block.get("type") == "tool_result"


def _result(block: JsonObject, path: str) -> Message:
    flag = block.get("is_error")
    call_id, text = as_text(block.get("tool_use_id")), result_text(block.get("content"))
    return Message("tool", "", (), Result(call_id, text, flag if isinstance(flag, bool) else None), (), path, block)
