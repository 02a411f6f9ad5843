"""Tool definitions, from wherever a user keeps them. Every `--tools` and `tools=` is read here."""

import inspect
import json
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, format_path
from harness.base.schemas import BadSchema, validator_for
from harness.base.usercode import load_object
from harness.sources.openapi import is_openapi, read_operations
from harness.trace.messages import ToolSpec
from harness.trace.tools import by_name, namespace_of, qualified
from harness.wire import load_tools, read_tools
from harness.wire.tools import SCHEMA_KEYS

_REFERENCE = re.compile(r"[\w.]+:[\w.]+")
_LISTS_DEFINITIONS = re.compile(
    r"(_|get_|list_|to_|as_)?(all_)?(openai_|anthropic_)?(tool_|tools_|function_)?"
    r"(definitions|defs|schemas|specs|tools|functions)|(to|as)_(openai|anthropic|params)(_format)?|openai_schema"
)


def tools_from(source: Any) -> list[ToolSpec]:
    """From a file, `MODULE:NAME`, an Executor, a registry, or a list of tools or definitions. No tool is called."""
    is_reference = isinstance(source, str) and _REFERENCE.fullmatch(source) and not Path(source).exists()
    value = load_object(source) if is_reference else source
    return load_tools(Path(value), _read) if isinstance(value, str | PathLike) else _from_object(value, name_of(source))


def name_of(source: Any) -> str:
    """What a message calls the source."""
    return fspath(source) if isinstance(source, str | PathLike) else "tools"


def usable_by_name(tools: Iterable[ToolSpec], source: str) -> dict[str, ToolSpec]:
    """For tools that calls will be validated against. A broken schema would let every call pass, so it is refused."""
    seen: dict[str, ToolSpec] = {}
    for tool in tools:
        if seen.setdefault(qualified(namespace_of(tool), tool.name), tool) != tool:
            raise UsageError(f"{source}: {tool.name} is defined twice")
        if tool.parameters is not None and (problem := _schema_problem(tool.parameters)):
            raise UsageError(f"{source}: {tool.name}: not a usable JSON Schema: {problem}")
    return by_name(seen.values())


def _schema_problem(schema: Json) -> str | None:
    try:
        dead_ends = validator_for(schema).dead_ends
    except BadSchema as error:
        return str(error)
    if not dead_ends:
        return None
    path, message = dead_ends[0]
    return f"{format_path(path) or 'schema'}: {message}"


def definitions_in(registry: Any) -> list[Json] | None:
    """What an object lists under a name such as `definitions`, `get_schemas()` or `to_openai_tools()`."""
    of_tables = []
    for name in sorted(filter(_LISTS_DEFINITIONS.fullmatch, dir(registry)), key=lambda name: name.startswith("_")):
        listed = getattr(registry, name)
        if inspect.ismethod(listed) and not inspect.iscoroutinefunction(listed):
            with suppress(TypeError, NotImplementedError):  # it needs arguments, or is a base class's
                listed = listed()
                listed = list(listed) if inspect.isgenerator(listed) else listed
        if isinstance(listed, list | tuple) and listed and all(isinstance(each, dict) for each in listed):
            return list(listed)
        if isinstance(listed, Mapping | list | tuple):
            of_tables.append(list(map(_held_definition, listed.values() if isinstance(listed, Mapping) else listed)))
    return next((definitions for definitions in of_tables if definitions and all(definitions)), None)


def _held_definition(member: Any) -> Json:
    """Of a member of a registry's own table, which may hold a handler too. None if it is no tool of the user's."""
    from harness.runtime.tools import Tool

    if isinstance(member, dict) and isinstance(member.get("function"), dict):
        member = member["function"] | {"annotations": member.get("annotations")}

    def read(key: str) -> Any:
        return member.get(key) if isinstance(member, dict) else getattr(member, key, None)

    key = next((key for key in SCHEMA_KEYS if isinstance(read(key), dict)), None)
    if key is None or not isinstance(read("name"), str) or isinstance(member, Tool | ToolSpec):
        return None
    if hasattr(member, "model_dump") and read("annotations"):  # an MCP tool, whose hints must not be lost
        return _definition(member)
    return {each: read(each) for each in ("name", "description", key, "strict", "annotations") if read(each)}


def _from_object(value: Any, source: str) -> list[ToolSpec]:
    from harness.runtime import Executor

    if is_openapi(value):
        return _read(value, source)
    if not isinstance(value, Executor):  # its tools say more than its definitions: which have side effects
        value = definitions_in(value) or value
    value = getattr(value, "tools", value)  # an Executor, or an MCP server's list
    if isinstance(value, Mapping) and all(map(_is_one_tool, value.values())):
        value = value.values()
    elif callable(value):
        value = [value]
    if isinstance(value, Collection) and not isinstance(value, str | Mapping):
        value = [_definition(member) for member in value]
    try:
        return read_tools(json.loads(json.dumps(value)), source)  # as a provider would see it: a tuple is an array
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"{source}: expected an Executor, or a list of tools or definitions: {error}") from None


def _read(document: Json, source: str) -> list[ToolSpec]:
    if is_openapi(document):
        return [operation.spec for operation in read_operations(document, source)]
    return read_tools(document, source)


def _is_one_tool(value: Any) -> bool:
    """Tells a table of tools by name from a definition or a request body, which are mappings too."""
    is_definition = isinstance(value, dict) and "function" in value
    return is_definition or callable(value) or isinstance(value, ToolSpec)


def _definition(member: Any) -> Json:
    if isinstance(member, dict):
        return member
    from harness.runtime.foreign_tools import is_tool
    from harness.runtime.tools import Tool, tool

    if is_tool(member):
        made = member if isinstance(member, Tool) else tool(member)
        is_read_only = not (made.side_effects or made.needs_consent)
        return made.definition | {"annotations": {"readOnlyHint": is_read_only}}
    if hasattr(member, "model_dump"):  # an SDK's own class, such as mcp.Tool
        return member.model_dump(mode="json", by_alias=True, exclude_none=True)
    if isinstance(member, ToolSpec):  # one of `mcp_server` or `openapi_server`
        return member.raw or {"name": member.name, "description": member.description, "parameters": member.parameters}
    return member
