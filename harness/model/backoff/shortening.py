"""The stand-ins for `sleep`, and what they really sleep."""

import asyncio
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from math import inf
from types import FrameType
from typing import Any

from harness.base.clock import now
from harness.base.frames import package_of, stack_from
from harness.base.locks import fork_safe_lock
from harness.model.backoff.deadlines import another_task_wakes_within, nearest_deadline
from harness.model.backoff.patching import StandIn
from harness.model.backoff.recognition import InjectedFailure, looks_like_a_retry
from harness.model.backoff.skipped_time import SkippedTime, names_a_clock, running_frames
from harness.model.backoff.stacks import own_code

_REAL_SECONDS = 1.0
"""Short back-offs are slept until they add up to this, which keeps a short deadline true however it is made."""
_PAUSE = 0.01
"""Before each look for deadlines, in which other threads and tasks can begin to wait, or act on a wait's end."""
_ABOUT_TO_STRIKE = 0.25

# `sleep` belongs to the process, so models that run side by side share one patch, which the last of them undoes.
_lock = fork_safe_lock()
_active: list["SleepPatch"] = []
_met: ContextVar[tuple[InjectedFailure, ...]] = ContextVar("failures", default=())
"""Those of this thread or task, until it succeeds or goes on to the model."""


class SleepPatch:
    def __init__(self, is_enabled: Callable[[], bool]) -> None:
        self._is_enabled, self._began, self._is_closed = is_enabled, now(), False
        self._failures: set[InjectedFailure] = set()
        self._unanswered: list[InjectedFailure] = []
        """No back-off has followed these. Each allows one in a thread or task that it did not strike."""
        self._slept: dict[threading.Thread, float] = defaultdict(float)
        self._skipped: dict[threading.Thread, SkippedTime] = {}

    def note(self, tool: str | None, *, failing: bool) -> None:
        """Say whether a tool, or with None the model, is failing just now. Best said in the thread that called it."""
        with _lock:
            met = _met.get()
            if not failing:
                self._unanswered = [each for each in self._unanswered if each.tool != tool or each not in met]
                _met.set(tuple(each for each in met if tool is not None and each.tool != tool))
            elif self._is_enabled() and not self._is_closed:
                failure = InjectedFailure(tool)
                self._failures.add(failure)
                self._unanswered = [*(each for each in self._unanswered if each not in met), failure]
                _met.set((*(each for each in met if each.tool != tool), failure))
                if self not in _active:
                    _active.append(self)
                _SLEEP.put_in()
                _ASYNC_SLEEP.put_in()

    def close(self) -> None:
        with _lock:
            self._is_closed = True
            while self._skipped:
                self._skipped.popitem()[1].forget()
            _met.set(tuple(each for each in _met.get() if each not in self._failures))
            if self in _active:
                _active.remove(self)
            restore_sleep()

    def failure_behind(self, seconds: float, stack: list[FrameType]) -> InjectedFailure | None:
        """None if this sleep is no back-off after one of its faults."""
        candidates = [each for each in reversed(_met.get()) if each in self._failures]
        if seconds >= _REAL_SECONDS and self._unanswered and looks_like_a_retry(stack):  # a short one may be a poll
            candidates += self._unanswered
        failure = next((each for each in candidates if self._is_enabled() and each.is_behind(stack)), None)
        self._unanswered = [each for each in self._unanswered if each is not failure]
        return failure

    def waits(self, seconds: float, failure: InjectedFailure, stack: list[FrameType]) -> Iterator[float]:
        """What to really sleep in place of a back-off. A deadline in its way may be lifted before it strikes."""
        thread = threading.current_thread()
        skipped = self._skipped_in(thread, failure, stack)
        is_short = not skipped.by_task and self._slept[thread] + seconds < _REAL_SECONDS
        is_profiled = not isinstance(sys.getprofile(), SkippedTime | None)
        if is_short or is_profiled or skipped.was_made_up:
            self._slept[thread] += seconds
            yield seconds
            return
        end, was_clear = now() + seconds + skipped.so_far(), False
        while (left := end - now()) > 0:
            yield min(left, _PAUSE)
            left, deadline = end - now(), nearest_deadline(stack, self._began)
            if deadline < _ABOUT_TO_STRIKE or self._is_closed:
                yield max(left, 0)
                break
            is_clear = left < deadline and not another_task_wakes_within(left) and not _would_block_a_loop(stack)
            if is_clear and was_clear:
                skipped.skip(max(left, 0))
                return
            was_clear = is_clear
        skipped.forget()

    def _skipped_in(self, thread: threading.Thread, failure: InjectedFailure, stack: list[FrameType]) -> SkippedTime:
        package, frames = package_of(stack[0]) if stack else "", running_frames(stack)
        skipped = self._skipped.setdefault(thread, SkippedTime(failure, package, frames))
        if not skipped.frames & frames:
            skipped.forget()
        skipped.failure, skipped.package, skipped.frames = failure, package, frames
        return skipped


def _would_block_a_loop(stack: list[FrameType]) -> bool:
    """To make up time holds up every task, so it is not skipped where that is sure to come."""
    return bool(asyncio._get_running_loop()) and any(map(names_a_clock, running_frames(stack)))


def restore_sleep() -> None:
    """A mock that began during a fault puts the stand-in back when it ends, which may be after the Model has."""
    with _lock:
        if not _active:
            _SLEEP.take_out()
            _ASYNC_SLEEP.take_out()


def _back_off(seconds: float) -> Iterator[float] | None:
    if not _active:
        restore_sleep()
    if isinstance(seconds, int | float) and 0 < seconds < inf:
        stack = list(own_code(stack_from(sys._getframe())))
        with _lock:
            for patch in _active:
                if failure := patch.failure_behind(seconds, stack):
                    return patch.waits(seconds, failure, stack)
    return None


def _sleep(seconds: float, /) -> None:
    for wait in _back_off(seconds) or [seconds]:
        _SLEEP.real(wait)


async def _async_sleep(delay: float, result: Any = None) -> Any:
    if waits := _back_off(delay):
        await _sleep_each(waits)
        return result
    return await _ASYNC_SLEEP.real(delay, result)


async def _sleep_each(waits: Iterator[float]) -> None:
    """Its frame tells `another_task_wakes_within` that these sleeps are not the user's."""
    for wait in waits:
        await _ASYNC_SLEEP.real(wait)


_SLEEP: StandIn = StandIn("time", staticmethod(_sleep))  # like the real one, it is no method where a class holds it
_ASYNC_SLEEP: StandIn = StandIn("asyncio.tasks", _async_sleep)
