"""Code that backs off after an injected fault does not really wait, unless it could tell the difference."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from types import FrameType
from typing import Any

from harness.base.clock import now
from harness.model.backoff.deadlines import nearest_deadline
from harness.model.backoff.debts import can_owe, debt_to, forgive, owe
from harness.model.backoff.frames import is_plumbing, stack_from
from harness.model.backoff.patching import StandIn
from harness.model.backoff.recognition import Setback, is_unrelated, looks_like_a_retry, setback_here

_REAL_SECONDS = 1.0
"""Short back-offs are slept until they add up to this, which keeps a short deadline true however it is made."""
_PAUSE = 0.01
"""Before each look for deadlines, in which a thread that has handed over work can begin to wait for it."""
_ABOUT_TO_STRIKE = 0.25

# `sleep` belongs to the process, so models that run side by side share one patch, which the last of them undoes.
_lock = threading.RLock()
_active: list["SleepPatch"] = []
_met: ContextVar[tuple[Setback, ...]] = ContextVar("setbacks", default=())
"""Those of this thread or task, until it succeeds or goes on to the model."""


class SleepPatch:
    def __init__(self, is_enabled: Callable[[], bool]) -> None:
        self._is_enabled, self._began = is_enabled, now()
        self._setbacks: set[Setback] = set()
        self._unanswered: list[Setback] = []
        """No back-off has followed these. Each allows one in a thread or task that it did not strike."""
        self._is_closed = False

    def note(self, tool: str | None, *, failing: bool) -> None:
        """Say whether a tool, or with None the model, is failing just now. Best said in the thread that called it."""
        with _lock:
            met = _met.get()
            if not failing:
                self._unanswered = [each for each in self._unanswered if each.tool != tool or each not in met]
                _met.set(tuple(each for each in met if tool is not None and each.tool != tool))
            elif self._is_enabled() and not self._is_closed:
                setback = setback_here(tool)
                self._setbacks.add(setback)
                self._unanswered = [*(each for each in self._unanswered if each not in met), setback]
                _met.set((*(each for each in met if each.tool != tool), setback))
                if self not in _active:
                    _active.append(self)
                _SLEEP.put_in()
                _ASYNC_SLEEP.put_in()

    def close(self) -> None:
        with _lock:
            self._is_closed = True
            forgive(self)
            _met.set(tuple(each for each in _met.get() if each not in self._setbacks))
            if self in _active:
                _active.remove(self)
            restore_sleep()

    def claims(self, seconds: float, stack: list[FrameType]) -> bool:
        """Whether this sleep is a back-off after one of its faults."""
        if not self._is_enabled():
            return False
        met = [each for each in _met.get() if each in self._setbacks]
        for setback in reversed(met):
            if not is_unrelated(setback, stack):
                self._answer(setback)
                return True
        if not (self._unanswered and looks_like_a_retry(stack)):
            return False
        for setback in self._unanswered:
            if not is_unrelated(setback, stack):
                if seconds >= _REAL_SECONDS:  # a short one may be a heartbeat, which must not use the setback up
                    self._answer(setback)
                return seconds >= _REAL_SECONDS
        return False

    def waits(self, seconds: float, stack: list[FrameType]) -> Iterator[float]:
        """What to really sleep in place of a back-off. A deadline in its way may be lifted before it strikes."""
        debt = debt_to(self)
        is_short = not debt.seconds and debt.slept + seconds < _REAL_SECONDS
        if is_short or debt.keeps_time or not can_owe():
            debt.slept += seconds
            yield seconds
            return
        end, debt.seconds = now() + seconds + debt.seconds, 0
        while (left := end - now()) > 0:
            yield min(left, _PAUSE)
            left, deadline = end - now(), nearest_deadline(stack, self._began)
            if 0 < left < deadline:
                owe(debt, left, stack)
                return
            if deadline < _ABOUT_TO_STRIKE:
                debt.keeps_time = True
                yield max(left, 0)
                return

    def _answer(self, setback: Setback) -> None:
        with suppress(ValueError):
            self._unanswered.remove(setback)


def restore_sleep() -> None:
    """A mock that began during a fault puts the stand-in back when it ends, which may be after the Model has."""
    with _lock:
        if not _active:
            _SLEEP.take_out()
            _ASYNC_SLEEP.take_out()


def _waits(seconds: float) -> Iterator[float]:
    if not _active:
        restore_sleep()
    if isinstance(seconds, int | float) and 0 < seconds < float("inf"):
        stack = [frame for frame in stack_from(sys._getframe()) if not is_plumbing(frame)]
        with _lock:
            patch = next((each for each in _active if each.claims(seconds, stack)), None)
        if patch:
            return patch.waits(seconds, stack)
    return iter([seconds])


def _sleep(seconds: float, /) -> None:
    for wait in _waits(seconds):
        _SLEEP.real(wait)


async def _async_sleep(delay: float, result: Any = None) -> Any:
    for wait in _waits(delay):
        await _ASYNC_SLEEP.real(wait)
    return result


_SLEEP: StandIn = StandIn("time", staticmethod(_sleep))  # like the real one, it is no method where a class holds it
_ASYNC_SLEEP: StandIn = StandIn("asyncio.tasks", _async_sleep)
