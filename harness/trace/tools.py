"""Which tool a call means, where tools have namespaces, or come and go in mid-conversation."""

from collections.abc import Iterable, Sequence

from harness.trace.messages import Call, Request, ToolChange, ToolSpec

Tools = dict[str, ToolSpec]


def namespace_of(tool: ToolSpec) -> str:
    return str(tool.raw.get("namespace") or "")


def qualified(namespace: str, name: str) -> str:
    """As in "crm.lookup"."""
    return f"{namespace}.{name}" if namespace else name


def names_of(call: Call) -> set[str]:
    """Those by which a test may mean the call's tool."""
    return {call.name, qualified(call._namespace, call.name)}


def by_name(tools: Iterable[ToolSpec]) -> Tools:
    """A member of a namespace goes by its qualified name only where another tool has its plain one."""
    named: Tools = {}
    members = []
    for tool in tools:
        if tool.raw.get("namespace"):
            members.append(tool)
        else:
            named[tool.name] = tool
    for tool in members:
        rival = named.get(tool.name)
        is_taken = rival is not None and namespace_of(rival) != namespace_of(tool)
        named[qualified(namespace_of(tool), tool.name) if is_taken else tool.name] = tool
    return named


def tool_of(call: Call, tools: Tools | None) -> ToolSpec | None:
    """A tool that has no namespace fits any, since OpenAI makes one up for a deferred tool."""
    if not tools:
        return None
    if not call._namespace:
        return tools.get(call.name)
    tool = tools.get(qualified(call._namespace, call.name)) or tools.get(call.name)
    return tool if tool and namespace_of(tool) in ("", call._namespace) else None


def changed(tools: Tools, changes: Sequence[ToolChange]) -> Tools:
    if not changes:
        return tools
    known = {_identity(tool): tool for tool in tools.values()}
    offered = dict(known)
    for action, tool in changes:
        if action == "clear":
            offered = {}
        elif action == "define":
            known[_identity(tool)] = offered[_identity(tool)] = tool
        elif action == "restore":
            offered |= _selected(tool, known) or {_identity(tool): tool}  # then only the server has its definition
        else:
            for identity in _selected(tool, known):
                offered.pop(identity, None)
    return by_name(offered.values())


def tools_after(request: Request, held_tools: Tools | None, held_changes: Sequence[ToolChange]) -> Tools | None:
    """The tools of a request that carries on from a history on the server, which has these tools and changes."""
    if request.tools is None:
        return None if held_tools is None else changed(held_tools, request._tool_changes)
    return changed(request.tools, [*held_changes, *request._tool_changes]) if held_changes else request.tools


def _identity(tool: ToolSpec) -> tuple[str, str]:
    return namespace_of(tool), tool.name


def _selected(reference: ToolSpec, known: dict[tuple[str, str], ToolSpec]) -> dict[tuple[str, str], ToolSpec]:
    """A reference without a name means its whole namespace."""
    namespace, name = _identity(reference)
    return {key: tool for key, tool in known.items() if key[0] == namespace and name in ("", tool.name)}
