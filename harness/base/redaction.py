"""Apply a redaction to every text in a JSON value."""

import json
from collections.abc import Callable

from harness.base.jsonvalues import Json

Redactor = Callable[[str], str]


def map_text(value: Json, change: Callable[[str], str]) -> Json:
    """The value with every string changed, at any depth."""
    if isinstance(value, dict):
        return {key: map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def redacted_value(value: Json, redact: Redactor) -> Json:
    """Arguments and results are JSON inside a string, where an escape such as `\\u5f20` must not hide a secret."""

    def change(text: str) -> str:
        if "\\" in text and text.startswith(("{", "[")):
            text = redacted_json(text, redact) or text
        return redact(text)

    return map_text(value, change)


def redacted_json(text: str, redact: Redactor) -> str | None:
    """None where the text is not JSON. Text with nothing to hide keeps its layout."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    hidden = redacted_value(value, redact)
    return text if hidden == value else json.dumps(hidden, ensure_ascii=False)
