"""Call the user's function, sync or async, under a time limit."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context, copy_context
from functools import partial
from typing import Any

from harness.runner.event_loop import EventLoop
from harness.runner.interrupts import Overdue, after, call_interruptibly
from harness.runner.worker import Worker, check_worker_support, release_daemon_pools

__tracebackhide__ = True

IsOverdue = Callable[[], bool]

_GRACE_SECONDS = 1.0
"""In which overdue async code can be cancelled, before its loop is taken to be blocked."""


class Caller:
    """Keeps one event loop for all its calls. It may be used from several threads at once."""

    def __init__(self, *, always_in_a_worker: bool = False) -> None:
        """A limited call stays in the calling thread, or goes to a worker, which can always be left behind."""
        check_worker_support()  # here, since an error in a call would be taken for the user's
        self._always_in_a_worker = always_in_a_worker
        self._workers: dict[int, Worker] = {}
        self._loop: EventLoop | None = None
        self._lock = threading.Lock()

    def call(
        self, function: Callable[[], Any], is_overdue: IsOverdue | None = None, context: Context | None = None
    ) -> Any:
        """What the function returns or raises, or Overdue. `context` is that of its task, if it is async."""
        try:
            value = self._limited(function, is_overdue)
            return self._awaited(value, is_overdue, context or copy_context()) if inspect.isawaitable(value) else value
        except Overdue:
            release_daemon_pools()
            raise

    def close(self) -> None:
        if self._loop:
            self._close_loop(self._loop)
        for worker in self._workers.values():
            worker.close()

    def _awaited(self, value: Awaitable[Any], is_overdue: IsOverdue | None, context: Context) -> Any:
        with self._lock:
            loop = self._loop = self._loop or EventLoop()
        wait_for_it = partial(loop.run, value, context, is_overdue)
        is_blocked = _after_grace(is_overdue) if is_overdue else None
        try:
            return self._on_a_loop(wait_for_it, is_blocked)
        except Overdue:
            if is_blocked and is_blocked():
                self._loop = None  # the next call gets one that is not blocked
                self._close_loop(loop)
            raise

    def _close_loop(self, loop: EventLoop) -> None:
        with suppress(Overdue):  # a task that was left behind may block the loop too
            self._on_a_loop(loop.close, after(2 * _GRACE_SECONDS))

    def _limited(self, function: Callable[[], Any], is_overdue: IsOverdue | None) -> Any:
        if is_overdue is None:
            return function()
        if not self._always_in_a_worker:
            return call_interruptibly(function, is_overdue)
        return self._worker().call(function, is_overdue)

    def _on_a_loop(self, function: Callable[[], Any], is_overdue: IsOverdue | None) -> Any:
        """For a function that runs our loop. A thread that runs another, as an async test does, cannot."""
        if has_running_loop():
            return self._worker().call(function, is_overdue or (lambda: False))
        return self._limited(function, is_overdue)

    def _worker(self) -> Worker:
        return self._workers.setdefault(threading.get_ident(), Worker())


def has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _after_grace(is_overdue: IsOverdue) -> IsOverdue:
    grace_is_over: IsOverdue | None = None

    def is_long_overdue() -> bool:
        nonlocal grace_is_over
        if grace_is_over is None and is_overdue():
            grace_is_over = after(_GRACE_SECONDS)
        return grace_is_over is not None and grace_is_over()

    return is_long_overdue
