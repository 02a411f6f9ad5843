"""The tools on offer, from a file, a list of definitions, or the user's own objects."""

from collections.abc import Mapping
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json
from harness.base.text import unknown
from harness.trace.messages import ToolSpec

ToolsByName = Mapping[str, ToolSpec]


def given_tools(value: object) -> ToolsByName:
    """From an option: a file, `MODULE:NAME`, an Executor, or a list of tools or definitions."""
    from harness.sources.definitions import name_of, tools_from, usable_by_name

    return usable_by_name(tools_from(value), name_of(value))


def written_tools(value: Json, folder: Path, known: ToolsByName | None) -> ToolsByName:
    """From a case or suite file, so no code runs: a file beside it, or a list of definitions or of `known` names."""
    from harness.sources.definitions import usable_by_name
    from harness.wire import load_tools, read_tools

    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        known = known or {}
        for name in value:
            if name not in known:
                raise UsageError(f"tools: {unknown('tool', name, known)}")
        return {name: known[name] for name in value}
    tools = load_tools(folder / value) if isinstance(value, str) else read_tools(value, "tools")
    return usable_by_name(tools, "tools")
