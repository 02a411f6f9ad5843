"""From what the model was told, back to what the tool returned or raised.

A log shows a result after the agent has turned it into text, and perhaps wrapped it. A stub must give the value from
before that, so the tool's annotation and the names in its code are taken as evidence of which
of the two did that.
"""

import builtins
import re
import sys
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from harness.base.frames import comes_with_python, is_installed
from harness.base.jsonvalues import MISSING, Json, JsonObject, equal, parse
from harness.base.literals import python_literal
from harness.base.snapshots import snapshot
from harness.checks.returned import deciding_run, returned_by
from harness.checks.status import says_failure
from harness.model.watching.tool_objects import function_in
from harness.runtime.tools import Tool
from harness.trace.messages import Result
from harness.trace.steps import Step

_RECEIPT_KEYS = {"tool_name", "call_id", "status", "data", "error"}
_DATA_KEYS = ("data", "result", "output", "value", "content")
_ERROR_KEYS = ("error", "message", "reason", "detail")
_STATUS_KEYS = {"ok", "success", "status"}
_EXCEPTION = re.compile(r"\b(?P<type>[A-Z]\w+)(?:: (?P<message>.+)|\((['\"])(?P<quoted>.*)\3\))")
_WRITES_JSON = {"dumps", "model_dump_json", "to_json"}
_NAMES_AN_EXCEPTION = {"__name__", "format_exc"}
_RETRY_PROMPT = "\n\nFix the errors and try again."
"""What pydantic-ai adds to a ModelRetry. Any other exception would end its run."""
_MOST_FUNCTIONS = 200


def stub_for(step: Step, result: Result, tool: Any, agent: Any) -> JsonObject:
    """`returns`, or `raises` and `args`, as a scenario file has them."""
    function = None if isinstance(tool, str) else function_in(tool)
    value, failed = _decoded(result.text), says_failure(result)
    if step.runs:  # a span tells what the tool itself did
        run = deciding_run(step)
        if run.outcome != "returned":
            return _exception_named_in(str(run.error), function) or _raises(str(run.error))
        returned = returned_by(run)
        if isinstance(returned, str):
            return _returns(_decoded(returned), returned, function)
        if returned is not None:
            return {"returns": returned}
    if isinstance(value, dict) and (value.keys() >= _RECEIPT_KEYS or _is_the_agents_wrapper(value, function, agent)):
        return _unwrapped(value, failed, function)
    if result.text.endswith(_RETRY_PROMPT) and "pydantic_ai" in sys.modules:
        return {"raises": "pydantic_ai:ModelRetry", "args": [result.text.removesuffix(_RETRY_PROMPT)]}
    if failed and _describes_its_own_errors(function) and not _has_an_executor(tool):
        return _returns(value, result.text, function)
    if failed and (raised := _exception_named_in(_error_in(value, result.text), function)):
        return raised
    if result.is_error or (failed and _has_an_executor(tool)):
        return _raises(_error_in(value, result.text))
    return _returns(value, result.text, function)


def _returns(value: Json, text: str, function: FunctionType | None) -> JsonObject:
    annotation = _return_annotation(function)
    if isinstance(value, str):
        return {"returns": value}
    if annotation:
        return {"returns": text if annotation == "str" else value}
    writes_its_own_json = function is not None and not _WRITES_JSON.isdisjoint(function.__code__.co_names)
    is_data = value is None or isinstance(value, dict | list)
    return {"returns": value if is_data and not writes_its_own_json else text}


def _raises(message: str) -> JsonObject:
    return {"raises": "RuntimeError", "args": [message]}


def _decoded(text: str) -> Json:
    """The value whose JSON or whose `str()` the text is, or else the text."""
    with suppress(ValueError):
        return parse(text)
    if text.startswith(("{", "[")) or text in ("None", "True", "False"):
        literal = python_literal(text)
        if literal is not MISSING and equal(snapshot(literal), literal):
            return literal
    return text


def _unwrapped(wrapper: JsonObject, failed: bool, function: FunctionType | None) -> JsonObject:
    if not failed:
        return {"returns": next((wrapper[key] for key in _DATA_KEYS if key in wrapper), None)}
    message, error = _error_in(wrapper, str(wrapper)), wrapper.get("error")
    if raised := _exception_named_in(message, function):
        return raised
    if wrapper.keys() >= _RECEIPT_KEYS and isinstance(error, dict):
        return {"raises": "harness:ToolError", "args": [str(error.get("code")), message]}
    return _raises(message)


def _error_in(value: Json, text: str) -> str:
    while isinstance(value, dict):
        value = next((value[key] for key in _ERROR_KEYS if value.get(key)), MISSING)
    return value if isinstance(value, str) else text


def _exception_named_in(text: str, function: FunctionType | None) -> JsonObject | None:
    """For a text such as "KeyError: 'A7'", where the tool's module knows that class."""
    known = vars(builtins) | (function.__globals__ if function else {})
    for line in reversed(text.splitlines()):
        for start in re.finditer(r"\b[A-Z]", line):
            found = _EXCEPTION.match(line, start.start())
            kind = known.get(found["type"]) if found else None
            if found and isinstance(kind, type) and issubclass(kind, Exception):
                return _raising(kind, found["message"] or found["quoted"])
    return None


def _raising(kind: type[Exception], message: str) -> JsonObject | None:
    argument = message.strip("'") if issubclass(kind, KeyError) else message  # it quotes its argument
    try:
        kind(argument)
    except Exception:  # the user's class wants more than a message
        return None
    name = kind.__name__ if kind.__module__ == "builtins" else f"{kind.__module__}:{kind.__qualname__}"
    return {"raises": name, "args": [argument]}


def _describes_its_own_errors(function: FunctionType | None) -> bool:
    """As with `except Exception as error: return f"{type(error).__name__}: {error}"`."""
    names = set(function.__code__.co_names) if function else set()
    return "Exception" in names and not names.isdisjoint(_NAMES_AN_EXCEPTION)


def _has_an_executor(tool: Any) -> bool:
    """An Executor reports a returned error as a success, so the stub has to raise."""
    return isinstance(tool, Tool)


def _is_the_agents_wrapper(value: JsonObject, function: FunctionType | None, agent: Any) -> bool:
    """As `{"ok": true, "data": ...}` is, where the agent's code holds those keys and the tool's does not."""
    if _STATUS_KEYS.isdisjoint(value) or value.keys().isdisjoint(_DATA_KEYS + _ERROR_KEYS):
        return False
    return value.keys() <= _texts_in_reach(agent) and not value.keys() <= _texts_in_reach(function)


def _texts_in_reach(start: Any) -> set[str]:
    """The string constants of a function or a class, and of the user's functions and classes that it names."""
    texts: set[str] = set()
    reached = _functions_of(start)
    for function in reached:
        for code in _nested(function.__code__):
            constants = [one for each in code.co_consts for one in (each if isinstance(each, tuple) else [each])]
            texts.update(constant for constant in constants if isinstance(constant, str))
            named = [other for name in code.co_names for other in _functions_of(function.__globals__.get(name))]
            reached += [other for other in named if other not in reached and len(reached) < _MOST_FUNCTIONS]
    return texts


def _functions_of(value: Any) -> list[FunctionType]:
    members = vars(value).values() if isinstance(value, type) else [getattr(value, "__func__", value)]
    functions = [member for member in members if isinstance(member, FunctionType)]
    return [each for each in functions if not (is_installed(each.__code__) or comes_with_python(each.__code__))]


def _nested(code: CodeType) -> list[CodeType]:
    return [code, *(inner for each in code.co_consts if isinstance(each, CodeType) for inner in _nested(each))]


def _return_annotation(function: FunctionType | None) -> str:
    """Its name, or "" where it says nothing."""
    annotation = function.__annotations__.get("return", "") if function else ""
    name = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    return "" if name in ("Any", "typing.Any", "object") else name
