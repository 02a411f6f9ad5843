"""Where in a tool's definition something stands."""

from harness.base.jsonvalues import JsonObject, KeyPath, format_path
from harness.trace.messages import ToolSpec


def place_in(tool: ToolSpec, path: KeyPath) -> str:
    return f"{tool.name}, {format_path(path)}" if path else tool.name


def fields_of(tool: ToolSpec) -> JsonObject:
    """The part of the definition that holds the name, as it was written."""
    inner = tool.raw.get("function")
    return inner if isinstance(inner, dict) else tool.raw
