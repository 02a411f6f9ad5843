"""The one way to run an async agent."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextvars import Context
from typing import Any

from harness.runner.interrupts import TICK, Overdue, after
from harness.runner.worker import DaemonPool

__tracebackhide__ = True

_CLEAN_UP_SECONDS = 0.5


class EventLoop:
    """One loop for many calls, since an async client's connections are bound to the loop that made them.

    It runs in a thread that waits for a call, so an agent can use what its test made there, such as an sqlite
    connection. Where several threads wait, one runs the loop for all.
    """

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(DaemonPool())
        self._running = threading.Lock()
        self._closing = False

    def run(self, awaitable: Awaitable[Any], context: Context, is_overdue: Callable[[], bool] | None) -> Any:
        """What it returns or raises. Once it is overdue it is cancelled, and Overdue is raised."""
        outcome: Future[Any] = Future()
        tasks: list[asyncio.Task[None]] = []

        def start() -> None:
            tasks.append(self._loop.create_task(self._settle(awaitable, outcome), context=context))

        self._loop.call_soon_threadsafe(start)
        try:
            self._run_until(outcome, is_overdue or (lambda: False))
        finally:
            is_in_time = outcome.done()
            if not is_in_time:
                self._loop.call_soon_threadsafe(lambda: tasks[0].cancel())
        if is_in_time:
            return outcome.result()
        self._run_until(outcome, after(_CLEAN_UP_SECONDS))  # its `finally` blocks are still part of this call
        raise Overdue

    def close(self) -> None:
        """Cancel what the user's code left running. A loop that a hung call still blocks is left to its thread."""
        if not self._running.acquire(blocking=False):
            return
        self._closing = True
        try:
            self._loop.run_until_complete(self._wind_down())
        finally:
            self._loop.close()

    async def _settle(self, awaitable: Awaitable[Any], outcome: Future[Any]) -> None:
        try:
            outcome.set_result(await awaitable)
        except (
            BaseException
        ) as error:  # SystemExit too, which would otherwise surface in whichever thread runs the loop
            outcome.set_exception(error)
        if not self._closing:
            self._loop.stop()

    def _run_until(self, outcome: Future[Any], is_overdue: Callable[[], bool]) -> None:
        while not outcome.done() and not is_overdue():
            self._run_a_while(outcome)

    def _run_a_while(self, outcome: Future[Any]) -> None:
        if not self._running.acquire(blocking=False):
            wait([outcome], TICK)
            return
        pause = self._loop.call_later(TICK, self._loop.stop)
        try:
            self._loop.run_forever()
        finally:
            pause.cancel()
            self._running.release()

    async def _wind_down(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=_CLEAN_UP_SECONDS)
        await asyncio.wait([asyncio.create_task(self._loop.shutdown_asyncgens())], timeout=_CLEAN_UP_SECONDS)
