"""The two ways to wait for a tool: by blocking this thread, or on the running event loop.

The Executor's steps are written once, as coroutines over a Waiter. `Blocking` never suspends, so `run_now` takes such a
coroutine to its end with no event loop, and works inside one too. Threads are daemons: a hung tool never delays exit.
"""

import asyncio
import contextvars
import inspect
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, wait
from typing import Any, Protocol, TypeVar

from harness.runtime.outcomes import ToolOutcome, raised, returned, timed_out

T = TypeVar("T")


class Waiter(Protocol):
    async def attempt(self, function: Callable[[], Any], timeout: float | None) -> ToolOutcome: ...
    async def result_of(self, future: Future[T]) -> T: ...
    async def sleep(self, seconds: float) -> None: ...


class Blocking:
    async def attempt(self, function: Callable[[], Any], timeout: float | None) -> ToolOutcome:
        if timeout is None and not inspect.iscoroutinefunction(function):
            return _call(function, timeout)
        future = in_thread(lambda: _call(function, timeout))
        return future.result() if wait([future], timeout).done else timed_out(timeout)

    async def result_of(self, future: Future[T]) -> T:
        return future.result()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class OnLoop:
    async def attempt(self, function: Callable[[], Any], timeout: float | None) -> ToolOutcome:
        if inspect.iscoroutinefunction(function):
            return await _within(_await(function), timeout)
        return await _within(self.result_of(in_thread(lambda: _call(function, timeout))), timeout)

    async def result_of(self, future: Future[T]) -> T:
        return await asyncio.wrap_future(future)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


def run_now(steps: Coroutine[Any, Any, T]) -> T:
    try:
        steps.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise RuntimeError("a blocking step suspended")


def started_future() -> Future[Any]:
    """A future that a waiter who gives up cannot cancel for the others."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future


def in_thread(function: Callable[[], T]) -> Future[T]:
    future = started_future()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[work], name="harness-tool", daemon=True).start()
    return future


def _call(function: Callable[[], Any], timeout: float | None) -> ToolOutcome:
    try:
        value = function()
        return asyncio.run(_within(_await(lambda: value), timeout)) if inspect.isawaitable(value) else returned(value)
    except BaseException as error:
        return raised(error)


async def _await(function: Callable[[], Awaitable[Any]]) -> ToolOutcome:
    try:
        return returned(await function())
    except BaseException as error:  # here, because SystemExit in a task would stop the whole loop
        return raised(error)


async def _within(attempt: Coroutine[Any, Any, ToolOutcome], timeout: float | None) -> ToolOutcome:
    """Unlike `asyncio.wait_for`, this does not wait for a tool that ignores its cancellation."""
    task = asyncio.create_task(attempt)
    try:
        done, _ = await asyncio.wait([task], timeout=timeout)
        return task.result() if done else timed_out(timeout)
    finally:
        task.cancel()
