"""Follow the references of an OpenAPI document, and convert its schemas to JSON Schema 2020-12."""

import re

from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.base.subschemas import IN_PLACE, pointed_at

_LEFT_OUT = ("nullable", "$schema", "$id", "$defs", "definitions", "$recursiveAnchor", "$recursiveRef")
_ONE_SUBSCHEMA = (
    *("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"),
    *("unevaluatedItems", "unevaluatedProperties"),
)
_LIST_OF_SUBSCHEMAS = ("allOf", "anyOf", "oneOf", "prefixItems")
_SUBSCHEMAS_BY_NAME = ("properties", "patternProperties", "dependentSchemas")


def dereferenced(document: JsonObject, value: Json) -> Json:
    """What the value's `$ref` points at, if it has one. Keys beside the `$ref` override."""
    if not isinstance(value, dict) or "$ref" not in value:
        return value
    siblings = {key: item for key, item in value.items() if key != "$ref"}
    return dereferenced(document, _resolve(document, value["$ref"])) | siblings


def _resolve(document: JsonObject, reference: str) -> Json:
    found = pointed_at(reference, document)
    if found is MISSING:
        raise ValueError(f"$ref {reference!r} does not point inside the document, and nothing is fetched")
    return found


class SchemaConverter:
    """Converts the schemas of one request. Each component that they refer to is copied into `definitions`.

    Servers differ over `nullable` beside an enum without null, without a `type`, and in OpenAPI 3.1, which dropped it.
    With `reads_otherwise`, each of those is read in the other way.
    """

    def __init__(self, document: JsonObject, *, reads_otherwise: bool = False) -> None:
        self.definitions: JsonObject = {}
        self.met_doubt = False
        self._document = document
        self._reads_otherwise = reads_otherwise
        self._components_entered: list[str] = []
        self._names_in_defs: dict[tuple[str, frozenset[str]], str] = {}

    def convert(self, schema: Json, read_only: frozenset[str] = frozenset()) -> Json:
        """`read_only` names the properties that a schema around this one, for the same object, keeps to responses."""
        if not isinstance(schema, dict):
            return schema
        result = {key: value for key, value in schema.items() if key not in _LEFT_OUT}
        read_only |= self._read_only_names(schema)
        if "$ref" in schema:
            result["$ref"] = self._copy_into_defs(schema["$ref"], read_only)
        if "$recursiveRef" in schema and self._components_entered:  # an older way to refer to the schema around it
            result["$ref"] = self._copy_into_defs(self._components_entered[-1], read_only)
        if "properties" in schema:
            result["properties"] = {name: each for name, each in schema["properties"].items() if name not in read_only}
        if isinstance(schema.get("required"), list):
            result["required"] = [name for name in schema["required"] if name not in read_only]
        for key, value in result.items():
            inherited = read_only if key in IN_PLACE else frozenset()
            if key in _ONE_SUBSCHEMA:
                result[key] = self.convert(value, inherited)
            elif key in _LIST_OF_SUBSCHEMAS:
                result[key] = [self.convert(inner, inherited) for inner in value]
            elif key in _SUBSCHEMAS_BY_NAME:
                result[key] = {name: self.convert(inner, inherited) for name, inner in value.items()}
        for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if isinstance(result.get(exclusive), bool):  # in OpenAPI 3.0 it is a flag on the bound
                is_exclusive = result.pop(exclusive)
                if is_exclusive and bound in result:
                    result[exclusive] = result.pop(bound)
        if not self._allows_null(schema):
            return result
        notes = {key: result.pop(key) for key in ("description", "default") if key in result}
        return {"anyOf": [result, {"type": "null"}], **notes}

    def _allows_null(self, schema: JsonObject) -> bool:
        if schema.get("nullable") is not True:
            return False
        is_a_keyword = str(self._document["openapi"]).startswith("3.0")
        allows = is_a_keyword and None in schema.get("enum", [None])
        if allows and "type" in schema:
            return True
        self.met_doubt = True
        return allows != self._reads_otherwise

    def _read_only_names(self, schema: Json) -> frozenset[str]:
        properties = [item for part in self._parts_of(schema) for item in part.get("properties", {}).items()]
        return frozenset(name for name, inner in properties if self._is_read_only(inner))

    def _is_read_only(self, schema: Json) -> bool:
        """Also where it is a read-only schema or null, as OpenAPI 3.1 writes `nullable`."""
        parts = self._parts_of(schema)
        alternatives = [each for part in parts for each in (*part.get("anyOf", ()), *part.get("oneOf", ()))]
        others = [each for each in alternatives if each != {"type": "null"}]
        if len(others) == 1:
            parts += self._parts_of(others[0])
        return any(part.get("readOnly") is True for part in parts)

    def _parts_of(self, schema: Json) -> list[JsonObject]:
        """The schema, and all that it takes in by `$ref` and `allOf`."""
        parts: dict[int, JsonObject] = {}
        waiting = [schema]
        while waiting:
            part = waiting.pop()
            if isinstance(part, dict) and id(part) not in parts:
                parts[id(part)] = part
                waiting += part.get("allOf", ())
                if "$ref" in part:
                    waiting.append(_resolve(self._document, part["$ref"]))
        return list(parts.values())

    def _copy_into_defs(self, reference: str, read_only: frozenset[str]) -> str:
        """Returns the reference to the copy. A component that loses properties here gets a copy of its own."""
        key = (reference, read_only)
        if key not in self._names_in_defs:
            name = re.sub(r"\W", "_", reference.rpartition("/")[2], flags=re.ASCII)
            if name in self._names_in_defs.values():
                name = f"{name}_{len(self._names_in_defs)}"
            self._names_in_defs[key] = name  # before converting, since the component may refer to itself
            self._components_entered.append(reference)
            self.definitions[name] = self.convert(_resolve(self._document, reference), read_only)
            self._components_entered.pop()
        return f"#/$defs/{self._names_in_defs[key]}"
