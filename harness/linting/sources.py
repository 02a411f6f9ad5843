"""Tool definitions, from wherever a user keeps them."""

import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json
from harness.base.usercode import load_object
from harness.trace.records import ToolSpec
from harness.wire import load_tools, read_tools

_REFERENCE = re.compile(r"[\w.]+:[\w.]+")


def tools_from(source: Any) -> list[ToolSpec]:
    """From a file, `MODULE:NAME`, an Executor, or a list of tools, functions or definitions. Nothing is called."""
    if isinstance(source, str) and _REFERENCE.fullmatch(source) and not Path(source).exists():
        return _from_object(load_object(source), source)
    if isinstance(source, str | Path):
        return load_tools(source)
    return _from_object(source, "lint()")


def _from_object(value: Any, source: str) -> list[ToolSpec]:
    value = getattr(value, "tools", value)  # an Executor, or an MCP server's list
    if isinstance(value, Mapping) and all(map(callable, value.values())):
        value = value.values()
    elif callable(value):
        value = [value]
    if isinstance(value, Collection) and not isinstance(value, str | Mapping):
        value = [_definition(member) for member in value]
    try:
        return read_tools(json.loads(json.dumps(value)), source)  # as a provider would see it: a tuple is an array
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"{source}: expected an Executor, or a list of tools or definitions: {error}") from None


def _definition(member: Any) -> Json:
    if callable(member):
        from harness.runtime.tools import Tool, tool

        return (member if isinstance(member, Tool) else tool(member)).definition
    if hasattr(member, "model_dump"):  # an SDK's own class, such as mcp.Tool
        return member.model_dump(mode="json", by_alias=True, exclude_none=True)
    return member
