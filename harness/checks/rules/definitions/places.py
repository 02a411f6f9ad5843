"""Places inside a tool's definition."""

from harness.base.jsonvalues import JsonObject, KeyPath, format_path
from harness.base.subschemas import IN_PLACE, Node
from harness.trace.messages import ToolSpec

ANNOTATIONS = {"default", "description", "title", "examples"}
_OTHER_NOTES = {"example", "deprecated", "nullable", "readOnly", "writeOnly", "$comment"}
_GIVE_A_TYPE = ("type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const")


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
    return _stands_alone(node) and _says_nothing(node.schema)


def is_typeless(node: Node) -> bool:
    """Whether nothing says of which type a value is, though there may be constraints on it."""
    return is_shapeless(node) or (_stands_alone(node) and node.schema.keys().isdisjoint(_GIVE_A_TYPE))


def is_object_without_keys(node: Node) -> bool:
    """Whether it asks for an object, and says neither which keys that has nor that any will do."""
    is_an_alternative = node.parent and node.keyword == "anyOf" and _says_nothing(node.parent.schema, but="anyOf")
    is_a_value = _stands_alone(node.parent if node.parent and is_an_alternative else node)
    shows_keys = any(node.schema.get(key) for key in ("default", "example", "examples"))
    return is_a_value and node.has_type("object") and not shows_keys and _says_nothing(node.schema, but="type")


def _stands_alone(node: Node) -> bool:
    """A branch may name a property only to demand it, and leave its shape to the schema around."""
    if node.parent is None or node.keyword not in ("properties", "items", "$defs", "definitions"):
        return False
    return node.parent.keyword not in IN_PLACE or "type" in node.parent.schema


def _says_nothing(schema: JsonObject, but: str = "") -> bool:
    return all(key in ANNOTATIONS or key in _OTHER_NOTES or key == but or key.startswith("x-") for key in schema)


def fields_of(tool: ToolSpec) -> JsonObject:
    """The part of the definition that holds the name, as it was written."""
    inner = tool.raw.get("function") or tool.raw.get("toolSpec")
    return inner if isinstance(inner, dict) else tool.raw
