"""OpenAPI 3.0 and 3.1 operations as tools. Parameters and the fields of the body make one flat set of arguments."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

from harness.base.errors import UsageError
from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.trace.messages import ToolSpec

_METHODS = ("get", "post", "put", "patch", "delete")
_FORM = "application/x-www-form-urlencoded"
_RESERVED_HEADERS = {"accept", "content-type", "authorization", "host", "content-length"}
_PLAIN_OBJECT = {
    "type",
    "properties",
    "required",
    "additionalProperties",
    "title",
    "description",
    "example",
    "examples",
}
_HOLD_ONE = ("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames")
_HOLD_LIST = ("allOf", "anyOf", "oneOf", "prefixItems")
_HOLD_MAP = ("properties", "patternProperties", "dependentSchemas")


class OperationParameter(NamedTuple):
    name: str
    place: str
    """path, query, header, cookie or form."""
    required: bool
    style: str = "form"
    """As OpenAPI names it, or "json"."""
    explode: bool = True


@dataclass
class Operation:
    method: str
    path: str
    spec: ToolSpec
    parameters: dict[str, OperationParameter] = field(default_factory=dict)
    """By the name of the argument."""
    media_type: str | None = None
    body_key: str | None = None
    """The argument that holds the whole JSON body. If None, the body is every argument that is no parameter."""
    body_required: bool = False
    unsupported: str = ""

    @property
    def has_json_body(self) -> bool:
        return "json" in (self.media_type or "")


def read_operations(document: Json, source: str, fixed_headers: set[str]) -> dict[str, Operation]:
    """`fixed_headers` are lower-case names that the user sets, and that so are no arguments."""
    if not isinstance(document, dict) or not str(document.get("openapi", "")).startswith("3."):
        raise UsageError(f"{source}: not an OpenAPI 3.0 or 3.1 document: it has no such `openapi` version")
    operations: dict[str, Operation] = {}
    place = "paths"
    try:
        for path, item in document.get("paths", {}).items():
            for method in _METHODS if path.startswith("/") else ():
                place = f"paths.{path}.{method}"
                if method in (shared := _followed(document, item)):
                    operation = _Reader(document, fixed_headers).operation(method, path, shared)
                    if operations.setdefault(operation.spec.name, operation) is not operation:
                        raise ValueError(f"the operationId {operation.spec.name!r} is used twice")
    except KeyError as error:
        raise UsageError(f"{source}: {place}: lacks the key {error}") from None
    except (AttributeError, TypeError, RecursionError):
        raise UsageError(f"{source}: {place}: is not laid out as OpenAPI says") from None
    except ValueError as error:
        raise UsageError(f"{source}: {place}: {error}") from None
    if not operations:
        raise UsageError(f"{source}: holds no operations")
    return operations


def _pointed_at(document: JsonObject, reference: str) -> Json:
    found: Json = document if reference.startswith("#/") else MISSING
    for part in reference.split("/")[1:]:
        inside = {str(index): item for index, item in enumerate(found)} if isinstance(found, list) else found
        key = unquote(part).replace("~1", "/").replace("~0", "~")
        found = inside.get(key, MISSING) if isinstance(inside, dict) else MISSING
    if found is MISSING:
        raise ValueError(f"$ref {reference!r} does not point inside the document, and nothing is fetched")
    return found


def _followed(document: JsonObject, value: Json) -> Json:
    if not isinstance(value, dict) or "$ref" not in value:
        return value
    beside = {key: item for key, item in value.items() if key != "$ref"}
    return _followed(document, _pointed_at(document, value["$ref"])) | beside


class _Reader:
    """For one operation, whose schema gets a copy of each component that it refers to."""

    def __init__(self, document: JsonObject, fixed_headers: set[str]) -> None:
        self._document, self._fixed_headers = document, fixed_headers | _RESERVED_HEADERS
        self._schema: JsonObject = {"type": "object", "properties": {}, "required": []}
        self._names: dict[str, str] = {}

    def operation(self, method: str, path: str, shared: JsonObject) -> Operation:
        described = shared[method]
        name = described.get("operationId") or re.sub(r"\W+", "_", f"{method} {path}").strip("_")
        description = described.get("description") or described.get("summary") or ""
        operation = Operation(method.upper(), path, ToolSpec(str(name), description, self._schema))
        listed = [
            _followed(self._document, each) for holder in (shared, described) for each in holder.get("parameters", ())
        ]
        for parameter in {(each["name"], each["in"]): each for each in listed}.values():
            if parameter["in"] != "header" or parameter["name"].lower() not in self._fixed_headers:
                self._add_parameter(operation, parameter)
        if "requestBody" in described:
            self._add_body(operation, _followed(self._document, described["requestBody"]))
        return operation

    def _add_parameter(self, operation: Operation, given: JsonObject) -> None:
        name, place = given["name"], given["in"]
        if not isinstance(name, str) or place not in ("path", "query", "header", "cookie"):
            raise ValueError(f"a parameter needs text as its name and one of OpenAPI's places: {name!r} in {place!r}")
        style = (
            "json" if "content" in given else given.get("style", "form" if place in ("query", "cookie") else "simple")
        )
        if style in ("matrix", "label"):
            operation.unsupported = f"the {style} style of its parameter {name} is not supported"
        holder = next(iter(given.get("content", {}).values()), given)
        notes = {key: given[key] for key in ("description", "example") if key in given}
        key = f"{name}_{place}" if name in operation.parameters else name
        required = place == "path" or given.get("required") is True
        operation.parameters[key] = OperationParameter(
            name, place, required, style, given.get("explode", style == "form")
        )
        self._add_argument(key, self._converted({**notes, **holder.get("schema", {})}), required)

    def _add_body(self, operation: Operation, body: JsonObject) -> None:
        content = body["content"]
        operation.body_required = body.get("required") is True
        operation.media_type = next((kind for kind in content if "json" in kind), _FORM if _FORM in content else None)
        if operation.media_type is None:
            operation.unsupported = f"its body is {', '.join(content)}, and only JSON and forms are supported"
            return
        schema = self._converted(_followed(self._document, content[operation.media_type].get("schema", {})))
        fields = schema.get("properties", {})
        is_flat = fields and {key for key in schema if not key.startswith("x-")} <= _PLAIN_OBJECT
        if is_flat and fields.keys().isdisjoint(operation.parameters):
            for name, inner in fields.items():
                self._add_argument(name, inner, required := name in schema.get("required", ()))
                if not operation.has_json_body:
                    operation.parameters[name] = OperationParameter(name, "form", required)
            if operation.has_json_body and "additionalProperties" in schema:
                self._schema["additionalProperties"] = schema["additionalProperties"]
        elif operation.has_json_body:
            operation.body_key = "request_body" if "body" in operation.parameters else "body"
            self._add_argument(operation.body_key, schema, operation.body_required)
        else:
            operation.unsupported = "its form is not a plain list of fields"

    def _add_argument(self, name: str, schema: Json, required: bool) -> None:
        self._schema["properties"][name] = schema
        self._schema["required"] += [name] * required

    def _converted(self, schema: Json) -> Json:
        """As JSON Schema 2020-12, for a request."""
        if not isinstance(schema, dict):
            return schema
        result = {key: value for key, value in schema.items() if key not in ("nullable", "$schema")}
        result |= {key: self._converted(schema[key]) for key in _HOLD_ONE if key in schema}
        result |= {key: [self._converted(each) for each in schema[key]] for key in _HOLD_LIST if key in schema}
        result |= {key: {n: self._converted(s) for n, s in schema[key].items()} for key in _HOLD_MAP if key in schema}
        for name, inner in schema.get("properties", {}).items():
            if isinstance(inner, dict) and inner.get("readOnly") is True:
                del result["properties"][name]
                result["required"] = [other for other in result.get("required", ()) if other != name]
        for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if isinstance(result.get(exclusive), bool) and result.pop(exclusive) and bound in result:
                result[exclusive] = result.pop(bound)
        if "$ref" in schema:
            result["$ref"] = self._copied(schema["$ref"])
        return {"anyOf": [result, {"type": "null"}]} if schema.get("nullable") is True else result

    def _copied(self, reference: str) -> str:
        if reference not in self._names:
            name = re.sub(r"\W", "_", reference.rpartition("/")[2], flags=re.ASCII)
            self._names[reference] = name = f"{name}_{len(self._names)}" if name in self._names.values() else name
            self._schema.setdefault("$defs", {})[name] = self._converted(_pointed_at(self._document, reference))
        return f"#/$defs/{self._names[reference]}"
