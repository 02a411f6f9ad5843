"""Keep secrets out of whatever is printed or reported, by the same redaction as in cassettes."""

from collections.abc import Callable
from functools import cache

from harness.base.jsonvalues import Json
from harness.base.redaction import Redactor, credentials_in, redacted_value
from harness.base.text import printable

MAX_TEXT_LENGTH = 60_000
_LEFT_OUT = "characters left out]\n"
_KEYS_KEPT_AS_THEY_ARE = {"cause", "command", "kind", "level", "outcome", "rule", "severity", "status", "verdict"}
"""Keys whose values programs rely on, and which hold no text of a user's."""
_USERS_DATA = {"arguments"}
"""Keys whose values are the user's own JSON, where numbers, keys and the names of fields count too."""


def redacted(value: Json, redact: Redactor) -> Json:
    """A copy in which every text, at any depth, is redacted."""
    return _map_texts(value, redact, cache(lambda text: redacted_value(text, redact)))


def fit_to_show(value: Json, redact: Redactor, limit: int = MAX_TEXT_LENGTH) -> Json:
    """Redacted first, since half a key is no longer recognised. Then cut, with control characters escaped."""
    if redact.by_name:
        redact = redact.knowing(credentials_in(value))
    return _map_texts(value, redact, cache(lambda text: printable(_cut(redacted_value(text, redact), limit))))


def was_cut(text: str) -> bool:
    return _LEFT_OUT in text


def _map_texts(value: Json, redact: Redactor, change: Callable[[str], str]) -> Json:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: _field(key, item, redact, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_texts(item, redact, change) for item in value]
    return value


def _field(key: str, value: Json, redact: Redactor, change: Callable[[str], str]) -> Json:
    if key in _KEYS_KEPT_AS_THEY_ARE and isinstance(value, str):
        return value
    if key in _USERS_DATA and isinstance(value, dict):
        value = redacted_value(value, redact)
    return _map_texts(value, redact, change)


def _cut(text: str, limit: int) -> str:
    """The middle goes, since a traceback or a log says most at its end."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} {_LEFT_OUT}{text[-half:]}"
