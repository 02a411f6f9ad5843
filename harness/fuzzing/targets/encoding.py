"""Encode a tool's arguments as an HTTP request."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple
from urllib.parse import quote, quote_plus, unquote

from harness.base.jsonvalues import Json, JsonObject, value_text
from harness.sources.openapi import Operation, OperationParameter

_ABSENT: tuple[Json, ...] = (None, [], {})
_PREFIXES = {"label": ".", "matrix": ";"}
_SEPARATORS = {"query": "&", "form": "&", "cookie": "; "}
_HARMLESS_RESERVED = ":/?@!$'()*,;"
_ALLOWED_UNESCAPED = {
    "header": re.compile(r"[!-~]([ -~]*[!-~])?"),
    "cookie": re.compile(r"[\w!#$&'()*+./:<=>?@^`|~-]+", re.ASCII),
}


class EncodedRequest(NamedTuple):
    target: str
    """The path and the query."""
    headers: dict[str, str]
    body: bytes | None


def encode(operation: Operation, text: str) -> EncodedRequest:
    """Raises ValueError for arguments that cannot be put into a request."""
    parsed = lenient_object(text)
    if parsed is None and not operation.has_json_body:
        raise ValueError("the arguments are not a JSON object")
    arguments = parsed or {}
    charset = _charset_of(operation.media_type or "")
    written: dict[str, dict[str, str]] = {"path": {}, "query": {}, "header": {}, "cookie": {}, "form": {}}
    for key, parameter in operation.parameters.items():
        if arguments.get(key) not in _ABSENT or goes_as_json(parameter, arguments.get(key)):
            written[parameter.place][parameter.name] = _serialised(parameter, arguments[key], charset)
    others = {name: value for name, value in arguments.items() if name not in operation.parameters}
    body: str | None
    if parsed is None:
        body = text  # the server's own parser gets the malformed text
    elif operation.has_json_body:
        body = _json_body(operation, others)
    else:
        for name, value in others.items():
            if value not in _ABSENT:
                written["query"][name] = _serialised(OperationParameter(name, "query", required=False), value, charset)
        body = "&".join(written["form"].values()) if operation.media_type else None
    headers = written["header"]
    if written["cookie"]:
        headers["Cookie"] = "; ".join(written["cookie"].values())
    if body is not None and operation.media_type:
        headers["Content-Type"] = operation.media_type
    target = _path(operation.path, written["path"])
    if written["query"]:
        target += "?" + "&".join(written["query"].values())
    return EncodedRequest(target, headers, None if body is None else body.encode())


def lenient_object(text: str) -> JsonObject | None:
    """The JSON object in the text, or None. NaN is let through, for the server to refuse."""
    try:
        value = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def goes_as_json(parameter: OperationParameter, value: Json) -> bool:
    if parameter.style == "field":
        return isinstance(value, dict)
    return parameter.style == "json" and value is not None


def delimiter_of(parameter: OperationParameter) -> str:
    """What stands between the items of one value. Nothing does where each item comes under a name of its own."""
    if parameter.style == "deepObject":
        return ""
    if parameter.explode:
        return {"simple": ",", "label": ".", "matrix": ";"}.get(parameter.style, "")
    return {"spaceDelimited": " ", "pipeDelimited": "|"}.get(parameter.style, ",")


def _json_body(operation: Operation, arguments: JsonObject) -> str | None:
    if not operation.body_key:
        return json.dumps(arguments)
    return json.dumps(arguments[operation.body_key]) if operation.body_key in arguments else None


def _charset_of(media_type: str) -> str:
    named = re.search(r'charset="?([\w-]+)', media_type, re.IGNORECASE)
    try:
        return codecs.lookup(named[1]).name if named else "utf-8"
    except LookupError:
        return "utf-8"


def _serialised(parameter: OperationParameter, value: Json, charset: str) -> str:
    """One argument by its `style` and `explode`. Names and values are escaped, and the delimiters between them not."""
    escaped = partial(_escaped, parameter, charset)
    if goes_as_json(parameter, value):
        value = json.dumps(value)
    is_named = parameter.place not in ("path", "header") or parameter.style == "matrix"
    name = f"{escaped(parameter.name)}=" if is_named else ""
    if parameter.style == "deepObject":
        parts = [f"{escaped(key)}={escaped(item)}" for key, item in _bracketed(parameter.name, value)]
    elif isinstance(value, dict) and parameter.explode:
        parts = [f"{escaped(key)}={escaped(item)}" for key, item in value.items()]
    elif isinstance(value, list) and parameter.explode:
        parts = [name + escaped(item) for item in value]
    elif isinstance(value, list | dict):
        items = value if isinstance(value, list) else chain.from_iterable(value.items())
        parts = [name + quote(delimiter_of(parameter), safe=",").join(map(escaped, items))]
    else:
        parts = [name + escaped(value)]
    if prefix := _PREFIXES.get(parameter.style):
        return "".join(prefix + part for part in parts)
    return _SEPARATORS.get(parameter.place, ",").join(parts)


def _bracketed(name: str, value: Json) -> Iterator[tuple[str, Json]]:
    """OpenAPI defines one level, as in `filter[size]`. Servers that take more, or arrays, go on in the same way."""
    if not isinstance(value, list | dict):
        yield name, value
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _bracketed(f"{name}[{key}]", item)


def _escaped(parameter: OperationParameter, charset: str, value: Json) -> str:
    text = value_text(value)
    if allowed := _ALLOWED_UNESCAPED.get(parameter.place):
        if not allowed.fullmatch(text):
            raise ValueError(f"{parameter.name}: cannot be sent in a header")
        return text
    safe = _HARMLESS_RESERVED if parameter.allows_reserved and parameter.place != "path" else ""
    return quote_plus(text, safe, charset) if parameter.place == "form" else quote(text, safe)


def _path(template: str, values: dict[str, str]) -> str:
    def filled(slot: re.Match[str]) -> str:
        name = slot[1]
        value = unquote(values.get(name, ""))
        has_dot_segment = any(segment in (".", "..") for segment in re.split(r"[/\\]", value))
        if not value.strip("/") or has_dot_segment:
            raise ValueError(f"{name}: is missing, or would lead to another path")
        return values[name]

    return re.sub(r"\{([^}]*)\}", filled, template)
