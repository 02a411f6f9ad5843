"""Arguments as an HTTP request, and which examples keep their label on the way."""

import json
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, urlencode

from harness.base.jsonvalues import MISSING, Json, JsonObject, parse, value_at
from harness.base.schemas import validator_for
from harness.fuzzing.inputs.examples import Example, put
from harness.fuzzing.targets.openapi import Operation, OperationParameter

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
    arguments, body = _loose_object(text), None
    if arguments is None:
        if not operation.has_json_body:
            raise ValueError("the arguments are not a JSON object")
        arguments, body = {}, text  # the server's own parser gets the malformed text
    rest = {name: value for name, value in arguments.items() if name not in operation.parameters}
    pairs: dict[str, list[tuple[str, str]]] = {place: [] for place in ("path", "query", "header", "cookie", "form")}
    for key, parameter in operation.parameters.items():
        pairs[parameter.place] += _pairs(parameter, arguments.get(key))
    if not operation.has_json_body:
        pairs["query"] += [
            pair for name in rest for pair in _pairs(OperationParameter(name, "query", False), rest[name])
        ]
        body = urlencode(pairs["form"]) if operation.media_type else None
    elif (
        body is None
        and (content := rest.get(operation.body_key, MISSING) if operation.body_key else rest) is not MISSING
    ):
        body = json.dumps(content)
    headers = _headers(pairs["header"], pairs["cookie"])
    if body is not None and operation.media_type:
        headers["Content-Type"] = operation.media_type
    query = f"?{urlencode(pairs['query'], quote_via=quote)}" if pairs["query"] else ""
    return EncodedRequest(
        _path(operation.path, dict(pairs["path"])) + query, headers, None if body is None else body.encode()
    )


def carries(operation: Operation, example: Example) -> bool:
    try:
        encode(operation, example.text)
    except ValueError:
        return False
    if (arguments := _loose_object(example.text)) is None:
        needs_parameters = any(parameter.required for parameter in operation.parameters.values())
        return operation.body_required and operation.body_key is None and not needs_parameters
    in_text = {key: parameter for key, parameter in operation.parameters.items() if parameter.style != "json"}
    culprit = example.path[0] if example.kind != "valid" and example.path else None
    if not all(_survives(in_text[key], value, key == culprit) for key, value in arguments.items() if key in in_text):
        return False
    return culprit not in in_text or _is_wrong_as_text(operation, example, arguments)


def _survives(parameter: OperationParameter, value: Json, is_culprit: bool) -> bool:
    """Null and an empty list arrive as absent, and many servers read empty text as absent too."""
    if value is None or value == [] or value == {}:
        return not (parameter.required or is_culprit)
    if value == "":
        return parameter.required == is_culprit
    parts = value if isinstance(value, list) else list(value.values()) if isinstance(value, dict) else []
    joined_by = "" if parameter.explode and parameter.style == "form" else _DELIMITERS.get(parameter.style, ",")
    return all(
        not isinstance(part, list | dict) and part not in (None, "") and not (joined_by and joined_by in _text(part))
        for part in parts
    )


def _is_wrong_as_text(operation: Operation, example: Example, arguments: JsonObject) -> bool:
    value = value_at(arguments, example.path)
    if value is MISSING or isinstance(value, list | dict):
        return example.keyword not in ("type", "additionalProperties")
    readings: list[Json] = [_text(value), *([bool(value)] if value in (0, 1) else [])]
    with suppress(ValueError):
        readings.append(parse(_text(value)))
    readings += [[reading] for reading in readings] + [{}] * (example.keyword == "type")
    validator = validator_for(operation.spec.parameters)
    return all(validator.violations(put(arguments, example.path, reading)) for reading in readings)


def _loose_object(text: str) -> JsonObject | None:
    """NaN gets through, for the server to refuse."""
    try:
        value = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _pairs(parameter: OperationParameter, value: Json) -> list[tuple[str, str]]:
    name, style = parameter.name, parameter.style
    if style == "json" and value is not None:
        return [(name, json.dumps(value))]
    if not isinstance(value, list | dict):
        return [] if value is None else [(name, _text(value))]
    apart = parameter.explode and parameter.place in ("query", "form")
    if isinstance(value, dict) and (apart or style == "deepObject"):
        return [(f"{name}[{key}]" if style == "deepObject" else key, _text(item)) for key, item in value.items()]
    parts = [*map(_text, value if isinstance(value, list) else (part for pair in value.items() for part in pair))]
    return [(name, part) for part in parts] if apart or not parts else [(name, _DELIMITERS.get(style, ",").join(parts))]


def _path(template: str, values: dict[str, str]) -> str:
    def filled(slot: re.Match[str]) -> str:
        value = values.get(slot[1], "")
        if not value.strip("/") or not {".", ".."}.isdisjoint(re.split(r"[/\\]", value)):
            raise ValueError(f"{slot[1]}: is missing, or would lead to another path")
        return quote(value, safe="")

    return re.sub(r"\{([^}]*)\}", filled, template)


def _headers(headers: list[tuple[str, str]], cookies: list[tuple[str, str]]) -> dict[str, str]:
    for pairs, fitting in ((headers, _FITS_A_HEADER), (cookies, _FITS_A_COOKIE)):
        for name, value in pairs:
            if not fitting.fullmatch(value):
                raise ValueError(f"{name}: cannot be sent in a header")
    return dict(headers) | ({"Cookie": "; ".join(map("=".join, cookies))} if cookies else {})
