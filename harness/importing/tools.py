"""Find the user's functions for the tools that a log names. None of them is called."""

import inspect
import sys
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from harness.base.errors import UsageError
from harness.base.frames import comes_with_python, is_installed
from harness.base.usercode import load_object
from harness.model.watching.tool_objects import function_in
from harness.model.watching.tools import named_tools


class ToolGroup(NamedTuple):
    """What one `watch` entry names: a tool, or a list, a table or an Executor of them."""

    reference: str
    tools: dict[str, Any]
    is_a_guess: bool = False
    """Whether it was found by the tools' names, so that the agent may run something else."""


def named_group(reference: str) -> ToolGroup:
    value = load_object(reference)
    try:
        return ToolGroup(reference, _watchable(value))
    except UsageError as error:
        wanted = "--tools takes the tools' functions: a list, a table by name, or an Executor"
        raise UsageError(f"{reference}: {wanted}; {error}") from None


def groups_for(names: set[str], agent: str, given: ToolGroup | None) -> list[ToolGroup]:
    """What `--tools` gave, and for any other of these tools, what holds it near the agent."""
    chosen = _given_groups(given, agent) if given else []
    taken = {name for group in chosen for name in group.tools}
    functions = {_function_of(tool) for group in chosen for tool in group.tools.values()}
    for group in _groups_in_reach(agent) if names - taken else ():
        its_functions = set(map(_function_of, group.tools.values()))
        if names & group.tools.keys() and taken.isdisjoint(group.tools) and functions.isdisjoint(its_functions):
            chosen.append(group._replace(is_a_guess=True))
            taken |= group.tools.keys()
            functions |= its_functions
    return chosen


def _given_groups(given: ToolGroup, agent: str) -> list[ToolGroup]:
    """A list of names stands for the functions so named, unless the agent has loaded MCP."""
    if "mcp" in sys.modules or not all(tool == name for name, tool in given.tools.items()):
        return [given]
    found = groups_for(set(given.tools), agent, None)
    return found if given.tools.keys() <= {name for group in found for name in group.tools} else [given]


def _groups_in_reach(agent: str) -> Iterator[ToolGroup]:
    """The largest in the agent's module and class come first, then those in its modules, objects and classes."""
    module, _, path = agent.partition(":")
    owner = path.rpartition(".")[0]
    members = dict(vars(sys.modules[module]))
    near = list(_groups_among(members, f"{module}:"))
    if owner:
        near += _groups_among(_members_of(load_object(f"{module}:{owner}")), f"{module}:{owner}.")
    yield from sorted(near, key=lambda group: -len(group.tools))
    for name, value in members.items():
        if type(value) is ModuleType and _is_the_users(value):
            yield from _groups_among(vars(value), f"{module}:{name}.")
        elif not issubclass(type(value), type) and _is_the_users(sys.modules.get(type(value).__module__)):
            yield from _groups_among(_members_of(value), f"{module}:{name}.")
    for name, value in members.items():
        if issubclass(type(value), type):  # the agent may make an instance of it
            yield from _groups_among(_methods_of(value), f"{module}:{name}.")


def _methods_of(kind: type) -> dict[str, Any]:
    is_the_users = _is_the_users(sys.modules.get(kind.__module__))
    return {name: value for name, value in _members_of(kind).items() if is_the_users and inspect.isfunction(value)}


def _members_of(holder: Any) -> dict[str, Any]:
    """Of a class or an instance, with what it inherits from the user's classes. No property is run."""
    kind = holder if inspect.isclass(holder) else type(holder)
    classes = [each for each in reversed(kind.__mro__) if _is_the_users(sys.modules.get(each.__module__))]
    return {name: value for each in [*classes, holder] for name, value in getattr(each, "__dict__", {}).items()}


def _is_the_users(module: ModuleType | None) -> bool:
    file = getattr(module, "__file__", None)
    if not isinstance(file, str) or getattr(module, "__name__", "").partition(".")[0] == "harness":
        return False
    code = compile("", file, "exec")  # the two tests below go by the file of a code object
    return not (is_installed(code) or comes_with_python(code))


def _groups_among(members: Mapping[str, Any], prefix: str) -> Iterator[ToolGroup]:
    for name, value in list(members.items()):
        if name.startswith("__") or issubclass(type(value), type | ModuleType | str):
            continue
        try:
            tools = _watchable(value)
        except Exception:  # a module holds objects of every kind, and most are no tools
            continue
        if not any(isinstance(tool, str) for tool in tools.values()):
            yield ToolGroup(prefix + name, tools)


def _function_of(tool: Any) -> object:
    return tool if isinstance(tool, str) else function_in(tool)


def _watchable(value: Any) -> dict[str, Any]:
    """The tools that it holds, by name. A text among them is the name of an MCP tool."""
    if isinstance(value, list | tuple) and any(map(_is_a_definition, value)):
        raise UsageError("this list holds definitions. Without --tools, the functions are looked for by name")
    tools = named_tools([value])
    if not tools:
        raise UsageError("it is empty")
    names: dict[object, str] = {}
    for name, tool in tools.items():
        function = _function_of(tool)
        if names.setdefault(function, name) != name:
            raise UsageError(f"{name} and {names[function]} are one function, so their runs would look the same")
    return tools


def _is_a_definition(value: Any) -> bool:
    return isinstance(value, Mapping) and not any(map(callable, value.values()))
