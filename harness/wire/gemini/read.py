"""Read requests and whole replies. A call need not have an id, and a result names the tool that it answers for."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from harness.base.jsonvalues import Json, JsonObject
from harness.trace.messages import Call, Message, Reply, Request, Result
from harness.wire.declarations import declarations_in
from harness.wire.fields import as_count, as_object, as_objects, as_role, as_text, first_object
from harness.wire.json_lines import JSON_ARRAY
from harness.wire.protobuf_json import fields_of, repeated
from harness.wire.tools import offered_tools
from harness.wire.turns import read_history

_TARGET = re.compile(r"(?P<model>[^/]*):(?P<method>generateContent|streamGenerateContent)/?(\?(?P<query>.*))?$")
_WRAPPER_KEYS = ("output", "result", "return_value", "content")
_URL_SAFE = str.maketrans("-_", "+/", "=")


def request(body: JsonObject, url: str) -> Request:
    is_in_config = "config" in body  # as a log of the SDK's keywords has it
    fields, target = fields_of(body.get("config")) | fields_of(body), _target_in(url)
    messages = read_history(contents_of(body), "contents", "model", _turn, _results_and_text)
    if system := fields.get("systemInstruction"):
        text = system if isinstance(system, str) else _text(parts_of(system), "\n")
        messages.insert(0, Message("system", text, path="systemInstruction", raw=system))
    is_streamed = bool(target and target["method"] == "streamGenerateContent")
    tools = offered_tools(tool_definitions(fields)) or (None if is_in_config else {})
    return Request(
        format="gemini",
        messages=messages,
        tools=None if "cachedContent" in fields else tools,
        model=target["model"] if target else as_text(fields.get("model")).removeprefix("models/"),
        stream=is_streamed,
        forced_tool=_forced_tool(calling_config(body)),
        raw=body,
        _pairs_by_name=True,
        _framing=JSON_ARRAY.content_type if target and "alt=sse" not in (target["query"] or "") else "",
    )


@lru_cache(64)  # an agent sends many requests to one URL, and the search is slow
def _target_in(url: str) -> re.Match[str] | None:
    return _TARGET.search(unquote(url))


def contents_of(body: JsonObject) -> Json:
    contents = body.get("contents")
    return [contents] if isinstance(contents, dict) else contents


def parts_of(content: Json) -> list[JsonObject]:
    return list(map(fields_of, repeated(as_object(content).get("parts"))))


def tool_definitions(body: JsonObject) -> list[JsonObject]:
    """The agent's functions, less the tools that Google runs. Those of computer use are not declared at all."""
    return [declaration for tool in repeated(body.get("tools")) for declaration in declarations_in(tool) or ()]


def calling_config(body: JsonObject) -> JsonObject:
    tool_config = body.get("toolConfig") or body.get("tool_config")
    config = fields_of(fields_of(tool_config).get("functionCallingConfig"))
    return config | {"mode": as_text(config.get("mode")).upper()}


def most_calls(request: Request) -> int | None:
    return 0 if calling_config(as_object(request.raw))["mode"] == "NONE" else None


def _forced_tool(config: JsonObject) -> str | None:
    if config["mode"] != "ANY":
        return None
    names = config.get("allowedFunctionNames")
    return as_text(names[0]) if isinstance(names, list) and len(names) == 1 else "*"


def reply(document: JsonObject) -> Reply:
    """A reply that was blocked, or whose call was malformed, has a reason and no content."""
    fields = fields_of(document)
    candidate, usage = fields_of(first_object(fields.get("candidates"))), fields_of(fields.get("usageMetadata"))
    reason = as_text(candidate.get("finishReason") or fields_of(fields.get("promptFeedback")).get("blockReason"))
    content = as_object(candidate.get("content"))
    return Reply(
        message=_turn([content], "candidates[0].content") if content or reason else None,
        id=as_text(fields.get("responseId")),
        finish_reason=reason,
        input_tokens=_total(usage, "promptTokenCount", "toolUsePromptTokenCount"),
        output_tokens=_total(usage, "candidatesTokenCount", "thoughtsTokenCount"),
        _cache_read_tokens=as_count(usage.get("cachedContentTokenCount")) or 0,
        _other_choices=tuple(
            _turn([as_object(other.get("content"))], f"candidates[{index}].content")
            for index, other in enumerate(as_objects(fields.get("candidates")))
            if index
        ),
    )


def _total(usage: JsonObject, *keys: str) -> int | None:
    return sum(as_count(usage.get(key)) or 0 for key in keys) if usage else None


def _turn(contents: list[JsonObject], path: str) -> Message:
    parts = [part for content in contents for part in parts_of(content)]
    calling = [part for part in parts if "functionCall" in part]
    return Message(
        role="assistant",
        text=_text(parts, ""),
        calls=tuple(_call(as_object(part["functionCall"])) for part in calling),
        reasoning=_signature(calling[0]) if calling else (),
        path=path,
        raw=contents[0] if len(contents) == 1 else contents,
    )


def _signature(first_call: JsonObject) -> tuple[tuple[str, str], ...]:
    """It must come back on the first call of its batch. The SDK sends it in the other alphabet of base64."""
    signature = as_text(first_call.get("thoughtSignature"))
    return (("thoughtSignature", signature.translate(_URL_SAFE)),) if signature else ()


def _call(call: JsonObject) -> Call:
    return Call(as_text(call.get("id")), as_text(call.get("name")), as_text(call.get("args")), raw=call)


def _text(parts: list[JsonObject], separator: str) -> str:
    return separator.join(as_text(part["text"]) for part in parts if "text" in part and not part.get("thought"))


def _results_and_text(content: JsonObject, path: str) -> Iterator[Message]:
    """The results come first, since Gemini takes other parts between them."""
    parts = parts_of(content)
    others = [part for part in parts if "functionResponse" not in part]
    for index, part in enumerate(parts):
        if "functionResponse" in part:
            result = _result(as_object(part["functionResponse"]))
            yield Message("tool", result=result, path=f"{path}.parts[{index}]", raw=part)
    if others or not parts:
        yield Message(as_role(content.get("role")), _text(others, ""), path=path, raw=content)


def _result(answer: JsonObject) -> Result:
    response = as_object(answer.get("response"))
    is_flagged = response.keys() == {"error"} and response["error"] not in (None, False)
    return Result(
        call_id=as_text(answer.get("id")),
        text=as_text(unwrapped(answer)),
        is_error=True if is_flagged else None,
        attachments=tuple(as_objects(answer.get("parts"))),
        _tool=as_text(answer.get("name")),
    )


def unwrapped(answer: JsonObject) -> Json:
    """The tool's own value. A response must be an object, so SDKs put the value under one key, some beside the name."""
    response = as_object(answer.get("response"))
    keys = [key for key, value in response.items() if (key, value) != ("name", answer.get("name"))]
    if len(keys) == 1 and keys[0] in _WRAPPER_KEYS:
        return "null" if response[keys[0]] is None else response[keys[0]]
    return answer.get("response")
