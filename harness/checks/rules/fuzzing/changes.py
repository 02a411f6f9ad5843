"""What changed between two readings of a state, less what sound tools note on every call: logs, counters and clocks."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime

from harness.base.jsonvalues import MISSING, Difference, Json, KeyPath, equal, fingerprint, format_path
from harness.base.text import show
from harness.base.words import words_of

# These are held against the words of a key.
_LOG = re.compile(r"\b(logs?|audit|history|trail|activity|timeline|recent|metrics|telemetry|trace|debug|meta)\b")
_COUNTER = re.compile(
    r"\b(calls?|requests?|attempts?|tries|retries|errors|failures|failed|refus\w+|reject\w+|hits|reads|writes|views"
    r"|lookups|ops|operations|invocations|served|counters?|seq|sequence|serial|next|version|revision|rev|generation"
    r"|ticks?|steps?|time|epoch|uptime|elapsed|latency|duration|nonce)\b|^(n|i|count)$"
)
_STAMP = re.compile(
    r"\b(clock|now|timestamp|ts|etag|as of|updated|modified|accessed|touched|seen)\b|^last\b"
    r"|^(?!scheduled)(\w+ed|set|sent) (at|on)$|^(request|call|trace|event|operation|op|correlation|audit|log) id$"
)
_FAILURE = re.compile(r"fail|refus|reject|declin|denied|error|attempt", re.IGNORECASE)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[+-]\d\d:?\d\d)?")
_NOTED_NUMBER = re.compile(r"([A-Za-z_]+)[\"':=# ]+\d[\d.:]*|\d[\d.:]* ([A-Za-z_]+)")
_A_DAY = 86_400


def differences(before: Json, after: Json, path: KeyPath = ()) -> Iterator[Difference]:
    """A list that has grown or shrunk is one difference, and one in another order is none."""
    if equal(before, after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from differences(before.get(key, MISSING), after.get(key, MISSING), (*path, key))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        if set(map(fingerprint, before)) != set(map(fingerprint, after)):
            for index, (old, new) in enumerate(zip(before, after, strict=True)):
                yield from differences(old, new, (*path, index))
    else:
        yield Difference(path, before, after)


def is_bookkeeping(change: Difference, tool: str) -> bool:
    """`tool` is the one that was called in between."""
    _, old, new = change
    keys = [" ".join(words_of(key)) for key in change.path if isinstance(key, str)]
    if any(map(_LOG.search, keys)) or (keys and _STAMP.search(keys[-1])) or tool in change.path[1:]:
        return True
    if isinstance(new, list) and isinstance(old, list) and len(new) > len(old):
        added = [show(item, 2000) for item in new if item not in old] or [show(new[-1], 2000)]
        return all(tool in item or _FAILURE.search(item) for item in added) or keys[-1:] in (["calls"], ["attempts"])
    if type(new) in (int, float):
        has_grown = type(old) not in (int, float) or new > old or isinstance(new, float)
        return (has_grown and any(map(_COUNTER.search, keys[-2:]))) or _is_about_now(new)
    if isinstance(new, str):
        notes_the_failure = bool(_FAILURE.search(new)) and not _FAILURE.search(str(old))
        return notes_the_failure or _without_notes(new) == _without_notes(str(old))
    return False


def counts_up(change: Difference) -> bool:
    return type(change.expected) is int and change.actual == change.expected + 1


def described(change: Difference) -> str:
    old, new = (repr(value) if value is MISSING else show(value, 120) for value in change[1:])
    return f"{format_path(change.path) or 'the result'} went from {old} to {new}"


def _is_about_now(number: float) -> bool:
    return any(abs(number / unit - time.time()) < _A_DAY for unit in (1, 10**3, 10**6, 10**9) if abs(number) < 10**20)


def _without_notes(text: str) -> str:
    """Without the present time, and without numbers that are named like counters, as in "(call 7)"."""

    def moment(found: re.Match[str]) -> str:
        today = (datetime.now(UTC).date().isoformat(), datetime.now().astimezone().date().isoformat())
        return "" if found[0].startswith(today) else found[0]

    def number(found: re.Match[str]) -> str:
        name = " ".join(words_of(found[1] or found[2]))
        return "" if _COUNTER.search(name) or _STAMP.search(name) else found[0]

    return _NOTED_NUMBER.sub(number, _MOMENT.sub(moment, text))
