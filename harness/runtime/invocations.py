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


class UserRequest(NamedTuple):
    trace_id: str
    user_input: str | None = None
    model: str | None = None


_active_request: ContextVar[UserRequest | None] = ContextVar("harness_user_request", default=None)


@contextmanager
def user_request(trace_id: str | None, user_input: str | None, model: str | None) -> Iterator[str]:
    """Calls inside the block belong to this request. What is not given is taken from an enclosing one."""
    outer = _current_request()
    request = UserRequest(
        trace_id=trace_id or outer.trace_id,
        user_input=outer.user_input if user_input is None else user_input,
        model=model or outer.model,
    )
    token = _active_request.set(request)
    try:
        yield request.trace_id
    finally:
        _active_request.reset(token)


def _current_request() -> UserRequest:
    return _active_request.get() or UserRequest(trace_id=uuid4().hex)


@dataclass(frozen=True, slots=True)
class Invocation:
    name: str
    arguments: str
    call_id: str
    idempotency_key: str | None
    request: UserRequest = field(default_factory=_current_request)
    started_at: str = field(default_factory=now)

    def interim_receipt(self, status: Status) -> Receipt:
        return Receipt(
            tool_name=self.name,
            call_id=self.call_id,
            status=status,
            data=None,
            error=None,
            started_at=self.started_at,
            finished_at=None,
        )

    def final_receipt(self, outcome: ToolOutcome) -> Receipt:
        return Receipt(
            tool_name=self.name,
            call_id=self.call_id,
            status=outcome.status,
            data=outcome.data,
            error=outcome.error,
            started_at=self.started_at,
            finished_at=max(now(), self.started_at),  # the clock may have been set back
            retry_count=outcome.retry_count,
        )
