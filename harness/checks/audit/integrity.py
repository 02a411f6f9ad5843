"""Rules for one log by itself: complete records, one final record for each call, legal transitions, one trace id."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from harness.base.text import count, show
from harness.checks.audit.lifecycles import Lifecycle
from harness.checks.audit.records import Layout, Record
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.settings.contracts import FAILURES

RECORD_SHAPE = Rule("record-shape", cause=Cause.LOG, hint="write the field, or map your own name for it with `fields`")
NO_FINAL_RECORD = Rule(
    "no-final-record", cause=Cause.LOG, hint="record the end of every call, also when it raises or is cancelled"
)
DUPLICATE_FINAL_RECORD = Rule(
    "duplicate-final-record", cause=Cause.LOG, hint="record a call's end once, after the last retry"
)
ILLEGAL_TRANSITION = Rule(
    "illegal-transition",
    cause=Cause.LOG,
    hint="states move from pending to running, then to success, failed, timeout or canceled",
)
SPLIT_TRACE = Rule(
    "split-trace", cause=Cause.LOG, hint="make one trace id when the user's request arrives, and pass it down"
)

_ALWAYS_REQUIRED = ("call_id", "status")
_MAY_BE_EMPTY = ("user_input", "call_id")


def unreadable_line_findings(problems: Iterable[str]) -> Iterator[Finding]:
    for problem in problems:
        yield RECORD_SHAPE.finding(None, problem, hint="write each record as one line of JSON, in one write")


def shape_findings(records: Iterable[Record], layout: Layout, required_if_final: Collection[str]) -> Iterator[Finding]:
    """Each problem once, with a count, since a logger makes the same mistake in every record."""
    by_problem: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        required = [*_ALWAYS_REQUIRED, *required_if_final] if record.is_final else _ALWAYS_REQUIRED
        missing = [field for field in layout.names if field in required and _lacks(record, field)]
        missing_names = [layout.names[field][0] for field in missing if layout.names[field]]
        if missing_names:
            by_problem[f"lacks {', '.join(missing_names)}"].append(record)
        if record.status is None and "status" not in missing:
            by_problem[f"has the unknown status {show(record.values['status'])}; map it with `statuses`"].append(record)
    for problem, (first, *others) in by_problem.items():
        more = f" (and {count(len(others), 'later record')} too)" if others else ""
        yield RECORD_SHAPE.finding(first.place, f"the record {problem}{more}", **tool_and_id(first))


def _lacks(record: Record, field: str) -> bool:
    if field == "result":
        return field not in record.values and record.status not in FAILURES
    if field not in record.values:
        return True
    return record.values[field] == "" and field not in _MAY_BE_EMPTY


def lifecycle_findings(lifecycles: list[Lifecycle], times_asked: Mapping[str, int]) -> Iterator[Finding]:
    """`times_asked` is how often the model used each call id, where that is known. As many calls may end under it."""
    times_recorded: Counter[str] = Counter()
    for lifecycle in lifecycles:
        last = lifecycle.last
        times_recorded[last.call_id] += 1
        if lifecycle.duplicate_of and times_recorded[last.call_id] > times_asked.get(last.call_id, 0):
            yield _recorded_after_the_end(lifecycle, lifecycle.duplicate_of.last)
        elif last.status == "running":  # a pending call may still wait for the user
            yield NO_FINAL_RECORD.finding(last.place, f"{last.call_id} never left running", **tool_and_id(lifecycle))
        for before, after in pairwise(lifecycle.records):
            if before.status == "running" and after.status == "pending":
                yield _illegal_transition(lifecycle, before, after)
        yield from _changed_trace_ids(lifecycle)


def _recorded_after_the_end(lifecycle: Lifecycle, end: Record) -> Finding:
    last = lifecycle.last
    if not last.is_final:
        return _illegal_transition(lifecycle, end, lifecycle.records[0])
    message = f"{end.call_id} ends as {last.status}, but had already ended as {end.status} at {end.place}"
    return DUPLICATE_FINAL_RECORD.finding(last.place, message, **tool_and_id(lifecycle))


def _illegal_transition(lifecycle: Lifecycle, before: Record, after: Record) -> Finding:
    message = f"{after.call_id} went from {before.status} at {before.place} back to {after.status}"
    return ILLEGAL_TRANSITION.finding(after.place, message, **tool_and_id(lifecycle))


def _changed_trace_ids(lifecycle: Lifecycle) -> Iterator[Finding]:
    with_trace_id = [record for record in lifecycle.records if record.values.get("trace_id")]
    for before, after in pairwise(with_trace_id):
        old, new = before.values["trace_id"], after.values["trace_id"]
        if old != new:
            message = f"the trace id of {after.call_id} changed since {before.place}"
            yield SPLIT_TRACE.finding(
                after.place, message, expected=show(old), actual=show(new), **tool_and_id(lifecycle)
            )


def tool_and_id(subject: Record | Lifecycle) -> dict[str, Any]:
    """As keyword arguments for a finding."""
    return {"tool": subject.values.get("tool_name"), "call_id": subject.values.get("call_id")}
