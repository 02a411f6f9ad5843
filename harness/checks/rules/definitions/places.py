"""Places inside a tool's definition."""

from harness.base.jsonvalues import JsonObject, KeyPath, format_path
from harness.base.subschemas import Node
from harness.trace.messages import ToolSpec


def place_in(tool: ToolSpec, path: KeyPath) -> str:
    """For a finding, such as "search, properties.query"."""
    return f"{tool.name}, {format_path(path)}" if path else tool.name


def parameter_name(node: Node) -> str | None:
    """The name of the top-level parameter that this subschema describes, if it describes one."""
    return str(node.path[-1]) if node.path[:-1] == ("properties",) else None


def fields_of(tool: ToolSpec) -> JsonObject:
    """The part of the definition that holds the name, as it was written."""
    inner = tool.raw.get("function")
    return inner if isinstance(inner, dict) else tool.raw
