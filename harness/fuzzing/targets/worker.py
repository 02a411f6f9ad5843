"""Run the user's code where it can be left behind if it hangs."""

import asyncio
import contextvars
import ctypes
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future, thread, wait
from queue import SimpleQueue
from typing import Any

_Job = tuple[Callable[[], Any], Future[Any]]


class _Abandoned(BaseException):
    """Raised inside a hung call, so that a busy loop does not burn a core for the rest of the process."""


class Worker:
    """One daemon thread and one event loop for all calls, since clients and connections tie themselves to those."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()

    def run(self, function: Callable[[], Any], timeout: float) -> Future[Any] | None:
        """The finished call, sync or async, or None if it hung."""
        if self._thread is None:
            context = contextvars.copy_context()
            self._thread = threading.Thread(target=context.run, args=[_serve, self._jobs], daemon=True)
            self._thread.start()
        future: Future[Any] = Future()
        self._jobs.put((function, future))
        if wait([future], timeout).done:
            return future
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(_Abandoned)
        )
        _release_pool_threads()
        self.close()
        return None

    def close(self) -> None:
        self._jobs.put(None)
        self._thread, self._jobs = None, SimpleQueue()


def _serve(jobs: SimpleQueue[_Job | None]) -> None:
    loop = asyncio.new_event_loop()
    try:
        while job := jobs.get():
            function, future = job
            try:
                value = function()
                future.set_result(loop.run_until_complete(value) if inspect.isawaitable(value) else value)
            except BaseException as error:
                future.set_exception(error)
    except _Abandoned:
        pass  # the call ended by itself in the very moment in which we gave up on it
    finally:
        loop.close()


def _release_pool_threads() -> None:
    """Python waits at exit for the threads of every pool, such as a hung `asyncio.to_thread`, even for daemons."""
    waited_for: Any = getattr(thread, "_threads_queues", {})
    for pooled in [pooled for pooled in list(waited_for) if pooled.daemon]:
        del waited_for[pooled]
