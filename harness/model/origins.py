"""What led to the code that runs now: the last request that it sent, and the tools that it runs inside."""

from contextlib import AbstractContextManager, ExitStack
from contextvars import ContextVar
from typing import NamedTuple

from harness.base.threads import hand_over, set_temporarily
from harness.trace.messages import Exchange
from harness.trace.steps import Run


class Origin(NamedTuple):
    request: Exchange | None = None
    runs: tuple[Run, ...] = ()
    """The innermost is last."""


_NO_ORIGIN = Origin()
_origin = ContextVar("origin", default=_NO_ORIGIN)


def current_origin() -> Origin:
    return _origin.get()


def note_request(exchange: Exchange) -> None:
    runs = current_origin().runs
    if runs and runs[-1].finished is None:
        runs[-1].requests.append(exchange)
    _origin.set(Origin(exchange, runs))


def inside(run: Run) -> AbstractContextManager[None]:
    origin = current_origin()
    return set_temporarily(_origin, Origin(origin.request, (*origin.runs, run)))


@hand_over
def _same_origin(work: object, lifetime: ExitStack) -> AbstractContextManager[None]:
    return set_temporarily(_origin, current_origin())
