"""Visit every subschema of a tool's schema, valid or not."""

from collections.abc import Iterator
from typing import NamedTuple

from harness.base.jsonvalues import Json, JsonObject, KeyPath, format_path
from harness.trace.records import ToolSpec

_BY_NAME = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
IN_PLACE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"}
"""Keywords whose subschemas describe the same value as the schema that holds them."""
_HOLDERS = _BY_NAME | IN_PLACE | {"items", "prefixItems", "contains", "additionalProperties", "propertyNames"}


class Node(NamedTuple):
    schema: JsonObject
    path: KeyPath = ()
    keyword: str = ""
    """The keyword of the parent under which this schema stands."""
    parent: "Node | None" = None

    def has_type(self, name: str) -> bool:
        types = self.schema.get("type")
        return name in types if isinstance(types, list) else types == name


def nodes_of(schema: Json) -> Iterator[Node]:
    """In the order written. A `$ref` is not followed: its target is visited where it is defined."""
    waiting = [Node(schema)] if isinstance(schema, dict) else []
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed([*_children(node)])


def _children(node: Node) -> Iterator[Node]:
    for keyword, value in node.schema.items():
        if keyword not in _HOLDERS:
            continue
        members: list[tuple[KeyPath, Json]] = [((), value)]
        if isinstance(value, list):
            members = [((index,), member) for index, member in enumerate(value)]
        elif keyword in _BY_NAME and isinstance(value, dict):
            members = [((name,), member) for name, member in value.items()]
        for key, member in members:
            if isinstance(member, dict):
                yield Node(member, (*node.path, keyword, *key), keyword, node)


def place_in(tool: ToolSpec, path: KeyPath) -> str:
    return f"{tool.name}, {format_path(path)}" if path else tool.name


def fields_of(tool: ToolSpec) -> JsonObject:
    """The part of the definition that holds the name, as it was written."""
    inner = tool.raw.get("function")
    return inner if isinstance(inner, dict) else tool.raw
