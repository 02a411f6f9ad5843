"""Find the name and the function of a tool, under its decorators or inside a framework's object."""

import sys
from types import FunctionType
from typing import Any

from harness.base.errors import UsageError
from harness.base.frames import comes_with_python, is_installed

_HOLDERS = ("function", "func", "coroutine", "real_fn", "fn", "_func", "__func__", "__wrapped__")
"""Where wrappers keep their function."""
_METHODS = (
    "_run",
    "forward",
    "run_async",
    "run",
    "on_invoke_tool",
    "_arun",
    "__call__",
    "invoke",
    "execute",
    "handler",
)
"""What the user writes for a tool that is a class."""
_ASYNC_TWINS = ("coroutine", "async_fn", "_arun")
"""A second body, which an async agent runs in place of the first."""
_MOST_LAYERS = 50
_SIGNS_OF_A_CACHE = ("cache_info", "cache_clear", "cache", "__cache_key__")


def name_of(tool: Any) -> str:
    """The one that the model calls."""
    metadata = getattr(tool, "metadata", None)
    for name in (getattr(tool, "name", None), getattr(tool, "tool_name", None), getattr(metadata, "name", None)):
        if name and isinstance(name, str):
            return _as_offered(name, tool)
    function = function_in(tool)
    if not isinstance(_layers_of(tool)[-1], FunctionType):
        raise UsageError(f"{tool!r} has no name, so give it in a table: model.watch({{NAME: tool}})")
    return function.__name__


def function_in(tool: Any) -> FunctionType:
    """The innermost function, so that each attempt of a retrying wrapper counts."""
    inner = _layers_of(tool)[-1]
    if isinstance(inner, FunctionType):
        return inner
    if methods := _written_by_the_user(inner, _METHODS):
        return methods[0]
    raise UsageError(f"cannot watch {tool!r}: pass the plain function, sync or async, that the tool runs")


def bodies_of(tool: Any) -> list[FunctionType]:
    """Its function, and the async twin of that, if it has one."""
    return list(dict.fromkeys([function_in(tool), *_written_by_the_user(tool, _ASYNC_TWINS)]))


def is_cached(tool: Any) -> bool:
    """Whether a cache stands around the function, as those of functools, cachetools and diskcache do."""
    return any(hasattr(layer, name) for layer in _layers_of(tool) for name in _SIGNS_OF_A_CACHE)


def _layers_of(tool: Any) -> list[Any]:
    layers = [tool]
    while held := next(filter(callable, (getattr(layers[-1], name, None) for name in _HOLDERS)), None):
        layers.append(held)
        if len(layers) > _MOST_LAYERS:  # a mock makes up any attribute that it is asked for
            break
    return layers


def _written_by_the_user(tool: Any, attributes: tuple[str, ...]) -> list[FunctionType]:
    """A method that the tool inherits from its framework also runs for every other tool."""
    inner = (_layers_of(getattr(tool, attribute, None))[-1] for attribute in attributes)
    functions = [each for each in inner if isinstance(each, FunctionType)]
    return [each for each in functions if not (is_installed(each.__code__) or comes_with_python(each.__code__))]


def _as_offered(name: str, tool: Any) -> str:
    """CrewAI offers a tool named "Cancel Order" as `cancel_order`."""
    if not any(base.__module__.startswith("crewai.") for base in type(tool).__mro__):
        return name
    respell = getattr(sys.modules.get("crewai.utilities.string_utils"), "sanitize_tool_name", str)
    return str(respell(name))
