"""Run a function in another thread, where it can be left behind if it hangs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, thread
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any

from harness.base.private import require_private
from harness.runner.interrupts import TICK, Overdue, interrupt_thread


class _WorkerJob:
    """A Future would do, but waiting for one costs more than most calls of the fuzzer."""

    def __init__(self, function: Callable[[], Any]) -> None:
        self._function: Callable[[], Any] = partial(copy_context().run, function)
        self._value: Any = None
        self._error: BaseException | None = None
        self._running = threading.Lock()
        self._running.acquire()

    def run(self) -> None:
        try:
            self._value = self._function()
        except BaseException as error:
            self._error = error
        finally:
            self._running.release()

    def wait(self, seconds: float) -> bool:
        """Whether the job ended in that time. Do not wait again once it has."""
        return self._running.acquire(timeout=seconds)

    def result(self) -> Any:
        if self._error is not None:
            raise self._error
        return self._value


_Jobs = SimpleQueue[_WorkerJob | None]


class Worker:
    """One daemon thread for all calls, since clients and connections tie themselves to a thread."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._jobs: _Jobs = SimpleQueue()

    def call(self, function: Callable[[], Any], is_overdue: Callable[[], bool]) -> Any:
        """What the function returns or raises, or Overdue. The call after that gets a new thread."""
        if self._thread is None:
            self._thread = threading.Thread(target=_serve, args=[self._jobs], daemon=True)
            self._thread.start()
        job = _WorkerJob(function)
        self._jobs.put(job)
        while not job.wait(TICK):
            if is_overdue():
                interrupt_thread(self._thread)
                self.close()
                raise Overdue
        return job.result()

    def close(self) -> None:
        self._jobs.put(None)
        self._thread, self._jobs = None, SimpleQueue()


def check_worker_support() -> None:
    require_private(thread, "_threads_queues", package="Python")


def _serve(jobs: _Jobs) -> None:
    while job := jobs.get():
        job.run()


class DaemonPool(ThreadPoolExecutor):
    """A pool whose threads are daemons, which they inherit from the thread that starts them."""

    def __init__(self) -> None:
        super().__init__(thread_name_prefix="asyncio")
        self._starter = Worker()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        future: Future[Any] = self._starter.call(
            partial(super().submit, function, *arguments, **keywords), lambda: False
        )
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._starter.close()
        super().shutdown(wait, cancel_futures=cancel_futures)


def release_daemon_pools() -> None:
    """Python waits at exit for the threads of every pool, such as a hung `asyncio.to_thread`, even for daemons."""
    waited_for: Any = thread._threads_queues
    for pooled in list(waited_for):
        if pooled.daemon:
            del waited_for[pooled]
