"""Keep secrets out of whatever is printed or reported, by the same redaction as in cassettes."""

from collections.abc import Callable
from functools import cache

from harness.base.jsonvalues import Json
from harness.base.redaction import Redactor, redacted_value
from harness.base.text import printable

LONGEST_TEXT = 20_000
_OUR_WORDS = {"cause", "command", "kind", "level", "outcome", "rule", "severity", "status", "verdict"}
"""Keys whose values programs rely on, and which hold no text of a user's."""


def redacted(value: Json, redact: Redactor) -> Json:
    return _changed(value, cache(lambda text: redacted_value(text, redact)))


def fit_to_show(value: Json, redact: Redactor, limit: int = LONGEST_TEXT) -> Json:
    """Redacted first, since half a key is no longer recognised. Then cut, with control characters spelt out."""
    return _changed(value, cache(lambda text: printable(_cut(redacted_value(text, redact), limit))))


def _changed(value: Json, change: Callable[[str], str]) -> Json:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {
            key: item if key in _OUR_WORDS and isinstance(item, str) else _changed(item, change)
            for key, item in value.items()
        }
    return [_changed(item, change) for item in value] if isinstance(value, list | tuple) else value


def _cut(text: str, limit: int) -> str:
    """The middle goes, since a traceback or a log says most at its end."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
