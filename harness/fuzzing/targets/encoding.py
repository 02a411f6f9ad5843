"""Encode a tool's arguments as an HTTP request."""

import json
import re
from typing import NamedTuple
from urllib.parse import quote, urlencode

from harness.base.jsonvalues import Json, JsonObject
from harness.fuzzing.targets.openapi import Operation, OperationParameter

_Pairs = list[tuple[str, str]]

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|"}
_FITS_A_HEADER = re.compile(r"[!-~]([ -~]*[!-~])?")
_FITS_A_COOKIE = re.compile(r"[\w!#$&'()*+./:<=>?@^`|~-]+", re.ASCII)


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
    pairs: dict[str, _Pairs] = {"path": [], "query": [], "header": [], "cookie": [], "form": []}
    for key, parameter in operation.parameters.items():
        pairs[parameter.place] += _pairs(parameter, arguments.get(key))
    others = {name: value for name, value in arguments.items() if name not in operation.parameters}
    body: str | None
    if parsed is None:
        body = text  # the server's own parser gets the malformed text
    elif operation.has_json_body:
        body = _json_body(operation, others)
    else:
        for name, value in others.items():
            pairs["query"] += _pairs(OperationParameter(name, "query", required=False), value)
        body = urlencode(pairs["form"]) if operation.media_type else None
    headers = _headers(pairs["header"], pairs["cookie"])
    if body is not None and operation.media_type:
        headers["Content-Type"] = operation.media_type
    target = _path(operation.path, dict(pairs["path"]))
    if pairs["query"]:
        target += f"?{urlencode(pairs['query'], quote_via=quote)}"
    return EncodedRequest(target, headers, None if body is None else body.encode())


def lenient_object(text: str) -> JsonObject | None:
    """The JSON object in the text, or None. NaN is let through, for the server to refuse."""
    try:
        value = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def value_text(value: Json) -> str:
    """A value as it is written in a URL, a header or a form."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def delimiter_of(parameter: OperationParameter) -> str:
    return _DELIMITERS.get(parameter.style, ",")


def _json_body(operation: Operation, arguments: JsonObject) -> str | None:
    if not operation.body_key:
        return json.dumps(arguments)
    return json.dumps(arguments[operation.body_key]) if operation.body_key in arguments else None


def _pairs(parameter: OperationParameter, value: Json) -> _Pairs:
    """The names and values that one argument becomes, by the parameter's `style` and `explode`."""
    name = parameter.name
    if value is None:
        return []
    if parameter.style == "json":
        return [(name, json.dumps(value))]
    if not isinstance(value, list | dict):
        return [(name, value_text(value))]
    is_exploded = parameter.explode and parameter.place in ("query", "form")
    if isinstance(value, dict):
        if parameter.style == "deepObject":
            return [(f"{name}[{key}]", value_text(item)) for key, item in value.items()]
        if is_exploded:
            return [(key, value_text(item)) for key, item in value.items()]
        value = [part for key_and_item in value.items() for part in key_and_item]
    parts = [value_text(part) for part in value]
    if is_exploded or not parts:
        return [(name, part) for part in parts]
    return [(name, delimiter_of(parameter).join(parts))]


def _path(template: str, values: dict[str, str]) -> str:
    def filled(slot: re.Match[str]) -> str:
        name = slot[1]
        value = values.get(name, "")
        has_dot_segment = any(segment in (".", "..") for segment in re.split(r"[/\\]", value))
        if not value.strip("/") or has_dot_segment:
            raise ValueError(f"{name}: is missing, or would lead to another path")
        return quote(value, safe="")

    return re.sub(r"\{([^}]*)\}", filled, template)


def _headers(headers: _Pairs, cookies: _Pairs) -> dict[str, str]:
    for pairs, allowed in ((headers, _FITS_A_HEADER), (cookies, _FITS_A_COOKIE)):
        for name, value in pairs:
            if not allowed.fullmatch(value):
                raise ValueError(f"{name}: cannot be sent in a header")
    result = dict(headers)
    if cookies:
        result["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies)
    return result
