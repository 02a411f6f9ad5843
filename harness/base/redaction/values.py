"""Apply a redaction to a JSON value, and compare values of which one has been redacted."""

import json
import re
from collections.abc import Callable, Iterator

from harness.base.jsonvalues import MAX_DEPTH, MISSING, Json, JsonObject
from harness.base.redaction.names import (
    REDACTED,
    credential_fields,
    is_credential,
    is_token_like,
    may_hold_name,
    may_name_credential,
    without_scheme,
)
from harness.base.redaction.text import Redactor, named_in

_COUNTER = re.compile(r"(?:^|_)(?:created|created_at|index|tokens|sequence_number)$")
"""The numbers of the model APIs themselves, which a client needs as numbers."""
_STRING_OR_BARE_WORD = re.compile(rf'"(?:[^"\\]|\\.)*+"|[\w.+-]*{REDACTED}[\w.+-]*')
_NAME_BEFORE = re.compile(r"""([\w-]+)["']?(?:=|: ?| (?<=earer ))["']?$""")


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
        hidden = credential_fields(value, name, parent or {}) if redact.by_name else ()
        items = [REDACTED if key in hidden else redacted_value(value[key], redact, str(key), value) for key in value]
        return dict(zip(redacted_keys(value, redact), items, strict=True))
    if isinstance(value, list | tuple):
        return [
            REDACTED if redact.by_name and _is_listed_credential(name, item) else redacted_value(item, redact, name)
            for item in value
        ]
    if redact.own and isinstance(value, int | float) and not isinstance(value, bool) and not _COUNTER.search(name):
        return _redacted_number(value, redact)
    return value


def redacted_keys(fields: JsonObject, redact: Redactor) -> list[str]:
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


def redacted_text(text: str, redact: Redactor) -> str:
    """A whole document. JSON stays valid, and keeps its layout if it has nothing to hide."""
    if not redact.may_change(text):
        return text
    value = _parsed(text)
    if value is MISSING:
        return redact(text)
    try:
        hidden = redacted_value(value, redact)
    except RecursionError:
        return redact(text)
    return text if hidden == value else json.dumps(hidden, ensure_ascii=False)


def credentials_in(value: Json) -> set[str]:
    """The values that go under a credential's name, if they can also be known where they stand without it."""
    return set(filter(is_token_like, map(without_scheme, _named_values(value, "", {}, 0))))


def aligned(recorded: Json, sent: Json, name: str = "") -> Json:
    """What was sent, with the recorded value wherever the two differ only by a credential that one side hides.

    A recording hides what was known to be a credential when it was made, and a replay may know more or less.
    """
    if isinstance(recorded, dict) and isinstance(sent, dict):
        return {key: aligned(recorded[key], item, key) if key in recorded else item for key, item in sent.items()}
    if isinstance(recorded, list) and isinstance(sent, list):
        return [aligned(one, item, name) for one, item in zip(recorded, sent, strict=False)] + sent[len(recorded) :]
    if REDACTED in (recorded, sent) and may_name_credential(name):
        return recorded
    if recorded == sent or not any(isinstance(side, str) and REDACTED in side for side in (recorded, sent)):
        return sent
    if isinstance(recorded, str) and isinstance(sent, str) and (_fits(recorded, sent) or _fits(sent, recorded)):
        return recorded
    old, new = _as_structure(recorded), _as_structure(sent)
    return recorded if old is not MISSING and new is not MISSING and aligned(old, new) == old else sent


def _redacted_string(text: str, redact: Redactor) -> str:
    """Arguments and results are JSON inside a string, where an escape such as `\\u5f20` must not hide a secret."""
    if not _looks_like_json(text):
        return redact(text)
    text = redacted_text(text, redact)
    hidden = redact(text) if redact.own else text  # the user's pattern may take in a key and its value
    return text if hidden == text else _with_bare_words_quoted(hidden)


def _redacted_number(number: float, redact: Redactor) -> Json:
    """Of a fraction, only a match of the whole counts: its many digits would match by chance."""
    text = str(number).removesuffix(".0")
    hidden = redact(text)
    return number if hidden == text or ("." in text and "." in hidden) else hidden


def _is_listed_credential(name: str, item: Json) -> bool:
    return isinstance(item, str) and is_credential(name, item) and is_token_like(without_scheme(item))


def _named_values(value: Json, name: str, parent: JsonObject, depth: int) -> Iterator[str]:
    if depth > MAX_DEPTH:
        return
    if isinstance(value, dict):
        yield from (str(value[key]) for key in credential_fields(value, name, parent))
        for key, item in value.items():
            yield from _named_values(item, str(key), value, depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from [item] if _is_listed_credential(name, item) else _named_values(item, name, {}, depth + 1)
    elif isinstance(value, str) and may_hold_name(value):
        inner = _parsed(value) if _looks_like_json(value) else MISSING
        yield from named_in(value) if inner is MISSING else _named_values(inner, "", {}, depth + 1)


def _fits(hidden: str, clear: str) -> bool:
    """Whether each REDACTED can stand for a token, or for any word where it follows a credential's name."""
    *before, last = hidden.split(REDACTED)
    if not before:
        return False
    word = r'([^\s"\\]*?)'
    middle = "".join(f"(?>{word}{re.escape(piece)})" for piece in before[1:])  # atomic, or a miss would take for ever
    pattern = re.escape(before[0]) + middle + word + re.escape(last)
    if not (clear.startswith(before[0]) and clear.endswith(last) and (found := re.fullmatch(pattern, clear))):
        return False
    return all(
        "&" not in value and (value == REDACTED or is_token_like(value) or _ends_in_name(piece))
        for piece, value in zip(before, found.groups(), strict=True)
    )


def _ends_in_name(text: str) -> bool:
    found = _NAME_BEFORE.search(text[-100:])
    return bool(found and may_name_credential(found[1]))


def _as_structure(value: Json) -> Json:
    """Older cassettes hold a bare REDACTED in place of a number, which is not JSON."""
    if isinstance(value, str):
        return _parsed(_with_bare_words_quoted(value)) if _looks_like_json(value) else MISSING
    return value if isinstance(value, dict | list) else MISSING


def _with_bare_words_quoted(text: str) -> str:
    """The text as valid JSON, if that is all that it takes."""
    quoted = _STRING_OR_BARE_WORD.sub(lambda found: found[0] if found[0][0] == '"' else f'"{found[0]}"', text)
    return text if _parsed(quoted) is MISSING else quoted


def _looks_like_json(text: str) -> bool:
    return text[:20].lstrip().startswith(("{", "["))


def _parsed(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return MISSING
