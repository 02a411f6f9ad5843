"""Tool definitions, in the layout of any supported API, or of MCP."""

from collections.abc import Callable
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.files import read_json, read_json_lines
from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import show
from harness.trace.messages import ToolSpec
from harness.trace.tools import by_name
from harness.wire.declarations import SCHEMA_KEY, declarations_in, is_run_by_google
from harness.wire.fields import as_object, as_objects, as_text

SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", SCHEMA_KEY)


def offered_tools(definitions: Json) -> dict[str, ToolSpec]:
    """The tools of a request, by name. An entry that is not a tool is skipped."""
    return by_name(filter(None, map(_tool, _flattened(as_objects(definitions)))))


def function_tools(definitions: Json) -> list[ToolSpec]:
    """The tools of a request that the agent defines itself, in order and with any repeats."""
    entries = _flattened(as_objects(definitions))
    tools = [_tool(entry) for entry in entries if entry.get("type") in (None, "function", "custom")]
    return [tool for tool in tools if tool]


def read_tools(value: Json, source: str) -> list[ToolSpec]:
    """A user's list of tools: bare, under `tools` or `functions`, or an MCP `tools/list` reply. One tool will do."""
    if isinstance(value, dict):
        value = _definitions_in(value)
    if not isinstance(value, list):
        raise UsageError(f"{source}: expected a list of tool definitions, or an object with one under 'tools'")
    if not value:
        raise UsageError(f"{source}: holds no tools")
    tools = []
    for index, definition in enumerate(value):
        for entry in _flattened([as_object(definition)]):
            if "cachePoint" in entry or is_run_by_google(entry):
                continue
            if (tool := _tool(entry)) is None:
                raise UsageError(f"{source}: tools[{index}] is not a tool with a name: {show(definition, 80)}")
            tools.append(tool)
    return tools


def load_tools(path: Path | str, read: Callable[[Json, str], list[ToolSpec]] = read_tools) -> list[ToolSpec]:
    """From a JSON, JSON Lines or YAML file. `read` gets the tools out of one document."""
    path = Path(path)
    if path.suffix.lower() in (".yaml", ".yml"):
        from harness.base.yamlfiles import read_yaml

        return read(read_yaml(path), str(path))
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        tools = [tool for line, row in read_json_lines(path) for tool in read(row, f"{path}:{line}")]
        if not tools:
            raise UsageError(f"{path}: holds no tools")
        return tools
    return read(read_json(path), str(path))


def forced_tool(choice: Json) -> str | None:
    """The tool that a `tool_choice` demands, or "*" where it demands any."""
    if not isinstance(choice, dict):
        return "*" if choice in ("required", "any") else None
    kind = as_text(choice.get("type"))
    details = as_object(choice.get(kind)) or choice
    if kind == "allowed_tools":
        return forced_tool(details.get("mode"))
    return as_text(details.get("name")) or forced_tool(kind)


def _definitions_in(document: JsonObject) -> Json:
    for holder in (as_object(document.get("result")), document, as_object(document.get("toolConfig"))):
        for key in ("tools", "functions"):
            if key in holder:
                return holder[key]
    is_one_tool = bool(document.keys() & {"name", "function", "toolSpec"} or declarations_in(document))
    return [document] if is_one_tool else None


def _flattened(entries: list[JsonObject]) -> list[JsonObject]:
    """The members of a namespace, or of Gemini's list of declarations, stand in its place."""
    flat = []
    for entry in entries:
        if entry.get("type") == "namespace":
            flat += [{**member, "namespace": entry.get("name")} for member in as_objects(entry.get("tools"))]
        elif (declarations := declarations_in(entry)) is not None:
            flat += declarations
        else:
            flat.append(entry)
    return flat


def _tool(entry: JsonObject) -> ToolSpec | None:
    fields = entry.get("function") or entry.get("custom") or entry.get("toolSpec") or entry.get("systemTool")
    if not isinstance(fields, dict):
        fields = entry
    name = fields.get("name")
    if name is None and entry.get("type") not in ("function", "custom", "object"):
        name = _built_in_name(entry)
    if not isinstance(name, str):
        return None
    schema = None
    for key in SCHEMA_KEYS:
        if schema is None:
            schema = fields.get(key)
    if "inputSchema" in fields and as_object(schema).keys() == {"json"}:  # as Bedrock and Strands wrap it
        schema = as_object(schema)["json"]
    return ToolSpec(name, as_text(fields.get("description")), schema, fields.get("strict") is True, entry)


def _built_in_name(entry: JsonObject) -> Json:
    """Its type, and for one of several hosted MCP servers its label too."""
    server = entry.get("server_label") or entry.get("mcp_server_name")
    return f"mcp_{server}" if server else entry.get("type")
