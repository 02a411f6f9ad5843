"""What changed between two readings of a state, less what sound tools note on every call: logs, counters and clocks."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime

from harness.base.jsonvalues import MISSING, Difference, Json, KeyPath, equal, fingerprint, format_path, leaves_of
from harness.base.text import show
from harness.base.words import words_of

# These are held against the words of a key.
_LOG = re.compile(
    r"\b(logs?|audit|history|trail|activity|events?|journal|timeline|recent|metrics|telemetry|trace|debug|meta)\b"
)
_COUNTER = re.compile(
    r"\b(calls?|requests?|attempts?|tries|retries|errors|failures|failed|refus\w+|reject\w+|hits|reads|writes|views"
    r"|lookups|ops|operations|invocations|served|counters?|seq|sequence|serial|next|version|revision|rev|generation"
    r"|ticks?|steps?|time|epoch|uptime|elapsed|latency|duration|nonce)\b|^(n|i|count)$"
)
_STAMP = re.compile(
    r"\b(clock|now|timestamp|ts|etag|as of|updated|modified|accessed|touched|seen|ttl|age)\b"
    r"|^last$|^last (?!name|four|4)|^expires in"
    r"|^(?!scheduled)(\w+ed|set|sent) (at|on)$|^(request|call|trace|event|operation|op|correlation|audit|log) id$"
)
_FAILURE = re.compile(r"fail|refus|reject|declin|denied|error|attempt", re.IGNORECASE)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[+-]\d\d:?\d\d)?")
_NOTED_NUMBER = re.compile(r"([A-Za-z_]+)[\"':=# ]+\d[\d.:]*|\d[\d.:]* ([A-Za-z_]+)")
_A_DAY = 86_400


def differences(before: Json, after: Json, path: KeyPath = ()) -> Iterator[Difference]:
    """A list that has grown, shrunk or moved up is one difference, and one in another order is none."""
    if equal(before, after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from differences(before.get(key, MISSING), after.get(key, MISSING), (*path, key))
    elif (
        isinstance(before, list)
        and isinstance(after, list)
        and len(before) == len(after)
        and not _has_moved_up(before, after)
    ):
        if set(map(fingerprint, before)) != set(map(fingerprint, after)):
            for index, (old, new) in enumerate(zip(before, after, strict=True)):
                yield from differences(old, new, (*path, index))
    else:
        yield Difference(path, before, after)


def is_bookkeeping(change: Difference, tool: str) -> bool:
    """`tool` is the one that was called in between. Events are no mere log to `create_event`."""
    _, old, new = change
    keys = [" ".join(words_of(key)) for key in change.path if isinstance(key, str)]
    logs = {word.removesuffix("s") for key in keys for word in _LOG.findall(key)}
    if logs - {word.removesuffix("s") for word in words_of(tool)} or (keys and _STAMP.search(keys[-1])):
        return True
    if isinstance(new, list) and new and old is MISSING:
        old = []
    if isinstance(new, list) and isinstance(old, list) and len(new) >= len(old):
        added = [item for item in new if item not in old] or [new[0] if new[1:] == old[: len(new) - 1] else new[-1]]
        return all(_notes_a_call(item, tool) for item in added) or keys[-1:] in (["calls"], ["attempts"])
    if type(new) in (int, float):
        has_grown = type(old) not in (int, float) or new > old or isinstance(new, float)
        names = keys[-2:] if len(keys) > 2 else keys[-1:]  # the first may be the name of a reading tool
        counts_this_tool = change.path[-1:] == (tool,) and (old is MISSING or ticks(change))
        return (has_grown and any(map(_COUNTER.search, names))) or counts_this_tool or _is_about_now(new)
    if isinstance(new, str):
        notes_the_failure = bool(_FAILURE.search(new)) and not _FAILURE.search(str(old))
        return notes_the_failure or new == tool or _without_notes(new) == _without_notes(str(old))
    return False


def ticks(change: Difference) -> bool:
    """Whether it moves as a counter or a clock would."""
    _, old, new = change
    if isinstance(old, str) and isinstance(new, str):
        return bool(_MOMENT.fullmatch(old) and _MOMENT.fullmatch(new)) and new > old
    return type(old) is int and new == old + 1


def piles_up(change: Difference, arguments: Json) -> bool:
    """Whether it grows as a log or a meter would: by no record, and by no amount that the call names."""
    _, old, new = change
    if isinstance(old, list) and isinstance(new, list):
        return len(new) > len(old) and not any(isinstance(item, dict) for item in new)
    if type(old) in (int, float) and type(new) in (int, float):
        amounts = [value for _, value in leaves_of(arguments) if type(value) in (int, float)]
        return new > old and not any(old + amount == new for amount in amounts if abs(amount) < 2**63)
    return isinstance(old, str) and isinstance(new, str) and bool(old) and new.startswith(old)


def _has_moved_up(before: list[Json], after: list[Json]) -> bool:
    """As the last few entries of a log do, whichever end is the newest."""
    return len(before) > 1 and (before[1:] == after[:-1] or before[:-1] == after[1:])


def _notes_a_call(entry: Json, tool: str) -> bool:
    """Whether it names the tool or its verb, or tells of a failure."""
    names = "|".join(map(re.escape, [tool, *words_of(tool)[:1]]))
    texts = [value for _, value in leaves_of(entry) if isinstance(value, str)]
    return any(re.search(rf"\b({names})\b", text) or _FAILURE.search(text) for text in texts)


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
