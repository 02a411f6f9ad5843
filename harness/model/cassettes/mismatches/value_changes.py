"""The places in which two JSON values differ, in few words."""

import json
from collections.abc import Iterator
from os.path import commonprefix

from harness.base.jsonvalues import MAX_DEPTH, MISSING, Difference, Json, KeyPath, equal, format_path
from harness.base.text import count, show
from harness.base.word_diff import word_diff

_MOST_LISTED = 3


def differences(old: Json, new: Json, path: KeyPath = ()) -> Iterator[Difference]:
    """Lists of different lengths are one difference, since their items may have moved."""
    if equal(old, new):
        return
    if len(path) < MAX_DEPTH and isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key, MISSING), new.get(key, MISSING), (*path, key))
    elif len(path) < MAX_DEPTH and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (one, other) in enumerate(zip(old, new, strict=True)):
            yield from differences(one, other, (*path, index))
    else:
        yield Difference(path, old, new)


def value_diff(old: Json, new: Json) -> str:
    """One line, with the first few places in which they differ."""
    found = list(differences(old, new))
    parts = []
    for path, one, other in found[:_MOST_LISTED]:
        parts.append(f"{format_path(path)}: {_marked(one, other)}" if path else _marked(one, other))
    if len(found) > _MOST_LISTED:
        parts.append(f"and {count(len(found) - _MOST_LISTED, 'more place')}")
    return "; ".join(parts)


def _marked(old: Json, new: Json) -> str:
    if isinstance(old, str) and isinstance(new, str):
        return word_diff(old, new)
    if isinstance(old, list) and isinstance(new, list):
        return word_diff(show(old, 100_000), show(new, 100_000))
    gone = "" if old is MISSING else f"[-{show(old, 300)}-]"
    come = "" if new is MISSING else f"{{+{show(new, 300)}+}}"
    return gone + come


def common_prefix_length(one: str, other: str) -> int:
    return len(commonprefix([one, other]))  # noqa: RUF071  these are texts, not paths


def excerpts(difference: Difference, width: int = 160) -> tuple[str, str]:
    """Both sides as text. Of two long texts, the part around the first difference."""
    recorded, sent = _as_text(difference.expected), _as_text(difference.actual)
    start = 0
    if max(len(recorded), len(sent)) > width:
        start = max(0, common_prefix_length(recorded, sent) - width // 4)
    return _excerpt(recorded, start, start + width), _excerpt(sent, start, start + width)


def _as_text(value: Json) -> str:
    return repr(value) if value is MISSING else json.dumps(value, ensure_ascii=False)


def _excerpt(text: str, start: int, end: int) -> str:
    before = "..." if start > 0 else ""
    after = "..." if len(text) > end else ""
    return before + text[start:end] + after
