"""Find and hide credentials in JSON."""

import json
import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from harness.base.jsonvalues import MAX_DEPTH, MISSING, Json, JsonObject, parse_leniently
from harness.base.redaction.marks import REDACTED, Credential
from harness.base.redaction.names import NameKind, certainty_of
from harness.base.redaction.shapes import is_random, is_token_like, without_scheme
from harness.base.redaction.text import Redactor, may_hold_name, named_in

_COUNTER = re.compile(r"(?:^|_)(?:created|created_at|index|tokens|sequence_number)$")
"""The numbers of the model APIs themselves, which a client needs as numbers."""
_STRING = r'"(?:[^"\\]|\\.)*+"'
_STRING_OR_BARE_WORD = re.compile(rf"{_STRING}|[\w.+-]*{REDACTED}[\w.+-]*")
_SCALAR = re.compile(rf"{_STRING}|[^\s,:\[\]{{}}]+")
_PLAIN_HEADERS = ("accept", "content-type", "user-agent", "mcp-protocol-version")
_ABOUT_FIELDS = re.compile(r"(?i)(?:errors?|messages|labels|hints|descriptions|warnings|violations)$")
"""Objects that say something of each field of a form, as in `{"errors": {"password": "is too short"}}`."""


def map_text(value: Json, change: Callable[[str], str]) -> Json:
    """The value with every string changed, at any depth."""
    if isinstance(value, dict):
        return {key: map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def redacted_value(value: Json, redact: Redactor, name: str = "", parent: JsonObject | None = None) -> Json:
    """Texts, numbers and keys, at any depth. The value is the field `name` of `parent`."""
    if isinstance(value, str):
        return _redacted_string(value, redact)
    if isinstance(value, dict):
        found = credential_fields(value, name, parent or {}) if redact.by_name else {}
        items = [
            redact.mark_for(found[key]) if key in found else redacted_value(item, redact, str(key), value)
            for key, item in value.items()
        ]
        return dict(zip(_redacted_keys(value, redact), items, strict=True))
    if isinstance(value, list | tuple):
        listed = [_listed_credential(name, item) if redact.by_name else None for item in value]
        return [
            redact.mark_for(one) if one else redacted_value(item, redact, name)
            for item, one in zip(value, listed, strict=True)
        ]
    if redact.own and isinstance(value, int | float) and not isinstance(value, bool) and not _COUNTER.search(name):
        return _redacted_number(value, redact)
    return value


def redacted_text(text: str, redact: Redactor) -> str:
    """A whole document. JSON stays valid, and keeps its layout."""
    if not redact.may_change(text):
        return text
    value = parse_leniently(text)
    if value is MISSING:
        return redact(text)
    try:
        hidden = redacted_value(value, redact)
    except RecursionError:
        return redact(text)
    return text if hidden == value else _in_layout_of(text, hidden)


def credentials_in(value: Json) -> set[Credential]:
    """The values that go under a credential's name, if they can also be known where they stand without it."""
    found = (Credential(without_scheme(text), certainty) for text, certainty in _credentials_in(value, "", {}, 0))
    return {one for one in found if is_token_like(one.value)}


def credential_fields(fields: JsonObject, name: str, parent: JsonObject) -> dict[str, Credential]:
    """The credentials of an object, by their keys. The object is the field `name` of `parent`."""
    if name == "headers" and (parent.get("type") == "mcp" or "server_url" in parent):  # sent on to a hosted tool
        texts = {key: value for key, value in fields.items() if isinstance(value, str)}
        return {key: Credential(text) for key, text in texts.items() if key.lower() not in _PLAIN_HEADERS}
    place: NameKind = "parameter" if name == "form" or "grant_type" in fields else "field"
    if name.endswith("headers"):
        place = "header"
    found = {}
    for key, value in fields.items():
        if key != "value" and not may_hold_name(str(key)):
            continue
        is_scalar = isinstance(value, str) or (isinstance(value, int) and value >= 1000)  # or else a count or a flag
        if is_scalar and (certainty := certainty_of(_meaning(key, fields, name), text := str(value), place)):
            is_remark = _ABOUT_FIELDS.search(name) and (" " in without_scheme(text) or text.isalpha())
            if not is_remark:
                found[key] = Credential(text, certainty)
    return found


def structure_in(text: str) -> Json:
    """The object or list that the text is, or MISSING."""
    return parse_leniently(text) if _looks_like_json(text) else MISSING


def with_bare_words_quoted(text: str) -> str:
    """The text as valid JSON, if that is all that it takes."""
    if not _looks_like_json(text):
        return text
    quoted = _STRING_OR_BARE_WORD.sub(lambda found: found[0] if found[0][0] == '"' else f'"{found[0]}"', text)
    return text if parse_leniently(quoted) is MISSING else quoted


def _meaning(key: str, fields: JsonObject, name: str) -> str:
    """The name that a field would have if it stood alone. The fields beside it, or their object's name, may tell."""
    if key in ("key", "value", "encoded_api_key") and fields.get("type") == "api_key":
        return "api_key"
    if key == "value" and certainty_of(label := str(fields.get("name")), str(fields[key])):
        return label
    if key in ("key", "value") and certainty_of(name, str(fields[key])):
        return name
    if (
        (key == "authorization" and ("server_label" in fields or fields.get("type") == "mcp"))
        or (key == "code" and "grant_type" in fields)
        or (key == "pass" and (name == "auth" or "user" in fields))
    ):
        return "password"
    return key


def _in_layout_of(text: str, hidden: Json) -> str:
    """Redaction changes no structure, so the keys and scalars of the two pair off, unless the text repeats a key."""
    written = json.dumps(hidden, ensure_ascii=text.isascii())
    scalars = _SCALAR.findall(written)[::-1]
    if len(scalars) != len(_SCALAR.findall(text)):
        return written

    def spelt(old: re.Match[str]) -> str:
        new: str = scalars.pop()
        return old[0] if old[0] == new or json.loads(old[0]) == json.loads(new) else new

    return _SCALAR.sub(spelt, text)


def _redacted_keys(fields: JsonObject, redact: Redactor) -> list[str]:
    """Keys that would become the same are numbered, so that no entry is lost."""
    keys: dict[str, None] = {}
    for key in fields:
        new = hidden = redact(key) if isinstance(key, str) else key
        number = len(keys)
        while new != key and (new in keys or new in fields):
            number += 1
            new = f"{hidden}-{number}"
        keys[new] = None
    return list(keys)


def _redacted_string(text: str, redact: Redactor) -> str:
    """Arguments and results are JSON inside a string, where an escape such as `\\u5f20` must not hide a secret."""
    if not _looks_like_json(text):
        return redact(text)
    text = redacted_text(text, redact)
    hidden = redact(text) if redact.own else text  # the user's pattern may take in a key and its value
    return text if hidden == text else with_bare_words_quoted(hidden)


def _redacted_number(number: float, redact: Redactor) -> Json:
    """Of a fraction, only a match of the whole counts: its many digits would match by chance."""
    text = str(number).removesuffix(".0")
    hidden = redact(text)
    return number if hidden == text or ("." in text and "." in hidden) else hidden


def _listed_credential(name: str, item: Json) -> Credential | None:
    if isinstance(item, str) and (certainty := certainty_of(name, item)) and is_token_like(without_scheme(item)):
        return Credential(item, certainty)
    return None


def _credentials_in(value: Json, name: str, parent: JsonObject, depth: int) -> Iterator[Credential]:
    if depth > MAX_DEPTH:
        return
    if isinstance(value, dict):
        yield from credential_fields(value, name, parent).values()
        if isinstance(url := value.get("url" if name == "mcp_servers" else "server_url"), str):
            yield from _in_hosted_url(url) if name in ("tools", "mcp_servers") else ()
        for key, item in value.items():
            yield from _credentials_in(item, str(key), value, depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from [one] if (one := _listed_credential(name, item)) else _credentials_in(item, name, {}, depth + 1)
    elif isinstance(value, str) and may_hold_name(value):
        inner = structure_in(value)
        yield from named_in(value) if inner is MISSING else _credentials_in(inner, "", {}, depth + 1)


def _in_hosted_url(url: str) -> Iterator[Credential]:
    """The URL of a hosted MCP server is often its only key. A UUID or a short value may also be an id."""
    address, _, query = url.partition("?")
    values = [pair.split("=", 1)[-1] for pair in query.split("&")]
    for part in map(unquote, [*address.split("/")[3:], *values]):
        if is_random(part) and len(part) >= 24 and part.count("-") < 4:
            yield Credential(part)
        elif is_random(part) or (part in values and any(map(str.isdigit, part))):
            yield Credential(part, "likely")


def _looks_like_json(text: str) -> bool:
    return text[:20].lstrip().startswith(("{", "["))
