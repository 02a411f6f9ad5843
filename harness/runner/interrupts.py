"""Stop a function that hangs, in the thread that called it, as Ctrl-C would."""

import ctypes
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from harness.base.clock import now

__tracebackhide__ = True

TICK = 0.02
"""Seconds between two looks at a limit."""

_SIGNAL = getattr(signal, "SIGVTALRM", None)  # pytest-timeout and many programs use SIGALRM
_REPEAT_SECONDS = 0.5
_PLAIN_INTERRUPTS = 2


class Overdue(Exception):
    """The user's code was given up on."""


class Interrupt(SystemExit):
    """Raised inside hung code. As a SystemExit it gets past `except Exception`, and out of an event loop."""


def after(seconds: float) -> Callable[[], bool]:
    """A limit that counts from now."""
    deadline = now() + seconds
    return lambda: now() > deadline


def call_interruptibly(function: Callable[[], Any], is_overdue: Callable[[], bool]) -> Any:
    """Raises Overdue, whatever the function makes of being interrupted. If it carries on, it is interrupted again."""
    interrupter, raised = _Interrupter(is_overdue), None
    try:
        interrupter.start()
        value = function()
        interrupter.is_armed = False
    except BaseException as error:
        interrupter.is_armed = False
        if not interrupter.attempts:
            raise
        raised = error
    finally:
        interrupter.stop()
    if interrupter.attempts:
        raise Overdue from interrupter.first or raised
    return value


def interrupt_thread(thread: threading.Thread) -> None:
    """A busy loop is interrupted at once, and a blocked call as soon as it wakes."""
    raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
    own, other = ctypes.c_ulong(threading.get_ident()), ctypes.c_ulong(thread.ident or 0)
    try:
        raise_in(other, ctypes.py_object(Interrupt))
        # Until some thread takes such an exception, CPython 3.11 spins in any code that is traced, as by coverage.py.
        raise_in(own, ctypes.py_object(Interrupt))
    except Interrupt:
        pass


class _Interrupter:
    """Watches the thread that made it. Only a signal ends a blocked call, and only the main thread can take one."""

    def __init__(self, is_overdue: Callable[[], bool]) -> None:
        self.is_armed = True
        self.attempts = 0
        self.first: Interrupt | None = None
        """Its traceback shows where the function hung."""
        self._is_overdue, self._thread = is_overdue, threading.current_thread()
        self._signal = _SIGNAL if self._thread is threading.main_thread() else None
        self._handler_before = signal.signal(self._signal, self._on_signal) if self._signal else None
        self._tracer_before = sys.gettrace()
        self._stopped = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def start(self) -> None:
        self._watcher.start()

    def stop(self) -> None:
        self._stopped.set()
        self._watcher.join()
        if self._signal:
            signal.signal(self._signal, self._handler_before)
        if self.attempts > _PLAIN_INTERRUPTS:
            sys.settrace(self._tracer_before)

    def _watch(self) -> None:
        while not self._stopped.wait(TICK):
            if self._is_overdue() and self.is_armed:
                self.attempts += 1
                if self._signal:
                    signal.pthread_kill(self._thread.ident or 0, self._signal)
                else:
                    interrupt_thread(self._thread)
                self._stopped.wait(_REPEAT_SECONDS)

    def _on_signal(self, _number: int, frame: FrameType | None) -> None:
        if not self.is_armed:
            return
        if self.attempts > _PLAIN_INTERRUPTS:
            _interrupt_the_next_line(frame)
        interrupt = Interrupt()
        self.first = self.first or interrupt
        raise interrupt


def _interrupt_the_next_line(frame: FrameType | None) -> None:
    """A loop around a bare `except:` swallows every interrupt. A second one, raised in that clause, gets out."""

    def trace(_frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line":
            raise Interrupt
        return trace

    while frame and frame.f_code is not call_interruptibly.__code__:
        frame.f_trace, frame = trace, frame.f_back
    sys.settrace(lambda *_: None)
