"""Checks on one row. They are written out because a JSON Schema check would cost more than scoring the row."""

from functools import lru_cache
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import show, unknown

_KINDS = {str: "text", list: "a list", bool: "true or false", int: "a whole number", float: "a number"}


def id_of(row: JsonObject) -> str:
    value = row.get("id")
    if value in (None, ""):
        raise UsageError('"id" is missing')
    if type(value) not in (str, int):
        raise UsageError(f'"id" must be text or a whole number, not {show(value, 60)}; put it in quotes')
    return str(value)


def optional(row: JsonObject, key: str, kind: type) -> Any:
    """The value, or None where it is null or left out."""
    value = row.get(key)
    if value is None or type(value) is kind or (kind is float and type(value) is int):
        return value
    if kind is int and type(value) is float and value.is_integer():  # pandas writes 1.0 in a column that has gaps
        return int(value)
    raise UsageError(f'"{key}" must be {_KINDS[kind]}, not {show(value, 60)}')


@lru_cache(maxsize=256)
def refuse_misspelt(keys: tuple[str, ...], known: frozenset[str]) -> None:
    """Rows may carry keys of their own, but one that looks like a missing key of ours is taken for a typo."""
    for key in keys:
        if key not in known:
            from difflib import get_close_matches

            if near := get_close_matches(key.lower(), known - {*keys}, n=1, cutoff=0.8):
                raise UsageError(unknown("key", key, near))
