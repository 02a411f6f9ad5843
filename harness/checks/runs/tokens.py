"""Values as words and numbers, so that one is recognised in any envelope: JSON, a repr, XML, a table or prose."""

import re
import unicodedata
from contextlib import suppress
from decimal import Decimal

from harness.base.jsonvalues import MAX_DEPTH, Json, parse
from harness.base.snapshots import Opaque

_HAN = "\u3400-\u9fff"
_TOKEN = re.compile(
    rf"""
      \d{{4}}-\d\d-\d\d
    | (?P<time>t?\d\d:\d\d)(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:\d\d)?
    | [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}
    | (?P<number>(?:(?<![\w-])-)?(?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?)(?![a-z]*\d)
    | [{_HAN}]
    | [^\W_{_HAN}]+
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_LONGEST_TEXT = 200_000


def tokens_of(value: Json) -> list[str]:
    """Those of its keys and values, in their order. Case, punctuation and a number's trailing zeros are gone."""
    if isinstance(value, Opaque):
        return []
    if isinstance(value, dict):
        return [token for key, item in value.items() for token in (*tokens_of(key), *tokens_of(item))]
    if isinstance(value, list):
        return [token for item in value for token in tokens_of(item)]
    text = _ESCAPE.sub(_unescaped, str(value)[:_LONGEST_TEXT])
    return [_token(found) for found in _TOKEN.finditer(unicodedata.normalize("NFKC", text).casefold())]


def phrase(tokens: list[str]) -> str:
    """Text in which `in` finds whole tokens only."""
    return f" {' '.join(tokens)} "


def decoded(value: Json, depth: int = 0) -> Json:
    """With each text that is itself a JSON object or array read as one. What lies too deep is left out."""
    if depth > MAX_DEPTH:
        return None
    if isinstance(value, dict):
        return {key: decoded(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [decoded(item, depth + 1) for item in value]
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return decoded(parse(value), depth + 1)
    return value


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1], 16)) if found[1] else " "


def _token(found: re.Match[str]) -> str:
    if number := found["number"]:
        plain = format(Decimal(number.replace(",", "")), "f")
        return plain.rstrip("0").rstrip(".") if "." in plain else plain
    if time := found["time"]:
        return time.removeprefix("t")
    return "null" if found[0] == "none" else found[0]
