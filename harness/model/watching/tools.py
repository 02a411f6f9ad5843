"""The many ways in which a test can point at its tools."""

from collections.abc import Callable, Iterable, Mapping
from types import FunctionType
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import unknown

ToolChoice = bool | str | Callable[..., Any] | Iterable[Any]
"""Some of the watched tools, by name or as themselves; or True for all."""

_HOLDERS = ("function", "func", "coroutine", "fn", "__func__", "__wrapped__")  # where wrappers keep their function
_SIGNS_OF_A_CACHE = ("cache_info", "cache_clear", "cache", "__cache_key__")
_POLICY = ("side_effects", "idempotent", "needs_consent", "retries")


def named_tools(tools: Iterable[Any]) -> dict[str, Any]:
    """By the name that the model calls: from functions, frameworks' tools, MCP names, lists, tables and Executors."""
    named: dict[str, Any] = {}
    for tool in tools:
        group = tool if callable(tool) else getattr(tool, "tools", tool)
        if isinstance(tool, str):
            named[tool] = tool
        elif isinstance(group, Mapping):
            named |= dict(group)
        elif isinstance(group, list | tuple | set):
            named |= named_tools(group)
        else:
            named[getattr(tool, "name", None) or function_in(tool).__name__] = tool
    return named


def function_in(tool: Any) -> FunctionType:
    """The innermost function, so that each attempt of a retrying wrapper counts."""
    inner = _layers_of(tool)[-1]
    if not isinstance(inner, FunctionType):
        raise UsageError(f"cannot watch {tool!r}: pass the plain function, sync or async, that the tool runs")
    return inner


def is_cached(tool: Any) -> bool:
    """Whether a cache stands around the function, as those of functools, cachetools and diskcache do."""
    return any(hasattr(layer, name) for layer in _layers_of(tool) for name in _SIGNS_OF_A_CACHE)


def _layers_of(tool: Any) -> list[Any]:
    layers = [tool]
    while held := next(filter(callable, (getattr(layers[-1], name, None) for name in _HOLDERS)), None):
        layers.append(held)
    return layers


def names_of(chosen: ToolChoice, named: dict[str, Any]) -> list[str]:
    if isinstance(chosen, bool):
        return list(named) if chosen else []
    names = []
    for tool in chosen if isinstance(chosen, list | tuple | set | frozenset) else [chosen]:
        name = tool if isinstance(tool, str) else next((name for name in named if named[name] == tool), repr(tool))
        if name not in named:
            raise UsageError(unknown("watched tool", name, named))
        names.append(name)
    return names


def policies_of(named: dict[str, Any], marked: dict[str, ToolChoice]) -> JsonObject:
    """The `tools` setting: what a `@tool` says of itself, and what the test marks."""
    policies = {
        name: {key: getattr(tool, key) for key in _POLICY if getattr(tool, key, None)} for name, tool in named.items()
    }
    for key, chosen in marked.items():
        for name in names_of(chosen, named):
            policies[name][key] = True
    return policies
