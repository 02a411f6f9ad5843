"""The many ways in which a test can point at its tools."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import unknown
from harness.model.watching.tool_objects import name_of

ToolChoice = bool | str | Callable[..., Any] | Iterable[Any]
"""Some of the watched tools, by name or as themselves; or True for all."""

_POLICY = ("side_effects", "idempotent", "needs_consent", "retries")


def named_tools(tools: Iterable[Any]) -> dict[str, Any]:
    """By the name that the model calls: from functions, frameworks' tools, MCP names, lists, tables and Executors."""
    named: dict[str, Any] = {}
    for tool in tools:
        group = tool if callable(tool) else getattr(tool, "tools", tool)
        if isinstance(tool, str):
            named[tool] = tool
        elif isinstance(group, Mapping) and isinstance(group.get("name"), str) and callable(_tool_in(group)):
            named[group["name"]] = _tool_in(group)
        elif isinstance(group, Mapping):
            named |= {name: _tool_in(entry) for name, entry in group.items()}
        elif isinstance(group, list | tuple | set):
            named |= named_tools(group)
        else:
            named[name_of(tool)] = tool
    return named


def _tool_in(entry: Any) -> Any:
    """A registry may keep each function beside its schema, in a dict or a tuple."""
    parts = entry.values() if isinstance(entry, Mapping) else entry if isinstance(entry, tuple | list) else ()
    functions = [part for part in parts if callable(part) and not isinstance(part, type)]
    return functions[0] if len(functions) == 1 and not callable(entry) else entry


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
