"""The places in which two JSON values differ, as one line."""

from collections.abc import Iterator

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
