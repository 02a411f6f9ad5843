"""OpenAPI 3.0 and 3.1 operations as tools. Parameters and the fields of the body make one flat set of arguments."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.sources.openapi_schemas import SchemaConverter, dereferenced
from harness.trace.messages import ToolSpec

_METHODS = ("get", "post", "put", "patch", "delete")
_JSON = "application/json"
_OTHERS = ("application/x-www-form-urlencoded", "application/*", "*/*")
_COMBINERS = ("allOf", "anyOf", "oneOf", "if", "not")
_RESERVED_HEADERS = {"accept", "content-type", "authorization", "host", "content-length"}
_PLAIN_OBJECT_KEYWORDS = {
    "type",
    "properties",
    "required",
    "additionalProperties",
    "title",
    "description",
    "example",
    "examples",
}


class OperationParameter(NamedTuple):
    name: str
    place: str
    """path, query, header, cookie or form."""
    required: bool
    style: str = "form"
    """As OpenAPI names it. Or "json", or "field" for a form's field without one, where only objects go as JSON."""
    explode: bool = True
    allows_reserved: bool = False


@dataclass
class Operation:
    method: str
    path: str
    spec: ToolSpec
    parameters: dict[str, OperationParameter] = field(default_factory=dict)
    """By the name of the argument."""
    media_type: str | None = None
    """The Content-Type of its body."""
    body_key: str | None = None
    """The argument that holds the whole JSON body. If None, the body is every argument that is no parameter."""
    body_required: bool = False
    unsupported: str = ""
    """Why it cannot be called, if it cannot."""
    other_reading: JsonObject | None = None
    """Its schema as some servers read it, where they differ over `nullable`."""

    @property
    def has_json_body(self) -> bool:
        return _is_json(self.media_type or "")


def is_openapi(document: Json) -> bool:
    """Of any version, so that one which cannot be read is refused as what it is."""
    return isinstance(document, dict) and bool(document.keys() & {"openapi", "swagger"})


def read_operations(document: Json, source: str, fixed_headers: Collection[str] = ()) -> list[Operation]:
    """`fixed_headers` are the lower-case names of the headers that the user sets. Those do not become arguments."""
    if not isinstance(document, dict) or not str(document.get("openapi", "")).startswith("3."):
        is_swagger = isinstance(document, dict) and "swagger" in document
        reason = "it is Swagger 2.0, so convert it first" if is_swagger else "it has no such `openapi` version"
        raise UsageError(f"{source}: not an OpenAPI 3.0 or 3.1 document: {reason}")
    operations = []
    place = "paths"
    try:
        for path, item in document.get("paths", {}).items():
            if not path.startswith("/"):  # an extension, such as "x-internal"
                continue
            for method in _METHODS:
                place = f"paths.{path}.{method}"
                path_item = dereferenced(document, item)
                if method in path_item:
                    operations.append(_operation(document, fixed_headers, method, path, path_item))
    except KeyError as error:
        raise UsageError(f"{source}: {place}: lacks the key {error}") from None
    except (AttributeError, TypeError, RecursionError):
        raise UsageError(f"{source}: {place}: is not laid out as OpenAPI says") from None
    except ValueError as error:
        raise UsageError(f"{source}: {place}: {error}") from None
    if not operations:
        raise UsageError(f"{source}: holds no operations")
    return operations


def _operation(
    document: JsonObject, fixed_headers: Collection[str], method: str, path: str, path_item: JsonObject
) -> Operation:
    converter = SchemaConverter(document)
    operation = _OperationReader(document, fixed_headers, converter).read(method, path, path_item)
    if converter.met_doubt:
        reader = _OperationReader(document, fixed_headers, SchemaConverter(document, reads_otherwise=True))
        operation.other_reading = reader.read(method, path, path_item).spec.parameters
    return operation


class _OperationReader:
    """Builds the schema of one operation's arguments."""

    def __init__(self, document: JsonObject, fixed_headers: Collection[str], converter: SchemaConverter) -> None:
        self._document = document
        self._fixed_headers = {*fixed_headers, *_RESERVED_HEADERS}
        self._schema: JsonObject = {"type": "object", "properties": {}, "required": []}
        self._converter = converter

    def read(self, method: str, path: str, path_item: JsonObject) -> Operation:
        described = path_item[method]
        name = described.get("operationId") or re.sub(r"\W+", "_", f"{method} {path}").strip("_")
        description = described.get("description") or described.get("summary") or ""
        definition = {"name": str(name), "description": str(description), "parameters": self._schema}
        hints = {"annotations": {"readOnlyHint": method == "get"}}
        spec = ToolSpec(str(name), str(description), self._schema, raw=definition | hints)
        operation = Operation(method.upper(), path, spec)
        parameters = {}
        for listed in [*path_item.get("parameters", ()), *described.get("parameters", ())]:
            parameter = dereferenced(self._document, listed)
            parameters[parameter["name"], parameter["in"]] = parameter  # the operation's own override those of its path
        for parameter in parameters.values():
            if parameter["in"] != "header" or parameter["name"].lower() not in self._fixed_headers:
                self._add_parameter(operation, parameter)
        if "requestBody" in described:
            self._add_body(operation, dereferenced(self._document, described["requestBody"]))
        if self._converter.definitions:
            self._schema["$defs"] = self._converter.definitions
        return operation

    def _add_parameter(self, operation: Operation, given: JsonObject) -> None:
        name, place = given["name"], given["in"]
        if not isinstance(name, str) or place not in ("path", "query", "header", "cookie"):
            raise ValueError(f"a parameter needs text as its name and one of OpenAPI's places: {name!r} in {place!r}")
        schema = next(iter(given.get("content", {}).values()), given).get("schema", {})
        notes = {key: given[key] for key in ("description", "example") if key in given}
        if isinstance(schema, dict):
            schema = notes | schema
        key = f"{name}_{place}" if name in operation.parameters else name
        required = place == "path" or given.get("required") is True
        operation.parameters[key] = _styled(name, place, required, given)
        self._add_argument(key, self._converter.convert(schema), required)

    def _add_body(self, operation: Operation, body: JsonObject) -> None:
        content = body["content"]
        if not content:
            return
        operation.body_required = body.get("required") is True
        media_type = _supported_media_type(content)
        media = content.get(media_type) or {}
        schema = self._converter.convert(dereferenced(self._document, media.get("schema", {})))
        if not isinstance(schema, dict):
            schema = {"allOf": [schema]}
        if media_type is None or schema.get("format") == "binary":
            operation.unsupported = f"its body is {', '.join(content)}, and only JSON and forms are supported"
            return
        operation.media_type = _JSON if "*" in media_type else media_type  # a request cannot name a range of types
        fields = schema.get("properties", {})
        is_plain_object = all(key in _PLAIN_OBJECT_KEYWORDS or key.startswith("x-") for key in schema)
        if not operation.has_json_body and schema.keys().isdisjoint(_COMBINERS):
            for name, inner in fields.items():
                key = f"{name}_form" if name in operation.parameters else name
                required = name in schema.get("required", ())
                operation.parameters[key] = _form_field(name, required, media.get("encoding", {}).get(name, {}))
                self._add_argument(key, inner, required)
        elif fields and is_plain_object and fields.keys().isdisjoint(operation.parameters):
            for name, inner in fields.items():
                self._add_argument(name, inner, name in schema.get("required", ()))
            if "additionalProperties" in schema:
                self._schema["additionalProperties"] = schema["additionalProperties"]
        elif operation.has_json_body:
            operation.body_key = "request_body" if "body" in operation.parameters else "body"
            self._add_argument(operation.body_key, schema, operation.body_required)
        else:
            operation.unsupported = "its form is not a plain list of fields"

    def _add_argument(self, name: str, schema: Json, required: bool) -> None:
        self._schema["properties"][name] = schema
        if required:
            self._schema["required"].append(name)


def _form_field(name: str, required: bool, encoding: JsonObject) -> OperationParameter:
    if encoding.keys() & {"style", "explode", "allowReserved"}:  # with any of these, `contentType` is ignored
        return _styled(name, "form", required, encoding)
    return OperationParameter(name, "form", required, "json" if _is_json(encoding.get("contentType", "")) else "field")


def _styled(name: str, place: str, required: bool, given: JsonObject) -> OperationParameter:
    style = given.get("style", "simple" if place in ("path", "header") else "form")
    if any(map(_is_json, given.get("content", ()))):
        style = "json"
    explode = given.get("explode", style == "form")
    return OperationParameter(name, place, required, style, explode, given.get("allowReserved") is True)


def _supported_media_type(content: JsonObject) -> str | None:
    """The plainest of those that can be sent. A JSON patch, for one, has a layout of its own."""
    for is_wanted in (lambda each: _essence(each) == _JSON, _is_json, lambda each: _essence(each) in _OTHERS):
        if found := next(filter(is_wanted, content), None):
            return str(found)
    return None


def _essence(media_type: str) -> str:
    """Without parameters such as `charset`."""
    return media_type.partition(";")[0].strip().lower()


def _is_json(media_type: str) -> bool:
    return re.search(r"[/+](x-)?(amz-)?json(-[\d.]+)?$", _essence(media_type)) is not None
