"""The faults `slow` and `hang` of a tool: how long its run waits, and how the wait ends."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from math import inf
from typing import Any

from harness.base.clock import now
from harness.base.threads import hand_over
from harness.base.waiting import await_until, wait_until
from harness.checks.findings import Finding
from harness.checks.rules.hangs import is_given_up, waited_to_the_end
from harness.checks.trace import Trace
from harness.model.faults import Fault
from harness.trace.steps import Run

_NO_ANSWER = "timed out (injected)"
_job = threading.local()
"""Its `task` handed this thread its work. A context variable would be hidden by the context of `to_thread`."""


class Abandoned(asyncio.CancelledError):
    """Nobody waits for the run any more. It is no Exception, so that a retry around the tool does not start it late."""


class Delays:
    def __init__(self, trace: Callable[[], Trace]) -> None:
        self._trace = trace
        self._is_closed = False
        self._faults: dict[Run, Fault] = {}
        self._waiting: set[Run] = set()
        self._hung_to_the_end: list[Run] = []

    def add(self, run: Run, fault: Fault) -> None:
        self._faults[run] = fault
        self._waiting.add(run)
        run._was_delayed = True

    def wait(self, run: Run) -> None:
        if not (fault := self._faults.get(run)):
            return
        if wait_until(partial(self._is_abandoned, run), fault.delay):
            vars(threading.current_thread())["_invoke_excepthook"] = lambda thread: None  # its end is no crash
            raise Abandoned(_NO_ANSWER)
        self._end(run)

    async def wait_async(self, run: Run, timeout: float = inf) -> None:
        """Raises TimeoutError at the end of a hang, or after the caller's `timeout`."""
        if not (fault := self._faults.get(run)):
            return
        if await await_until(partial(self._is_abandoned, run), min(fault.delay, timeout)):
            raise Abandoned(_NO_ANSWER)
        if timeout <= fault.delay:
            raise TimeoutError(_NO_ANSWER)
        self._end(run)

    def findings(self) -> Iterator[Finding]:
        for run in self._hung_to_the_end:
            yield from waited_to_the_end(run, self._faults[run].delay, self._trace())

    def close(self) -> None:
        """The outcomes are set here, since the verdict does not wait for the threads to wake."""
        for run in list(self._waiting):
            if run.outcome == "running":
                run.outcome, run.error, run.finished = "timeout", Abandoned(_NO_ANSWER), now()
        self._is_closed = True

    def _is_abandoned(self, run: Run) -> bool:
        if self._is_closed:
            return True
        return self._faults[run].kind == "hang" and (_task_gave_up() or is_given_up(run, self._trace()))

    def _end(self, run: Run) -> None:
        self._waiting.discard(run)
        if self._faults[run].kind == "hang":
            self._hung_to_the_end.append(run)
            raise TimeoutError(_NO_ANSWER)


def _task_gave_up() -> bool:
    """For a thread of a loop's default executor, which `asyncio.run` waits for after it has ended every task."""
    task = getattr(_job, "task", None)
    if not task or not threading.current_thread().name.startswith("asyncio_"):
        return False
    return bool(task.cancelled() or getattr(task.get_loop(), "_executor_shutdown_called", False))


@hand_over
def _same_task(work: object, lifetime: ExitStack) -> AbstractContextManager[None]:
    return _working_for(asyncio.current_task() if asyncio._get_running_loop() else None)


@contextmanager
def _working_for(task: asyncio.Task[Any] | None) -> Iterator[None]:
    _job.task = task
    try:
        yield
    finally:
        _job.task = None
