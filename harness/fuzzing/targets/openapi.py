"""OpenAPI 3.0 and 3.1 operations as tools. Parameters and the fields of the body make one flat set of arguments."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.fuzzing.targets.openapi_schemas import SchemaConverter, dereferenced
from harness.trace.messages import ToolSpec

_METHODS = ("get", "post", "put", "patch", "delete")
_FORM = "application/x-www-form-urlencoded"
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
    """Why it cannot be called, if it cannot."""

    @property
    def has_json_body(self) -> bool:
        return "json" in (self.media_type or "")


def read_operations(document: Json, source: str, fixed_headers: set[str]) -> dict[str, Operation]:
    """`fixed_headers` are the lower-case names of the headers that the user sets. Those do not become arguments."""
    if not isinstance(document, dict) or not str(document.get("openapi", "")).startswith("3."):
        raise UsageError(f"{source}: not an OpenAPI 3.0 or 3.1 document: it has no such `openapi` version")
    operations: dict[str, Operation] = {}
    place = "paths"
    try:
        for path, item in document.get("paths", {}).items():
            if not path.startswith("/"):  # an extension, such as "x-internal"
                continue
            for method in _METHODS:
                place = f"paths.{path}.{method}"
                path_item = dereferenced(document, item)
                if method not in path_item:
                    continue
                operation = _OperationReader(document, fixed_headers).read(method, path, path_item)
                if operation.spec.name in operations:
                    raise ValueError(f"the operationId {operation.spec.name!r} is used twice")
                operations[operation.spec.name] = operation
    except KeyError as error:
        raise UsageError(f"{source}: {place}: lacks the key {error}") from None
    except (AttributeError, TypeError, RecursionError):
        raise UsageError(f"{source}: {place}: is not laid out as OpenAPI says") from None
    except ValueError as error:
        raise UsageError(f"{source}: {place}: {error}") from None
    if not operations:
        raise UsageError(f"{source}: holds no operations")
    return operations


class _OperationReader:
    """Builds the schema of one operation's arguments."""

    def __init__(self, document: JsonObject, fixed_headers: set[str]) -> None:
        self._document = document
        self._fixed_headers = fixed_headers | _RESERVED_HEADERS
        self._schema: JsonObject = {"type": "object", "properties": {}, "required": []}
        self._converter = SchemaConverter(document, self._schema)

    def read(self, method: str, path: str, path_item: JsonObject) -> Operation:
        described = path_item[method]
        name = described.get("operationId") or re.sub(r"\W+", "_", f"{method} {path}").strip("_")
        description = described.get("description") or described.get("summary") or ""
        operation = Operation(method.upper(), path, ToolSpec(str(name), description, self._schema))
        parameters = {}
        for listed in [*path_item.get("parameters", ()), *described.get("parameters", ())]:
            parameter = dereferenced(self._document, listed)
            parameters[parameter["name"], parameter["in"]] = parameter  # the operation's own override those of its path
        for parameter in parameters.values():
            if parameter["in"] != "header" or parameter["name"].lower() not in self._fixed_headers:
                self._add_parameter(operation, parameter)
        if "requestBody" in described:
            self._add_body(operation, dereferenced(self._document, described["requestBody"]))
        return operation

    def _add_parameter(self, operation: Operation, given: JsonObject) -> None:
        name, place = given["name"], given["in"]
        if not isinstance(name, str) or place not in ("path", "query", "header", "cookie"):
            raise ValueError(f"a parameter needs text as its name and one of OpenAPI's places: {name!r} in {place!r}")
        default_style = "form" if place in ("query", "cookie") else "simple"
        style = "json" if "content" in given else given.get("style", default_style)
        if style in ("matrix", "label"):
            operation.unsupported = f"the {style} style of its parameter {name} is not supported"
        schema_holder = next(iter(given.get("content", {}).values()), given)
        notes = {key: given[key] for key in ("description", "example") if key in given}
        key = f"{name}_{place}" if name in operation.parameters else name
        required = place == "path" or given.get("required") is True
        operation.parameters[key] = OperationParameter(
            name, place, required, style, given.get("explode", style == "form")
        )
        self._add_argument(key, self._converter.convert({**notes, **schema_holder.get("schema", {})}), required)

    def _add_body(self, operation: Operation, body: JsonObject) -> None:
        content = body["content"]
        operation.body_required = body.get("required") is True
        operation.media_type = _supported_media_type(content)
        if operation.media_type is None:
            operation.unsupported = f"its body is {', '.join(content)}, and only JSON and forms are supported"
            return
        schema = self._converter.convert(dereferenced(self._document, content[operation.media_type].get("schema", {})))
        fields = schema.get("properties", {})
        is_plain_object = all(key in _PLAIN_OBJECT_KEYWORDS or key.startswith("x-") for key in schema)
        if fields and is_plain_object and fields.keys().isdisjoint(operation.parameters):
            for name, inner in fields.items():
                required = name in schema.get("required", ())
                self._add_argument(name, inner, required)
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
        if required:
            self._schema["required"].append(name)


def _supported_media_type(content: JsonObject) -> str | None:
    for media_type in content:
        if "json" in media_type:
            return media_type
    return _FORM if _FORM in content else None
