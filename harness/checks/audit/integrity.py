"""What one account must keep by itself: whole records, one end for each call, legal moves and one trace id."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from harness.base.text import count, show
from harness.checks.audit.lifecycles import Life
from harness.checks.audit.records import Layout, Record
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.settings.contracts import FAILURES

_IN_EVERY_RECORD = ("call_id", "status")


def shape_faults(records: Iterable[Record], layout: Layout, in_final: Collection[str]) -> Iterator[Finding]:
    """Each fault once, with a count, since a writer makes the same one in every record."""
    faulty: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        needed = [*_IN_EVERY_RECORD, *(in_final if record.is_final else ())]
        lacking = [field for field in layout.names if field in needed and _lacks(record, field)]
        if names := [layout.names[field][0] for field in lacking if layout.names[field]]:
            faulty[f"lacks {', '.join(names)}"].append(record)
        if record.status is None and "status" not in lacking:
            faulty[f"has the unknown status {show(record.values['status'])}; map it with `statuses`"].append(record)
    for fault, (first, *others) in faulty.items():
        more = f" (and {count(len(others), 'later record')} too)" if others else ""
        yield finding("record-shape", first.place, f"the record {fault}{more}", **about(first))


def _lacks(record: Record, field: str) -> bool:
    if field == "result":
        return field not in record.values and record.status not in FAILURES
    return field not in record.values or (record.values[field] == "" and field not in ("user_input", "call_id"))


def life_faults(lives: list[Life], times_asked: Mapping[str, int]) -> Iterator[Finding]:
    """`times_asked` counts the model's uses of each id, where they are known: as many calls may end under it."""
    seen: Counter[str] = Counter()
    for life in lives:
        call_id = life.last.call_id
        seen[call_id] += 1
        if life.repeats and seen[call_id] > times_asked.get(call_id, 0):
            yield _after_the_end(life, life.repeats.last)
        elif life.last.status == "running":  # a pending call may still wait for the user
            yield finding("no-final-record", life.last.place, f"{call_id} never left running", **about(life))
        for before, after in pairwise(life.records):
            if (before.status, after.status) == ("running", "pending"):
                yield _illegal_move(life, before, after)
        traced = [record for record in life.records if record.values.get("trace_id")]
        for before, after in pairwise(traced):
            if (old := before.values["trace_id"]) != (new := after.values["trace_id"]):
                message = f"the trace id of {call_id} changed since {before.place}"
                yield finding("split-trace", after.place, message, expected=show(old), actual=show(new), **about(life))


def _after_the_end(life: Life, end: Record) -> Finding:
    if not life.last.is_final:
        return _illegal_move(life, end, life.records[0])
    message = f"{end.call_id} ends as {life.last.status}, but had already ended as {end.status} at {end.place}"
    return finding("duplicate-final-record", life.last.place, message, **about(life))


def _illegal_move(life: Life, before: Record, after: Record) -> Finding:
    message = f"{after.call_id} went from {before.status} at {before.place} back to {after.status}"
    return finding("illegal-transition", after.place, message, **about(life))


def about(subject: Record | Life) -> dict[str, Any]:
    return {"tool": subject.values.get("tool_name"), "call_id": subject.values.get("call_id")}
