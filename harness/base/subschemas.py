"""Visit every subschema of a schema, valid or not."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from harness.base.jsonvalues import MISSING, Json, JsonObject, KeyPath, value_at

_BY_NAME = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
IN_PLACE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"}
"""Keywords whose subschemas describe the same value as the schema that holds them."""
_WITH_SUBSCHEMAS = _BY_NAME | IN_PLACE | {"items", "prefixItems", "contains", "additionalProperties", "propertyNames"}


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
        node = waiting.pop()
        yield node
        waiting += reversed([*_children(node)])


def _children(node: Node) -> Iterator[Node]:
    for keyword, value in node.schema.items():
        if keyword not in _WITH_SUBSCHEMAS:
            continue
        members: list[tuple[KeyPath, Json]] = [((), value)]
        if isinstance(value, list):
            members = [((index,), member) for index, member in enumerate(value)]
        elif keyword in _BY_NAME and isinstance(value, dict):
            members = [((name,), member) for name, member in value.items()]
        for key, member in members:
            if member is True and keyword in ("properties", "items"):
                member = {}  # it means the same
            if isinstance(member, dict):
                yield Node(member, (*node.path, keyword, *key), keyword, node)


def path_of(reference: str) -> tuple[str, ...] | None:
    """The keys of a `$ref` that is a JSON pointer into its own document."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    return tuple(key.replace("~1", "/").replace("~0", "~") for key in unquote(reference).split("/")[1:])


def pointed_at(reference: str, document: Json) -> Json:
    """MISSING if the `$ref` is no pointer to a place in the document."""
    keys = path_of(reference)
    if keys is None:
        return MISSING
    for key in keys:
        document = value_at(document, [int(key) if isinstance(document, list) and key.isdecimal() else key])
    return document


def resolves(reference: str, root: Json) -> bool:
    """False only where the `$ref` certainly points at nothing in the schema."""
    if pointed_at(reference, root) is not MISSING:
        return True
    # It may name a subschema by its `$id` or `$anchor`, which only the validator can tell.
    return any(node.schema.keys() & {"$id", "$anchor"} for node in nodes_of(root) if node.path)
