"""Find the user's functions for the tools that a log names. None of them is called."""

import inspect
import sys
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from harness.base.errors import UsageError
from harness.base.usercode import load_object
from harness.model.watching.tool_objects import function_in
from harness.model.watching.tools import named_tools


class ToolGroup(NamedTuple):
    """What one `watch` entry names: a tool, or a list, a table or an Executor of them."""

    reference: str
    tools: dict[str, Any]


def named_group(reference: str) -> ToolGroup:
    value = load_object(reference)
    try:
        return ToolGroup(reference, _watchable(value))
    except UsageError as error:
        wanted = "--tools takes the tools' functions: a list, a table by name, or an Executor"
        raise UsageError(f"{reference}: {wanted}; {error}") from None


def groups_beside(agent: str, names: set[str]) -> list[ToolGroup]:
    """Without `--tools`: what holds these tools in the agent's module or class. The largest groups are preferred."""
    groups = sorted(_groups_in_reach(agent), key=lambda group: -len(group.tools))
    chosen: list[ToolGroup] = []
    taken: set[str] = set()
    for group in groups:
        if names & group.tools.keys() and taken.isdisjoint(group.tools):
            chosen.append(group)
            taken |= group.tools.keys()
    return chosen


def _groups_in_reach(agent: str) -> Iterator[ToolGroup]:
    module, _, path = agent.partition(":")
    owner = path.rpartition(".")[0]
    holders = {"": sys.modules[module]} | ({f"{owner}.": load_object(f"{module}:{owner}")} if owner else {})
    for prefix, holder in holders.items():
        for name, value in list(getattr(holder, "__dict__", {}).items()):
            if name.startswith("__") or inspect.isclass(value) or inspect.ismodule(value) or isinstance(value, str):
                continue
            try:
                tools = _watchable(value)
            except Exception:  # a module holds objects of every kind, and most are no tools
                continue
            if not any(isinstance(tool, str) for tool in tools.values()):
                yield ToolGroup(f"{module}:{prefix}{name}", tools)


def _watchable(value: Any) -> dict[str, Any]:
    """A text among them is the name of an MCP tool."""
    if isinstance(value, list | tuple) and any(isinstance(member, Mapping) for member in value):
        raise UsageError("this list holds definitions")
    tools = named_tools([value])
    if not tools:
        raise UsageError("it is empty")
    names: dict[object, str] = {}
    for name, tool in tools.items():
        function = tool if isinstance(tool, str) else function_in(tool)
        if names.setdefault(function, name) != name:
            raise UsageError(f"{name} and {names[function]} are one function, so their runs would look the same")
    return tools
