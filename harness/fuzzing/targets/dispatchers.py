"""The user's own way to run a tool by its name: a function, or the `execute` method of a registry."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import parse_arguments
from harness.runtime import Executor

_TEXT_TYPE = re.compile(r"\bstr\b")
_DICT_TYPE = re.compile(r"\b(?:[Dd]ict|(?:Mutable)?Mapping)\b(?:\[.*\])?")


class Dispatcher(NamedTuple):
    function: Callable[..., Any]
    takes: Literal["text", "dict", "keywords", "unknown", "text, unless it objects"]
    """The form in which it gets the arguments."""

    @property
    def gets_text(self) -> bool:
        return self.takes not in ("dict", "keywords")

    def call(self, name: str, text: str) -> Any:
        if self.gets_text:
            return self.function(name, text)
        arguments, reason = parse_arguments(text)
        if arguments is None:
            return {"error": {"code": "INVALID_ARGUMENTS", "message": f"the arguments are {reason}"}}
        if self.takes == "dict":
            return self.function(name, arguments)
        for own in _first_parameters(self.function)[:1]:
            if own.name in arguments and own.kind is own.POSITIONAL_OR_KEYWORD:
                message = f"the argument {own.name!r} collides with the dispatcher's own: write ({own.name}, /, **...)"
                return {"error": {"code": "TOOL_CRASHED", "message": message}}
        return self.function(name, **arguments)


def is_registry(subject: Any) -> bool:
    """An Executor is none: it knows which of its tools have side effects, and definitions would not say."""
    return callable(getattr(subject, "execute", None)) and not isinstance(subject, Executor | type)


def dispatcher_of(subject: Any) -> Dispatcher:
    is_method = is_registry(subject) and not _can_take(subject, "name", "{}")
    function = subject.execute if is_method else subject
    parameters = _first_parameters(function)
    if not _can_take(function, "name", "{}"):
        if _can_take(function, "name", any_argument=1):
            return Dispatcher(function, "keywords")
        names = [parameter.name for parameter in parameters]
        if len(names) < 2 or not _can_take(function, **dict.fromkeys(names)):
            raise UsageError(_why_no_dispatcher(function))
        function = partial(_call_by_names, function, names)
    annotation = str(parameters[1].annotation) if len(parameters) > 1 else ""
    if _TEXT_TYPE.search(_DICT_TYPE.sub("", annotation)):
        return Dispatcher(function, "text")
    if _DICT_TYPE.search(annotation):
        return Dispatcher(function, "dict")
    is_of_a_registry = is_method or (inspect.ismethod(subject) and subject.__name__ == "execute")
    return Dispatcher(function, "unknown" if is_of_a_registry else "text, unless it objects")


def _first_parameters(function: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())[:2]
    except (TypeError, ValueError):
        return []


def _call_by_names(function: Callable[..., Any], names: list[str], *values: Any) -> Any:
    return function(**dict(zip(names, values, strict=True)))


def _why_no_dispatcher(function: Any) -> str:
    reason = (
        "tool definitions go with a dispatcher: a function f(name, arguments_text), "
        "or an object with a method execute(name, arguments)"
    )
    if inspect.isfunction(function) or inspect.ismethod(function):
        reason += f". This is {function.__name__}{inspect.signature(function)}, so wrap it in such a function"
    return reason


def _can_take(function: Any, *positional: Any, **named: Any) -> bool:
    try:
        inspect.signature(function).bind(*positional, **named)
    except (TypeError, ValueError):
        return False
    return True
