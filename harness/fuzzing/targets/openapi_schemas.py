"""Follow the references of an OpenAPI document, and convert its schemas to JSON Schema 2020-12."""

import re
from urllib.parse import unquote

from harness.base.jsonvalues import MISSING, Json, JsonObject

_ONE_SUBSCHEMA = ("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames")
_LIST_OF_SUBSCHEMAS = ("allOf", "anyOf", "oneOf", "prefixItems")
_SUBSCHEMAS_BY_NAME = ("properties", "patternProperties", "dependentSchemas")


def dereferenced(document: JsonObject, value: Json) -> Json:
    """What the value's `$ref` points at, if it has one. Keys beside the `$ref` override."""
    if not isinstance(value, dict) or "$ref" not in value:
        return value
    siblings = {key: item for key, item in value.items() if key != "$ref"}
    return dereferenced(document, _resolve(document, value["$ref"])) | siblings


def _resolve(document: JsonObject, reference: str) -> Json:
    found: Json = document if reference.startswith("#/") else MISSING
    for part in reference.split("/")[1:]:
        if isinstance(found, list):
            found = {str(index): item for index, item in enumerate(found)}
        key = unquote(part).replace("~1", "/").replace("~0", "~")
        found = found.get(key, MISSING) if isinstance(found, dict) else MISSING
    if found is MISSING:
        raise ValueError(f"$ref {reference!r} does not point inside the document, and nothing is fetched")
    return found


class SchemaConverter:
    """Converts the schemas of one request. Each component that they refer to is copied into the `$defs` of `root`."""

    def __init__(self, document: JsonObject, root: JsonObject) -> None:
        self._document = document
        self._root = root
        self._names_in_defs: dict[str, str] = {}

    def convert(self, schema: Json) -> Json:
        if not isinstance(schema, dict):
            return schema
        result = {key: value for key, value in schema.items() if key not in ("nullable", "$schema")}
        for key in _ONE_SUBSCHEMA:
            if key in schema:
                result[key] = self.convert(schema[key])
        for key in _LIST_OF_SUBSCHEMAS:
            if key in schema:
                result[key] = [self.convert(inner) for inner in schema[key]]
        for key in _SUBSCHEMAS_BY_NAME:
            if key in schema:
                result[key] = {name: self.convert(inner) for name, inner in schema[key].items()}
        for name, inner in schema.get("properties", {}).items():
            if isinstance(inner, dict) and inner.get("readOnly") is True:  # only responses have it
                del result["properties"][name]
                result["required"] = [other for other in result.get("required", ()) if other != name]
        for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if isinstance(result.get(exclusive), bool):  # in OpenAPI 3.0 it is a flag on the bound
                is_exclusive = result.pop(exclusive)
                if is_exclusive and bound in result:
                    result[exclusive] = result.pop(bound)
        if "$ref" in schema:
            result["$ref"] = self._copy_into_defs(schema["$ref"])
        return {"anyOf": [result, {"type": "null"}]} if schema.get("nullable") is True else result

    def _copy_into_defs(self, reference: str) -> str:
        """Returns the reference to the copy."""
        if reference not in self._names_in_defs:
            name = re.sub(r"\W", "_", reference.rpartition("/")[2], flags=re.ASCII)
            if name in self._names_in_defs.values():
                name = f"{name}_{len(self._names_in_defs)}"
            self._names_in_defs[reference] = name  # before converting, since the component may refer to itself
            converted = self.convert(_resolve(self._document, reference))
            self._root.setdefault("$defs", {})[name] = converted
        return f"#/$defs/{self._names_in_defs[reference]}"
