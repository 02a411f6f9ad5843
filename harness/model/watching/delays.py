"""The faults `slow` and `hang` of a tool: how long its run waits, and how the wait ends."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from functools import partial
from math import inf

from harness.base.clock import now
from harness.base.waiting import await_until, wait_until
from harness.checks.findings import Finding
from harness.checks.rules.hangs import is_given_up, sat_out
from harness.checks.trace import Trace
from harness.model.faults import Fault
from harness.trace.steps import Run

_NO_ANSWER = "timed out (injected)"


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
            yield from sat_out(run, self._faults[run].delay, self._trace())

    def close(self) -> None:
        """The outcomes are set here, since the verdict does not wait for the threads to wake."""
        for run in list(self._waiting):
            if run.outcome == "running":
                run.outcome, run.error, run.finished = "timeout", Abandoned(_NO_ANSWER), now()
        self._is_closed = True

    def _is_abandoned(self, run: Run) -> bool:
        if self._is_closed:
            return True
        return self._faults[run].kind == "hang" and is_given_up(run, self._trace())

    def _end(self, run: Run) -> None:
        self._waiting.discard(run)
        if self._faults[run].kind == "hang":
            self._hung_to_the_end.append(run)
            raise TimeoutError(_NO_ANSWER)
