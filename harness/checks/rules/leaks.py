"""A call that arrived as text, because the server did not parse it."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from harness.base.jsonvalues import Json, parse
from harness.base.text import show
from harness.checks.findings import Cause, Finding
from harness.checks.rule import rule
from harness.checks.trace import Trace

_MARKUP = re.compile(
    r"<(?:\w+:)?(?:tool_calls?|function_calls?|tool_use)>|<function[= ]|<(?:\w+:)?invoke name=|\[TOOL_CALLS\]"
    r"|<\|(?:python_tag|tool_call\w*)\|>|<｜tool▁calls?▁begin｜>|\bto=functions\."
)
_TAGGED_CALL = re.compile(r'\s*<tool_call>\s*\{\s*"name":\s*"([\w.-]+)"')
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)
_JSON_START = re.compile(r"^[\[{]", re.MULTILINE)
_PYTHON_CALL = re.compile(r"\[?([\w.-]+)\((?:\w+ ?=.*)?\)\]?")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "action_input")


@rule(
    "leaked-call",
    cause=Cause.TOOL_NOT_CALLED,
    hint="check the server's tool-call parser and chat template; try `harness doctor`",
)
def leaked_call(trace: Trace) -> Iterator[Finding]:
    for conversation in trace.conversations:
        for entry in conversation.entries:
            message = entry.message
            if message.role != "assistant" or message.calls:
                continue
            if tool := _leaked_in(message.text, entry.tools):
                problem = f"a call to {tool} arrived as text, so nothing ran"
                found = leaked_call.finding(entry, problem, tool=tool, actual=show(message.text))
                yield found if entry.tools else replace(found, severity="warning")  # the agent may read tags itself


def _leaked_in(text: str, tools: Collection[str] | None) -> str | None:
    """Where a log names no tools, only the plainest markup counts."""
    if tools is None:
        tagged = _TAGGED_CALL.match(text)
        return tagged[1] if tagged else None
    return leaked_tool(text, tools) if tools else None


def leaked_tool(text: str, tools: Collection[str]) -> str | None:
    """The offered tool that the text tries to call. An example set as code among prose is not a call."""
    text = text.strip()
    if not any(name in text for name in tools):
        return None
    fenced = _FENCED.fullmatch(text)
    if fenced and "```" not in fenced[1]:
        text = fenced[1].strip()
    prose = _CODE.sub("", text)
    if markup := _MARKUP.search(prose):
        words = re.findall(r"[\w.-]+", prose[markup.end() :].replace("functions.", ""))
        return next((word for word in words if word in tools), None)
    if python := _PYTHON_CALL.fullmatch(text):
        return python[1] if python[1] in tools else None
    return _tool_in(_json_in(text), tools)


def _json_in(text: str) -> Json:
    """The JSON that ends the text, or that is its first line. None if there is neither."""
    if not (opening := _JSON_START.search(text)):
        return None
    candidates = [text[opening.start() :]]
    if opening.start() == 0:
        candidates.append(text.partition("\n")[0])
    for candidate in candidates:
        with suppress(ValueError):
            return parse(candidate)
    return None


def _tool_in(value: Json, tools: Collection[str]) -> str | None:
    if isinstance(value, list):
        return _tool_in(value[0], tools) if value else None
    if not isinstance(value, dict):
        return None
    has_arguments = any(key in value for key in _ARGUMENT_KEYS)
    for key in ("name", "tool", "tool_name", "function", "action"):
        name = value.get(key)
        if has_arguments and isinstance(name, str) and name in tools:
            return name
    inner = next((value[key] for key in ("tool_calls", "tool_call", "function_call", "function") if key in value), None)
    return _tool_in(inner, tools)
