"""Gather records into the lives of their calls. Models reuse ids, so an id alone does not name a call."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from harness.base.jsonvalues import JsonObject, equal
from harness.checks.audit.records import Record

_IDENTITY = ("tool_name", "arguments", "user_input")
_MOST_CANDIDATES = 64  # per id; keeps a log in which every id is "call_0" linear


@dataclass(slots=True, eq=False)
class Life:
    """The records of one call, up to its first final one."""

    records: list[Record] = field(default_factory=list)
    values: JsonObject = field(default_factory=dict)
    """The latest value of each field."""
    repeats: "Life | None" = None
    """A call that had already ended, under the same id and trace id, and that this one cannot be told from."""

    @property
    def last(self) -> Record:
        return self.records[-1]

    def fits(self, record: Record) -> bool:
        shared = [name for name in _IDENTITY if name in self.values and name in record.values]
        return all(equal(self.values[name], record.values[name]) for name in shared)

    def shares_trace(self, record: Record) -> bool:
        return len({self.values.get("trace_id"), record.values.get("trace_id")} - {None}) < 2


def lives_in(records: Iterable[Record]) -> list[Life]:
    lives: list[Life] = []
    by_id: dict[str, list[Life]] = defaultdict(list)
    for record in records:
        if "call_id" not in record.values:
            continue
        alike = [life for life in by_id[record.call_id][-_MOST_CANDIDATES:] if life.fits(record)]
        if not (life := _continued_by(record, alike)):
            life = Life(repeats=next((ended for ended in reversed(alike) if ended.shares_trace(record)), None))
            lives.append(life)
            by_id[record.call_id].append(life)
        life.records.append(record)
        life.values |= record.values
    return lives


def _continued_by(record: Record, alike: list[Life]) -> Life | None:
    """Under another trace id, only a step forward continues a call. Anything else is a call of another request."""
    under_way = [life for life in alike if not life.last.is_final]
    same_trace = [life for life in under_way if life.shares_trace(record)]
    behind = [life for life in under_way if record.is_final or (life.last.status, record.status) == _STARTING]
    return next(iter(same_trace or behind), None)


_STARTING = ("pending", "running")
