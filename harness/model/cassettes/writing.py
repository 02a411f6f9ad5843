"""The YAML text of our own cassettes.

It is written here because PyYAML gives up literal blocks for any text with an emoji or a trailing space.
"""

import json
import re
from base64 import encodebytes
from collections.abc import Iterable
from http.client import responses as reason_phrases

from harness.base.jsonvalues import Json, parse
from harness.base.redaction import url_without_keys
from harness.wire import (
    HttpRequest,
    HttpResponse,
    is_kept_for_tools,
    route_of,
    stored_request_headers,
    stored_response_headers,
    stream_framing,
)

FORMAT_VERSION = 1
"""Stored under `harness_format`, which vcrpy ignores."""

_HEAD = f"version: 1\nharness_format: {FORMAT_VERSION}\ninteractions:"
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def cassette_text(interactions: Iterable[tuple[HttpRequest, HttpResponse]]) -> str:
    entries = "".join(_entry_text(request, response) for request, response in interactions)
    return f"{_HEAD}\n{entries}" if entries else f"{_HEAD} []\n"


def _entry_text(request: HttpRequest, response: HttpResponse) -> str:
    route = route_of(request)
    layout = "indented" if stream_framing(route.format, response) is None else "lines"
    if route.kind == "other" and request.url.startswith("http"):
        layout = "exact"  # a tool may hand the text on to the model
    url, kept = request.url, stored_response_headers()
    if route.kind == "other":
        kept += sorted(name for name in response.headers if is_kept_for_tools(name) and name not in kept)
    else:
        url = url_without_keys(url)
    return (
        f"- request:\n"
        f"    method: {_quoted(request.method)}\n"
        f"    uri: {_quoted(url)}\n"
        f"    headers:{_headers_text(request.headers, stored_request_headers())}\n"
        f"    body: {_body_text(request, ' ' * 6) if request.body else 'null'}\n"
        f"  response:\n"
        f"    headers:{_headers_text(response.headers, kept)}\n"
        f"    body:\n"
        f"      string: {_body_text(response, ' ' * 8, layout)}\n"
        f"    status: {{code: {response.status}, message: {_quoted(reason_phrases.get(response.status, ''))}}}\n"
    )


def _headers_text(headers: dict[str, str], allowed: list[str]) -> str:
    return "".join(f"\n      {name}: [{_quoted(headers[name])}]" for name in allowed if name in headers) or " {}"


def _body_text(message: HttpRequest | HttpResponse, indent: str, layout: str = "indented") -> str:
    text = as_utf8(message.body)
    if text is None:
        return "!!binary " + _literal(encodebytes(message.body).decode(), indent)
    content_type = message.headers.get("content-type", "application/json")
    if "text/event-stream" in content_type and layout != "exact":
        text = text.replace("\r\n", "\n")  # the same to a client, and a literal block cannot hold "\r"
    elif "json" in content_type and layout == "indented":  # indenting would break a stream of JSON lines
        text = _pretty(text)
    fits_literal_block = text and not text[0].isspace() and not _NEEDS_ESCAPE.search(text)
    return _literal(text, indent) if fits_literal_block else _quoted(text)


def as_utf8(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _pretty(text: str) -> str:
    try:
        return _quoted(parse(text), indent=2)
    except (ValueError, RecursionError):
        return text


def _quoted(value: Json, indent: int | None = None) -> str:
    """JSON, with only the characters escaped that YAML cannot hold."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _literal(text: str, indent: str) -> str:
    lines = text.removesuffix("\n").split("\n")
    header = "|+" if text.endswith("\n") else "|-"
    return header + "".join(f"\n{indent}{line}" if line else "\n" for line in lines)
