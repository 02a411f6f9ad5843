"""Group records into the lifecycles of their calls. Models reuse ids, so an id alone does not identify a call."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from harness.base.jsonvalues import JsonObject, equal
from harness.checks.audit.records import Record

_IDENTIFYING_FIELDS = ("tool_name", "arguments", "user_input")
_MAX_CANDIDATES = 64
"""For each id. It keeps the work linear for a log in which every id is "call_0"."""


@dataclass(slots=True, eq=False)
class Lifecycle:
    """The records of one call, up to its first final one."""

    records: list[Record] = field(default_factory=list)
    values: JsonObject = field(default_factory=dict)
    """The latest value of each field."""
    duplicate_of: "Lifecycle | None" = None
    """An earlier call that has ended, and that has the same id, trace id, tool and arguments."""

    @property
    def last(self) -> Record:
        return self.records[-1]

    def matches(self, record: Record) -> bool:
        """Whether the record agrees in each identifying field that both have."""
        shared = [name for name in _IDENTIFYING_FIELDS if name in self.values and name in record.values]
        return all(equal(self.values[name], record.values[name]) for name in shared)

    def shares_trace(self, record: Record) -> bool:
        """Also true if either has no trace id."""
        own, other = self.values.get("trace_id"), record.values.get("trace_id")
        return own is None or other is None or own == other


def lifecycles_in(records: Iterable[Record]) -> list[Lifecycle]:
    lifecycles: list[Lifecycle] = []
    by_id: dict[str, list[Lifecycle]] = defaultdict(list)
    for record in records:
        if "call_id" not in record.values:
            continue
        recent = by_id[record.call_id][-_MAX_CANDIDATES:]
        candidates = [candidate for candidate in recent if candidate.matches(record)]
        lifecycle = _continued_by(record, candidates)
        if lifecycle is None:
            ended = [candidate for candidate in candidates if candidate.shares_trace(record)]
            lifecycle = Lifecycle(duplicate_of=ended[-1] if ended else None)
            lifecycles.append(lifecycle)
            by_id[record.call_id].append(lifecycle)
        lifecycle.records.append(record)
        lifecycle.values |= record.values
    return lifecycles


def _continued_by(record: Record, candidates: list[Lifecycle]) -> Lifecycle | None:
    unfinished = [candidate for candidate in candidates if not candidate.last.is_final]
    for candidate in unfinished:
        if candidate.shares_trace(record):
            return candidate
    # Under another trace id, only a later state continues a call. Anything else is a call of another user request.
    for candidate in unfinished:
        starts_running = candidate.last.status == "pending" and record.status == "running"
        if record.is_final or starts_running:
            return candidate
    return None
