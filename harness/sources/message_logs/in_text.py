"""Calls, results and tools as fine-tuning data writes them into text: as JSON, as Python, or between tags."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from harness.base.errors import UsageError
from harness.base.jsonvalues import MISSING, Json, parse
from harness.base.literals import python_literal
from harness.base.text import show
from harness.sources.logged.values import is_json_text
from harness.trace.messages import Call, Result
from harness.wire.fields import as_object, as_text, json_text

_CALL_TAG = re.compile(r"<(tool_call|functioncall|function_call|TOOLCALL)>(.*?)(?:</\1>|(?=<\1>)|\Z)", re.DOTALL)
_RESULT_TAG = re.compile(r"<tool_response>(.*?)(?:</tool_response>|(?=<tool_response>)|\Z)", re.DOTALL)
_PADDING = re.compile(r"\A(?:\s|\\n|```(?:json)?)+|(?:\s|\\n|```){1,20}\Z")
_NAME = re.compile(r"""["']name["']\s*:\s*["']([^"'\n]+)["']""")
_QUOTED_ARGUMENTS = re.compile(r"""["']arguments["']\s*:\s*'(.*)'\s*\}\Z""", re.DOTALL)
_ARGUMENTS = re.compile(r"""["']arguments["']\s*:\s*(.*?)\}?\Z""", re.DOTALL)
_WRAPPED_RESULT = re.compile(r"""\{["']name["']: ?["']([^"'\n]+)["'], ?["']content["']: ?(.*)\}""", re.DOTALL)
_LISTED_TOOLS = re.compile(r"(?:functions|tools)\b[^{\[\n]{0,80}\s*(?=[\[{])", re.IGNORECASE)
_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_STRING_OR_KEYWORD = re.compile(_STRING + r"""|([\w$][\w$.\[\]-]{0,80})\s*=|\b(true|false|null)\b""")
_ARGUMENT_KEYS = ("arguments", "parameters", "args")
_CONTENT_KEYS = ("content", "results", "result", "response", "output")


def value_in(text: str) -> Json:
    """As JSON or as a Python literal, which Hermes' own parser accepts too. MISSING if it is neither."""
    with suppress(ValueError):
        return parse(text)
    if is_json_text(text):
        with suppress(TypeError, ValueError, RecursionError):  # for MISSING, and for all else that JSON cannot hold
            return json.loads(json.dumps(python_literal(text)))
    return MISSING


def holds_call_tags(text: str) -> bool:
    return bool(_CALL_TAG.search(text))


def tagged_calls(text: str) -> tuple[str, list[Call]]:
    """The text around the calls, and the calls. A tag with no object or list in it is only being talked about."""
    calls: list[Call] = []

    def take(found: re.Match[str]) -> str:
        inner = _PADDING.sub("", found[2])
        if not inner.startswith(("{", "[", "<")):
            return found[0]
        calls.extend(calls_in(inner))
        return ""

    return _CALL_TAG.sub(take, text).strip(), calls


def calls_in(text: str) -> list[Call]:
    """One call or a list of them. Where only the name can be read, the arguments stay as they are, malformed."""
    text = _PADDING.sub("", text)
    value = value_in(text)
    if value is not MISSING:
        return [_call_from(each) for each in (value if isinstance(value, list) else [value])]
    lines = [value_in(line) for line in text.splitlines() if line.strip()]
    if lines and all(isinstance(line, dict) for line in lines):
        return list(map(_call_from, lines))
    if not (name := _NAME.search(text)):
        raise UsageError(f"a call that is not JSON with a 'name' is not read: {show(text, 60)}")
    arguments = _QUOTED_ARGUMENTS.search(text) or _ARGUMENTS.search(text)
    return [Call("", name[1], arguments[1] if arguments else text)]


def _call_from(value: Json) -> Call:
    function = as_object(as_object(value).get("function")) or as_object(value)
    if not isinstance(function.get("name"), str):
        raise UsageError(f"a call without a 'name' is not read: {show(value, 60)}")
    key = next((key for key in _ARGUMENT_KEYS if key in function), "")
    if not key and (others := function.keys() - {"name", "id", "type"}):
        raise UsageError(f"the call to {function['name']} has {min(others)!r}, and no 'arguments'")
    return Call(as_text(value.get("id")), function["name"], as_text(function.get(key)), raw={})


def python_calls(text: str, names: Collection[str]) -> list[Call]:
    """A reply that is nothing but `[tool(key="value"), ...]`. Names may hold spaces, and keys hyphens."""
    if not (text.startswith("[") and text.endswith(")]") and names):
        return []
    calls, rest = [], text[1:-1]
    while rest:
        name, _, rest = rest.partition("(")
        name = name.strip(", \n")
        for end in re.finditer(r"\)(?=\s*,|\Z)", rest):
            if (arguments := _keywords(rest[: end.start()])) is not MISSING:
                break
        else:
            return []
        calls.append(Call("", name, json_text(arguments)))
        rest = rest[end.end() :]
    return calls


def _keywords(text: str) -> Json:
    def respelt(found: re.Match[str]) -> str:
        if found[1]:
            return f"{found[1]!r}:"
        return {"true": "True", "false": "False", "null": "None"}.get(found[0], found[0])

    value = value_in("{" + _STRING_OR_KEYWORD.sub(respelt, text) + "}")
    return value if isinstance(value, dict) else MISSING


def tagged_results(text: str) -> list[Result]:
    return [result_in(_PADDING.sub("", inner)) for inner in _RESULT_TAG.findall(text)]


def result_in(text: str) -> Result:
    """The tool's own value, without any wrapper that names the tool."""
    value = value_in(text)
    if value is MISSING and (wrapped := _WRAPPED_RESULT.fullmatch(text)):
        return Result("", wrapped[2], _tool=wrapped[1])
    return named_result(value) or Result("", text)


def named_result(value: Json) -> Result | None:
    wrapper = as_object(value)
    rest = list(wrapper.keys() - {"name", "tool_call_id"})
    if len(rest) != 1 or len(wrapper) == 1 or rest[0] not in _CONTENT_KEYS:
        return None
    content = wrapper[rest[0]]
    text = content if isinstance(content, str) else json_text(content)
    return Result(as_text(wrapper.get("tool_call_id")), text, _tool=as_text(wrapper.get("name")))


def listed_tools(prompt: str) -> list[Json]:
    """The definitions in a system prompt: a list, or one object after another."""
    for start in _LISTED_TOOLS.finditer(prompt):
        listed = prompt[start.end() :].partition("</tools>")[0]
        whole = value_in(_PADDING.sub("", listed))
        values = _leading_values(listed) if whole is MISSING else [whole]
        tools = [tool for value in values for tool in (value if isinstance(value, list) else [value])]
        if tools and all(map(_is_definition, tools)):
            return tools
    return []


def _leading_values(text: str) -> Iterator[Json]:
    """An object that cannot be read gives None, since a part of the tools would make the others seem unknown."""
    while text.startswith(("{", "[")):
        try:
            value, end = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError):
            yield None
            return
        yield value
        text = text[end:].lstrip(", \r\n\t")


def _is_definition(value: Json) -> bool:
    function = as_object(as_object(value).get("function")) or as_object(value)
    return "name" in function and ("description" in function or "parameters" in function)
