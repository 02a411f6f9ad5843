"""The deadlines that pass without the sleeping code reading a clock: timers, and other threads' time limits."""

import asyncio
import re
import signal
import sys
import threading
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any

from harness.base.clock import now
from harness.base.frames import is_library, module_of, package_of, stack_from
from harness.model.backoff.stacks import waiting_tasks

_ENDS_A_WAIT = re.compile(r"timeout|deadline|release_waiter|cancel$|^set$", re.IGNORECASE)
_WAITING_MODULES = ("threading", "queue", "concurrent.futures._base")


def nearest_deadline(stack: list[FrameType], began: float) -> float:
    """The seconds that certainly remain. No thread is taken to have started its wait before `began`."""
    longest_wait = now() - began
    remaining = [*_of_retry_libraries(stack), *_of_timers(longest_wait)]
    if loop := asyncio._get_running_loop():
        remaining += _of_loop(loop)
    for ident, top in sys._current_frames().items():
        if ident != threading.get_ident():
            remaining += _of_thread(list(stack_from(top)), ident, longest_wait)
    return min(remaining, default=float("inf"))


def another_task_wakes_within(seconds: float) -> bool:
    """From a sleep in the user's code, which may be a watchdog's or a poll's."""
    for stack in waiting_tasks():
        timer = stack[0].f_locals.get("h") if stack and module_of(stack[0]) == "asyncio.tasks" else None
        caller = next((frame for frame in stack if frame.f_code.co_name not in ("sleep", "_async_sleep")), None)
        if timer and not (caller and is_library(caller)) and timer.when() < asyncio.get_running_loop().time() + seconds:
            return True
    return False


def _of_retry_libraries(stack: list[FrameType]) -> Iterator[float]:
    """These read the clock on every try, so only their options tell whether it counts."""
    for frame in stack:
        if package_of(frame) == "tenacity" and (state := frame.f_locals.get("retry_state")):
            yield from _of_tenacity(state.retry_object.stop, time.monotonic() - state.start_time)
        if package_of(frame) == "backoff" and frame.f_locals.get("max_time") is not None:
            yield 0


def _of_tenacity(stop: Any, elapsed: float) -> Iterator[float]:
    if hasattr(stop, "stops"):
        for each in stop.stops:
            yield from _of_tenacity(each, elapsed)
    elif type(stop).__name__ == "stop_after_delay":
        yield (stop.max_delay - elapsed) / 2  # it looks only after the next try, which takes time too
    elif type(stop).__name__ not in ("stop_after_attempt", "_stop_never"):
        yield 0


def _of_timers(longest_wait: float) -> Iterator[float]:
    if hasattr(signal, "getitimer") and (alarm := signal.getitimer(signal.ITIMER_REAL)[0]):
        yield alarm
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and not thread.finished.is_set():
            yield thread.interval - longest_wait


def _of_loop(loop: Any) -> Iterator[float]:
    if not hasattr(loop, "_scheduled"):  # a loop such as uvloop's keeps its timers to itself
        yield 0
        return
    for timer in list(loop._scheduled):
        if not timer.cancelled() and _ENDS_A_WAIT.search(getattr(timer._callback, "__name__", "")):
            yield timer.when() - loop.time()


def _of_thread(stack: list[FrameType], ident: int, longest_wait: float) -> Iterator[float]:
    """Libraries' own threads poll events and queues all the time, so those count only in the main thread."""
    for frame in stack:
        if frame.f_code.co_name == "run_forever" and package_of(frame) == "asyncio":
            yield from _of_loop(frame.f_locals["self"])
    wait = None
    for frame in stack:
        if module_of(frame) not in _WAITING_MODULES:
            break
        wait = frame
    if not wait or not wait.f_back or module_of(wait.f_back).startswith("harness.runner"):
        return
    waits_for_work = package_of(wait) == "concurrent" or wait.f_code.co_name == "join"
    timeout = wait.f_locals.get("timeout")
    if timeout is not None and (waits_for_work or ident == threading.main_thread().ident):
        yield timeout - longest_wait
