"""Read requests and whole replies. A block has no `type`: its content stands under the name of its type."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

from harness.base.jsonvalues import Json, JsonObject
from harness.trace.messages import Call, Message, Reply, Request, Result
from harness.wire.fields import as_count, as_object, as_objects, as_role, as_text, json_text
from harness.wire.tools import offered_tools
from harness.wire.turns import read_history

_TARGET = re.compile(r"/model/(?P<model>[^?]+)/(?P<action>[a-z-]+)/?(\?.*)?$")


class ModelAction(NamedTuple):
    model: str
    action: str

    @property
    def is_streamed(self) -> bool:
        return self.action.endswith("-stream")


@lru_cache(64)  # each request asks several times
def target_of(url: str) -> ModelAction:
    found = _TARGET.search(url)
    return ModelAction(unquote(found["model"]), found["action"]) if found else ModelAction("", "")


def request(body: JsonObject, url: str) -> Request:
    target = target_of(url)
    messages = read_history(body.get("messages"), "messages", "assistant", _turn, _results_and_text)
    if system := body.get("system"):
        messages.insert(0, Message("system", _text(system, "\n"), path="system", raw=system))
    choice = as_object(as_object(body.get("toolConfig")).get("toolChoice"))
    is_stored_prompt = ":prompt/" in target.model  # which brings its own tools
    return Request(
        format="bedrock",
        messages=messages,
        tools=None if is_stored_prompt else offered_tools(tool_definitions(body)),
        model=target.model or as_text(body.get("modelId")),
        stream=target.is_streamed,
        forced_tool="*" if "any" in choice else as_text(as_object(choice.get("tool")).get("name")) or None,
        raw=body,
    )


def tool_definitions(body: JsonObject) -> list[JsonObject]:
    """Anthropic's built-in tools, which the agent runs, are offered beside the others."""
    own = [tool for tool in as_objects(as_object(body.get("toolConfig")).get("tools")) if "toolSpec" in tool]
    return own + as_objects(as_object(body.get("additionalModelRequestFields")).get("tools"))


def reply(document: JsonObject) -> Reply:
    message, usage = as_object(document.get("output")).get("message"), as_object(document.get("usage"))
    uncached = as_count(usage.get("inputTokens"))
    read, written = (as_count(usage.get(key)) or 0 for key in ("cacheReadInputTokens", "cacheWriteInputTokens"))
    return Reply(
        message=_turn([message], "output.message") if isinstance(message, dict) else None,
        finish_reason=as_text(document.get("stopReason")),
        input_tokens=None if uncached is None else uncached + read + written,
        output_tokens=as_count(usage.get("outputTokens")),
        _cache_read_tokens=read,
        _cache_write_tokens=written,
    )


def _turn(entries: list[JsonObject], path: str) -> Message:
    blocks = [block for entry in entries for block in as_objects(entry.get("content"))]
    uses = [as_object(block["toolUse"]) for block in blocks if "toolUse" in block]
    run_by_bedrock = {as_text(as_object(block.get("toolResult")).get("toolUseId")) for block in blocks} - {""}
    calls = tuple(
        _call(use)
        for use in uses
        if use.get("type") != "server_tool_use" and as_text(use.get("toolUseId")) not in run_by_bedrock
    )
    return Message(
        role="assistant",
        text="\n".join(filter(None, [_text(entry.get("content"), "") for entry in entries])),
        calls=calls,
        reasoning=tuple(("reasoningContent", found) for found in map(_signature, blocks) if found) if calls else (),
        path=path,
        raw=entries[0] if len(entries) == 1 else entries,
    )


def _call(use: JsonObject) -> Call:
    """A streamed call keeps the very text that arrived, which may be malformed."""
    arguments = use["streamedInput"] if "streamedInput" in use else json_text(use["input"]) if "input" in use else ""
    return Call(as_text(use.get("toolUseId")), as_text(use.get("name")), as_text(arguments), raw=use)


def _signature(block: JsonObject) -> str:
    reasoning = as_object(block.get("reasoningContent"))
    return as_text(as_object(reasoning.get("reasoningText")).get("signature") or reasoning.get("redactedContent"))


def _text(content: Json, separator: str) -> str:
    if isinstance(content, str):
        return content
    return separator.join(filter(None, map(_text_of, as_objects(content))))


def _text_of(block: JsonObject) -> str:
    guarded = as_object(as_object(block.get("guardContent")).get("text"))
    cited = as_objects(as_object(block.get("citationsContent")).get("content"))
    return "".join(as_text(each.get("text")) for each in (block, guarded, *cited))


def _results_and_text(entry: JsonObject, path: str) -> Iterator[Message]:
    """In their real order, since models refuse anything that stands before a result. A cache point is nothing."""
    role, content = as_role(entry.get("role")), entry.get("content")
    numbered = [(index, block) for index, block in enumerate(as_objects(content)) if "cachePoint" not in block]
    if not any("toolResult" in block for _, block in numbered):
        yield Message(role, _text(content, ""), path=path, raw=entry)
        return
    for are_results, group in groupby(numbered, lambda pair: "toolResult" in pair[1]):
        run = list(group)
        if are_results:
            yield from (_result(as_object(block["toolResult"]), f"{path}.content[{index}]") for index, block in run)
        else:
            blocks = [block for _, block in run]
            yield Message(role, _text(blocks, ""), path=f"{path}.content[{run[0][0]}]", raw=blocks)


def _result(answer: JsonObject, path: str) -> Message:
    """The text of a result that has neither text nor JSON, such as an image, is its content as JSON."""
    content = answer.get("content")
    blocks = as_objects(content)
    told = [block for block in blocks if "text" in block or "json" in block]
    texts = [json_text(block["json"]) if "json" in block else as_text(block["text"]) for block in told]
    result = Result(
        call_id=as_text(answer.get("toolUseId")),
        text="\n".join(texts) if told or content == [] else as_text(content),
        is_error=answer["status"] == "error" if answer.get("status") else None,
        attachments=tuple(block for block in blocks if block not in told) if told else (),
    )
    return Message("tool", result=result, path=path, raw=answer)
