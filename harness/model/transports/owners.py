"""Which Model answers the code that runs now.

Code belongs to the Model that it entered, and so do the tasks, threads and pool jobs that it starts, even once that
Model is over. All other code gets the Model that was entered last.
"""

import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import NamedTuple, Protocol

from harness.base.threads import hand_over, setting
from harness.base.urls import Address
from harness.model.transports.handler import Answer, Delayed
from harness.wire import HttpRequest


class ConnectionAttempt(NamedTuple):
    """To open a connection, or to use one."""

    address: Address
    caller: str
    is_unseen: bool
    """Whether it comes from a client that is not patched."""
    asks_a_model: bool
    """Whether that is certain, from what it has begun to send."""


class Owner(Protocol):
    is_over: bool

    def respond(self, request: HttpRequest) -> Answer | Delayed: ...

    def objection_to(self, attempt: ConnectionAttempt) -> str | None:
        """Why the connection must not be opened, if so."""


@dataclass(eq=False)
class _Tie:
    owner: Owner
    outer: Owner | None = None
    """The owner that this one was entered inside, and stands in for."""
    shared_thread: threading.Thread | None = None
    """A thread that goes on to work for later owners. Anywhere else, work that outlasts its owner is late."""


_tie: ContextVar[_Tie | None] = ContextVar("tie", default=None)
_entered: list[_Tie] = []
_of_threads: dict[threading.Thread, _Tie] = {}


def current_owner() -> Owner | None:
    tie = _tie.get()
    entered = list(_entered)  # another thread may leave meanwhile
    if tie is None:
        return entered[-1].owner if entered else None
    if tie in entered:
        return tie.owner
    for other in reversed(entered):
        if tie.owner in (other.owner, other.outer):
            return other.owner
    is_late = tie.owner.is_over and tie.shared_thread is not threading.current_thread()
    return entered[-1].owner if entered and not is_late else tie.owner


def has_own_tie() -> bool:
    return _tie.get() is not None


def is_entered(owner: Owner) -> bool:
    return any(tie.owner is owner for tie in list(_entered))


@contextmanager
def owning(owner: Owner) -> Iterator[None]:
    _share_idle_workers()
    outer = _tie.get()
    tie = _Tie(owner, outer.owner if outer else None, threading.current_thread())
    _entered.append(tie)
    try:
        with setting(_tie, tie):
            yield
    finally:
        if tie in _entered:  # unless this is a forked child
            _entered.remove(tie)
        _share_idle_workers()


def unowned() -> AbstractContextManager[None]:
    """For code whose threads are meant to serve many tests, such as a fixture of a module."""
    return setting(_tie, None)


def replace_owners(owner: Owner) -> None:
    """For a forked child, where the others are only copies."""
    _entered[:] = [_Tie(owner)]
    _tie.set(None)


@hand_over
def _same_owner(work: object, lifetime: ExitStack) -> AbstractContextManager[None]:
    owner = current_owner() if has_own_tie() else None
    tie = _Tie(owner) if owner else None
    if tie and isinstance(work, threading.Thread):
        _of_threads[work] = tie
        lifetime.callback(_of_threads.pop, work, None)
    return setting(_tie, tie)


def _share_idle_workers() -> None:
    """A thread that waits for work has nothing of its owner's left to do. Its next job may be a later test's."""
    for thread, tie in list(_of_threads.items()):
        if tie.shared_thread or is_entered(tie.owner):
            continue
        if (frame := sys._current_frames().get(thread.ident or 0)) and _waits_for_work(frame):
            tie.shared_thread = thread


def _waits_for_work(frame: FrameType) -> bool:
    """At a queue, or as a server. A queue that is written in C has no frame, so the line that calls it must tell."""
    stack = traceback.extract_stack(frame)
    is_serving = any(each.name == "serve_forever" or "uvicorn" in each.filename for each in stack)
    is_at_a_queue = any(each.name == "get" and "queue" in each.filename for each in stack)
    return is_serving or is_at_a_queue or ".get(" in (stack[-1].line or "")
