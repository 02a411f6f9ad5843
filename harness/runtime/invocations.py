"""One call on its way through an Executor, and the user's request that it belongs to."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import uuid4

from harness.runtime.outcomes import ToolOutcome
from harness.runtime.receipts import Receipt, now
from harness.settings.contracts import Status


class Origin(NamedTuple):
    trace_id: str
    user_input: str | None = None
    model: str | None = None


_origin: ContextVar[Origin | None] = ContextVar("harness_origin", default=None)


@contextmanager
def originating(trace_id: str | None, user_input: str | None, model: str | None) -> Iterator[str]:
    """What is not given is taken from an enclosing request."""
    outer = _current_origin()
    origin = Origin(
        trace_id or outer.trace_id, outer.user_input if user_input is None else user_input, model or outer.model
    )
    token = _origin.set(origin)
    try:
        yield origin.trace_id
    finally:
        _origin.reset(token)


def _current_origin() -> Origin:
    return _origin.get() or Origin(uuid4().hex)


@dataclass(frozen=True, slots=True)
class Invocation:
    name: str
    arguments: str
    call_id: str
    idempotency_key: str | None
    origin: Origin = field(default_factory=_current_origin)
    started_at: str = field(default_factory=now)

    def unfinished(self, status: Status) -> Receipt:
        return Receipt(self.name, self.call_id, status, None, None, self.started_at, None)

    def finished(self, outcome: ToolOutcome) -> Receipt:
        end = max(now(), self.started_at)  # the clock may have been set back
        data, error, retry_count = outcome
        return Receipt(self.name, self.call_id, outcome.status, data, error, self.started_at, end, retry_count)
