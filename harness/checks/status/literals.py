"""Read printed data that is not JSON: Python's reprs, JavaScript's objects, and JSON that was cut short."""

import re

from harness.base.jsonvalues import MISSING, Json, JsonObject

CLASS_KEY = "__class__"
"""Where an object's class name is kept, beside its fields."""

_MAX_TOKENS = 2000
_MAX_DEPTH = 20
_OPENING = re.compile(
    r"""[\[(]*(?:\{\s*(?:['"]|\w+:)|[A-Z]\w*\(|[a-z][\w.]*\.[A-Z]\w*\()|[\[(]+(?:['"]|True,|False,)|b?['"]"""
)
_FIELDS = re.compile(r"[A-Za-z_]\w*=[^\s=]")
_TOKEN = re.compile(
    r"""b?'(?:[^'\\]++|\\.)*+'?|b?"(?:[^"\\]++|\\.)*+"?|<[^<>\n]{0,200}>|[\w.+-]+\(?|[^\s,]""",
    re.DOTALL,
)
_ENUM = re.compile(r"<[\w.]+: (.*)>")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_CONSTANTS = {"True": True, "true": True, "False": False, "false": False, "None": None, "null": None}
_CLOSERS = {"{": "}", "[": "]", "(": ")"}


def parse_literal(text: str) -> Json:
    """The value that the text prints, or MISSING. An object becomes a dict of its fields. No code is run."""
    has_fields = _FIELDS.match(text)  # as `str()` prints a pydantic model
    if not (has_fields or _OPENING.match(text)):
        return MISSING
    tokens = [match[0] for match, _ in zip(_TOKEN.finditer(text), range(_MAX_TOKENS), strict=False)]
    tokens.reverse()
    try:
        if has_fields:
            return _members(tokens, "", 0)[0]
        value = _value(tokens, 0)
    except ValueError:
        return MISSING
    is_followed_by_prose = tokens and not isinstance(value, dict)
    return MISSING if is_followed_by_prose else value


def _value(tokens: list[str], depth: int) -> Json:
    """Takes the next value off the end of the list."""
    if depth > _MAX_DEPTH:
        raise ValueError("nested too deeply")
    if not tokens:
        return None
    token = tokens.pop()
    if token[-1] not in _CLOSERS or token.removeprefix("b")[0] in "'\"":
        return _scalar(token)
    fields, items = _members(tokens, _CLOSERS[token[-1]], depth + 1)
    if len(token) == 1:
        return fields if token == "{" else items
    named: JsonObject = {CLASS_KEY: token[:-1].rpartition(".")[2], **fields}
    return named | {"args": items} if items else named


def _members(tokens: list[str], closer: str, depth: int) -> tuple[JsonObject, list[Json]]:
    fields, items = {}, []
    while tokens and tokens[-1] != closer:
        value = _value(tokens, depth)
        if tokens and tokens[-1] in (":", "="):
            tokens.pop()
            fields[str(value)] = _value(tokens, depth)
        else:
            items.append(value)
    del tokens[-1:]
    return fields, items


def _scalar(token: str) -> Json:
    if member := _ENUM.fullmatch(token):
        token = member[1]
    quoted = token.removeprefix("b")
    if quoted.startswith(("'", '"')):
        return _ESCAPE.sub(_unescape, quoted[1:].removesuffix(quoted[0]))
    for number in (int, float):
        try:
            return number(token)
        except ValueError:
            pass
    return _CONSTANTS.get(token, token)


def _unescape(match: re.Match[str]) -> str:
    escaped = match[1]
    return chr(int(escaped[1:], 16)) if len(escaped) > 1 else _ESCAPED.get(escaped, escaped)
