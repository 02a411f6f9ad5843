"""The YAML text of our own cassettes.

It is written here because PyYAML gives up literal blocks for any text with an emoji or a trailing space. Text that is
still laid out just so is read back here too, since a YAML parser would take longer than the replay itself.
"""

import json
import re
from base64 import encodebytes
from collections.abc import Iterable
from http.client import responses as reason_phrases

from harness.base.jsonvalues import Json, JsonObject, parse
from harness.base.secrets import url_without_keys
from harness.wire.http import HttpRequest, HttpResponse

FORMAT_VERSION = 1
"""Stored under `harness_format`, which vcrpy ignores."""

_HEAD = f"version: 1\nharness_format: {FORMAT_VERSION}\ninteractions:"
_REQUEST_HEADERS = ("content-type", "anthropic-version", "anthropic-beta", "openai-beta")
_RESPONSE_HEADERS = ("content-type", "retry-after", "retry-after-ms", "x-should-retry")
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")

_HEADERS = r'( \{\}|(?:\n {6}[a-z-]+: \[".*"\])++)'
_BODY = r'(null|".*"|\|[-+](?=\nINDENT\S)(?:\n(?:INDENT.*|(?=\n)))*+)'
_ENTRY = re.compile(
    rf'- request:\n    method: (".*")\n    uri: (".*")\n'
    rf"    headers:{_HEADERS}\n    body: {_BODY.replace('INDENT', ' ' * 6)}\n"
    rf"  response:\n    headers:{_HEADERS}\n    body:\n      string: {_BODY.replace('INDENT', ' ' * 8)}\n"
    rf'    status: \{{code: ([1-9][0-9][0-9]), message: (".*")\}}\n'
)


def cassette_text(interactions: Iterable[tuple[HttpRequest, HttpResponse]]) -> str:
    entries = "".join(_entry_text(request, response) for request, response in interactions)
    return f"{_HEAD}\n{entries}" if entries else f"{_HEAD} []\n"


def parse_own_layout(text: str) -> JsonObject | None:
    """What a YAML parser would give, or None for a binary body and for any text that is laid out otherwise."""
    if not text.startswith(_HEAD + "\n- ") or _NEEDS_ESCAPE.search(text):
        return None
    entries, position = [], len(_HEAD) + 1
    while match := _ENTRY.match(text, position):
        try:
            entries.append(_parsed_entry(*match.groups()))
        except ValueError:
            return None
        position = match.end()
    return {"version": 1, "harness_format": FORMAT_VERSION, "interactions": entries} if position == len(text) else None


def _parsed_entry(*fields: str) -> JsonObject:
    method, uri, sent_headers, sent, headers, body, code, phrase = fields
    return {
        "request": {
            "method": json.loads(method),
            "uri": json.loads(uri),
            "headers": _parsed_headers(sent_headers),
            "body": _parsed_body(sent, " " * 6),
        },
        "response": {
            "headers": _parsed_headers(headers),
            "body": {"string": _parsed_body(body, " " * 8)},
            "status": {"code": int(code), "message": json.loads(phrase)},
        },
    }


def _parsed_headers(text: str) -> JsonObject:
    pairs = (line.strip().split(": ", 1) for line in text.split("\n")[1:])
    return {name: json.loads(values) for name, values in pairs}


def _parsed_body(text: str, indent: str) -> Json:
    if not text.startswith("|"):
        return json.loads(text)
    block = text[2:].replace("\n" + indent, "\n")[1:]
    return block + "\n" if text.startswith("|+") else block.rstrip("\n")


def _entry_text(request: HttpRequest, response: HttpResponse) -> str:
    return (
        f"- request:\n"
        f"    method: {_quoted(request.method)}\n"
        f"    uri: {_quoted(url_without_keys(request.url))}\n"
        f"    headers:{_headers_text(request.headers, _REQUEST_HEADERS)}\n"
        f"    body: {_body_text(request, ' ' * 6) if request.body else 'null'}\n"
        f"  response:\n"
        f"    headers:{_headers_text(response.headers, _RESPONSE_HEADERS)}\n"
        f"    body:\n"
        f"      string: {_body_text(response, ' ' * 8)}\n"
        f"    status: {{code: {response.status}, message: {_quoted(reason_phrases.get(response.status, ''))}}}\n"
    )


def _headers_text(headers: dict[str, str], allowed: tuple[str, ...]) -> str:
    return "".join(f"\n      {name}: [{_quoted(headers[name])}]" for name in allowed if name in headers) or " {}"


def _body_text(message: HttpRequest | HttpResponse, indent: str) -> str:
    text = as_utf8(message.body)
    if text is None:
        return "!!binary " + _literal(encodebytes(message.body).decode(), indent)
    content_type = message.headers.get("content-type", "application/json")
    if "event-stream" in content_type:
        text = text.replace("\r\n", "\n")
    elif "json" in content_type:
        text = _pretty(text)
    is_plain = text and not text[0].isspace() and not _NEEDS_ESCAPE.search(text)
    return _literal(text, indent) if is_plain else _quoted(text)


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
    return ("|+" if text.endswith("\n") else "|-") + "".join(f"\n{indent}{line}" if line else "\n" for line in lines)
