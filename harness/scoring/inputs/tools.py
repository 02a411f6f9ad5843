"""The tools on offer, from a file, a list of definitions, or the user's own objects."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json
from harness.base.schemas import BadSchema, validator_for
from harness.base.text import unknown
from harness.base.usercode import load_object
from harness.trace.records import ToolSpec

Tools = Mapping[str, ToolSpec]


def given_tools(value: Any) -> Tools:
    """From an option: a file, `MODULE:NAME`, an Executor, or a list of tools or definitions."""
    if isinstance(value, str) and ":" in value and not Path(value).exists():
        value = load_object(value)
    if isinstance(value, str | Path):
        return written_tools(str(value), Path(), None)
    value = getattr(value, "tools", value)
    if isinstance(value, Mapping):
        value = value.get("tools") if isinstance(value.get("tools"), list) else list(value.values())
    if not isinstance(value, list | tuple):
        raise UsageError(f"tools: expected a file, an Executor or a list of tools, not {type(value).__name__}")
    return written_tools([_definition(one) for one in value], Path(), None)


def written_tools(value: Json, folder: Path, known: Tools | None) -> Tools:
    """From a case or suite file, so no code runs: a file beside it, or a list of definitions or of `known` names."""
    from harness.wire import load_tools, read_tools

    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        for name in set(value) - (known or {}).keys():
            raise UsageError(f"tools: {unknown('tool', name, known or ())}")
        return {name: known[name] for name in value} if known else {}
    tools: dict[str, ToolSpec] = {}
    for tool in load_tools(folder / value) if isinstance(value, str) else read_tools(value, "tools"):
        if tools.setdefault(tool.name, tool) is not tool:
            raise UsageError(f"tools: {tool.name} is defined twice")
        try:
            if tool.parameters is not None:
                validator_for(tool.parameters)
        except BadSchema as error:
            raise UsageError(f"tools: {tool.name}: not a usable JSON Schema: {error}") from None
    return tools


def _definition(tool: Any) -> Json:
    if not hasattr(tool, "parameters"):
        return tool
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}
