"""Run a function in another thread, where it can be left behind if it hangs."""

import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import Future, thread, wait
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any

from harness.base.private import require_private
from harness.runner.interrupts import TICK, Interrupt, Overdue

_Calls = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]


class Worker:
    """One daemon thread for all calls, since clients and connections tie themselves to a thread."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._calls: _Calls = SimpleQueue()

    def call(self, function: Callable[[], Any], is_overdue: Callable[[], bool]) -> Any:
        """What the function returns or raises, or Overdue. The call after that gets a new thread."""
        if self._thread is None:
            self._thread = threading.Thread(target=_serve, args=[self._calls], daemon=True)
            self._thread.start()
        outcome: Future[Any] = Future()
        self._calls.put((partial(copy_context().run, function), outcome))
        while not wait([outcome], TICK).done:
            if is_overdue():
                _abandon(self._thread)
                self.close()
                raise Overdue
        return outcome.result()

    def close(self) -> None:
        self._calls.put(None)
        self._thread, self._calls = None, SimpleQueue()


def check_worker_support() -> None:
    require_private(thread, "_threads_queues", package="Python")


def _serve(calls: _Calls) -> None:
    while call := calls.get():
        function, outcome = call
        try:
            outcome.set_result(function())
        except BaseException as error:
            if not outcome.done():
                outcome.set_exception(error)


def _abandon(hung: threading.Thread) -> None:
    """A busy loop ends at once, and a blocked call as soon as it wakes."""
    raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
    own, other = ctypes.c_ulong(threading.get_ident()), ctypes.c_ulong(hung.ident or 0)
    try:
        raise_in(other, ctypes.py_object(Interrupt))
        # Until some thread takes such an exception, CPython 3.11 spins in any code that is traced, as by coverage.py.
        raise_in(own, ctypes.py_object(Interrupt))
    except Interrupt:
        pass
    # Python waits at exit for the threads of every pool, such as a hung `asyncio.to_thread`, even for daemons.
    waited_for: Any = thread._threads_queues
    for pooled in list(waited_for):
        if pooled.daemon:
            del waited_for[pooled]
