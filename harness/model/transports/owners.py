"""Which Model answers the code that runs now.

Code belongs to the Model that it entered, and so do the tasks, threads and pool jobs that it starts, even once that
Model is over. All other code gets the Model that was entered last.
"""

import asyncio
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import NamedTuple, Protocol

from harness.base.frames import is_in_a_loop, is_standard, package_of, stack_from
from harness.base.threads import hand_over, set_temporarily
from harness.base.urls import Address
from harness.model.transports.handler import Answer, Delayed
from harness.wire import HttpRequest

_WAIT_FOR_WORK = {"queue", "socketserver", "uvicorn"}


class ConnectionAttempt(NamedTuple):
    """To open a connection, or to use one."""

    address: Address
    caller: str
    is_unseen: bool
    """Whether it comes from a client that is not patched."""
    asks_a_model: bool
    """Whether that is certain, from what it has begun to send."""


class Owner(Protocol):
    @property
    def is_over(self) -> bool: ...

    def respond(self, request: HttpRequest) -> Answer | Delayed: ...

    def refusal_reason(self, attempt: ConnectionAttempt) -> str | None:
        """Why the connection must not be opened, if so."""


@dataclass(eq=False)
class _Ownership:
    owner: Owner
    outer: Owner | None = None
    """The owner that this one was entered inside, and stands in for."""
    entered_in: threading.Thread | None = None
    """None for a thread or a job that has inherited its owner."""
    is_shared: bool = False
    """Whether that thread is a worker, whose next job may be a later owner's."""

    def may_serve_others(self) -> bool:
        """A context that was copied may last as long as its event loop, in a task that every test uses."""
        if self.entered_in is None:
            return self.is_shared
        return self.entered_in is threading.current_thread() or asyncio._get_running_loop() is not None


_ownership: ContextVar[_Ownership | None] = ContextVar("ownership", default=None)
_entered: list[_Ownership] = []
_of_threads: dict[threading.Thread, _Ownership] = {}


def current_owner() -> Owner | None:
    own = _ownership.get()
    entered = list(_entered)  # another thread may leave meanwhile
    if own is None:
        return entered[-1].owner if entered else None
    if own in entered:
        return own.owner
    for other in reversed(entered):
        if own.owner in (other.owner, other.outer):
            return other.owner
    is_late = own.owner.is_over and not own.may_serve_others()
    return entered[-1].owner if entered and not is_late else own.owner


def is_owned() -> bool:
    return _ownership.get() is not None


def is_entered(owner: Owner) -> bool:
    return any(each.owner is owner for each in list(_entered))


@contextmanager
def owning(owner: Owner) -> Iterator[None]:
    _share_idle_workers()
    outer = _ownership.get()
    own = _Ownership(owner, outer.owner if outer else None, threading.current_thread())
    _entered.append(own)
    try:
        with set_temporarily(_ownership, own):
            yield
    finally:
        if own in _entered:  # unless this is a forked child
            _entered.remove(own)
        _share_idle_workers()


def unowned() -> AbstractContextManager[None]:
    """For code whose threads are meant to serve many tests, such as a fixture of a module."""
    return set_temporarily(_ownership, None)


def share_this_thread() -> None:
    if own := _of_threads.get(threading.current_thread()):
        own.is_shared = True


def replace_owners(owner: Owner) -> None:
    """For a forked child, where the others are only copies."""
    _entered[:] = [_Ownership(owner)]
    _ownership.set(None)


@hand_over
def _same_owner(work: object, lifetime: ExitStack) -> AbstractContextManager[None]:
    owner = current_owner() if is_owned() else None
    own = _Ownership(owner) if owner else None
    if own and isinstance(work, threading.Thread):
        _of_threads[work] = own
        lifetime.callback(_of_threads.pop, work, None)
    return set_temporarily(_ownership, own)


def _share_idle_workers() -> None:
    """A thread that waits for work has nothing of its owner's left to do."""
    frames = sys._current_frames() if _of_threads else {}
    for thread, own in list(_of_threads.items()):
        if not (own.is_shared or is_entered(own.owner)) and thread.ident in frames:
            own.is_shared = _waits_for_work(frames[thread.ident])
    frames.clear()  # it holds this very frame, and so would keep its callers' variables alive


def _waits_for_work(innermost: FrameType) -> bool:
    """At a queue, as a server, or in a loop of the very function that the thread was started with."""
    stack = [frame for frame in stack_from(innermost) if package_of(frame) not in ("threading", "harness")]
    if any(package_of(frame) in _WAIT_FOR_WORK for frame in stack):
        return True
    if own_code := [frame for frame in stack if not is_standard(frame)]:
        return len(own_code) == 1 and is_in_a_loop(own_code[0])
    runs_one_task = any(frame.f_code.co_name == "run_until_complete" for frame in stack)
    return not runs_one_task and any(map(is_in_a_loop, stack))
