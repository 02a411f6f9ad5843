"""Places inside a tool's definition."""

from harness.base.jsonvalues import JsonObject, KeyPath, format_path
from harness.base.subschemas import IN_PLACE, Node
from harness.trace.messages import ToolSpec

ANNOTATIONS = {"default", "description", "title", "examples"}
_OTHER_NOTES = {"example", "deprecated", "nullable", "readOnly", "writeOnly", "$comment"}


def place_in(tool: ToolSpec, path: KeyPath) -> str:
    """For a finding, such as "search, properties.query"."""
    return f"{tool.name}, {format_path(path)}" if path else tool.name


def parameter_name(node: Node) -> str | None:
    """The name of the top-level parameter that this subschema describes, if it describes one."""
    return str(node.path[-1]) if node.path[:-1] == ("properties",) else None


def is_shapeless(node: Node) -> bool:
    """Whether this is a property, or an array's items, of which the schema allows any value at all."""
    if node.parent and node.keyword == "anyOf" and _says_nothing(node.parent.schema, but="anyOf"):  # Optional[Any]
        return _says_nothing(node.schema) and is_shapeless(node.parent._replace(schema={}))
    if node.parent is None or node.keyword not in ("properties", "items"):
        return False
    # A branch may name a property only to demand it, and leave its shape to the schema around.
    is_in_a_branch = node.parent.keyword in IN_PLACE and "type" not in node.parent.schema
    return _says_nothing(node.schema) and not is_in_a_branch


def _says_nothing(schema: JsonObject, but: str = "") -> bool:
    return all(key in ANNOTATIONS or key in _OTHER_NOTES or key == but or key.startswith("x-") for key in schema)


def fields_of(tool: ToolSpec) -> JsonObject:
    """The part of the definition that holds the name, as it was written."""
    inner = tool.raw.get("function") or tool.raw.get("toolSpec")
    return inner if isinstance(inner, dict) else tool.raw
