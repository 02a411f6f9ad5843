"""The two ways to wait for a tool: by blocking this thread, or on the running event loop.

The Executor's steps are written once, as coroutines over a Backend. `BlockingBackend` never suspends, so
`run_blocking` takes such a coroutine to its end with no event loop, and works inside one too. Threads are daemons, so a
hung tool never delays exit.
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


class Backend(Protocol):
    async def attempt(self, function: Callable[[], Any], timeout: float | None) -> ToolOutcome: ...
    async def result_of(self, future: Future[T]) -> T: ...
    async def sleep(self, seconds: float) -> None: ...


class BlockingBackend:
    async def attempt(self, function: Callable[[], Any], timeout: float | None) -> ToolOutcome:
        if timeout is None and not inspect.iscoroutinefunction(function):
            return _call(function, timeout)
        future = in_thread(lambda: _call(function, timeout))
        return future.result() if wait([future], timeout).done else timed_out(timeout)

    async def result_of(self, future: Future[T]) -> T:
        return future.result()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class AsyncioBackend:
    async def attempt(self, function: Callable[[], Any], timeout: float | None) -> ToolOutcome:
        if inspect.iscoroutinefunction(function):
            return await _within(_await(function), timeout)
        future = in_thread(lambda: _call(function, timeout))
        return await _within(self.result_of(future), timeout)

    async def result_of(self, future: Future[T]) -> T:
        return await asyncio.wrap_future(future)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


def run_blocking(steps: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never suspends."""
    try:
        steps.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise RuntimeError("a blocking step suspended")


def running_future() -> Future[Any]:
    """A future that cannot be cancelled, so that one waiter who gives up does not spoil it for the others."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future


def in_thread(function: Callable[[], T]) -> Future[T]:
    """Call the function in a new daemon thread, with this thread's context variables."""
    future = running_future()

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
        if inspect.isawaitable(value):
            return asyncio.run(_within(_await(lambda: value), timeout))
        return returned(value)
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
