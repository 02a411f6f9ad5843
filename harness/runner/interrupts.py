"""Stop a function that hangs in the main thread, as Ctrl-C would. It needs no thread of its own for that."""

import signal
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any

__tracebackhide__ = True

TICK = 0.02
"""Seconds between two looks at a limit."""

_SIGNAL = getattr(signal, "SIGVTALRM", None)  # pytest-timeout and many programs use SIGALRM
_REPEAT_SECONDS = 0.5


class Overdue(Exception):
    """The user's code was given up on."""


class Interrupt(SystemExit):
    """Raised inside hung code. As a SystemExit it gets past `except Exception`, and out of an event loop."""


def after(seconds: float) -> Callable[[], bool]:
    """A limit that counts from now."""
    deadline = monotonic() + seconds
    return lambda: monotonic() > deadline


def can_interrupt() -> bool:
    return _SIGNAL is not None and threading.current_thread() is threading.main_thread()


def call_interruptibly(function: Callable[[], Any], is_overdue: Callable[[], bool]) -> Any:
    """Raises Overdue, whatever the function makes of being interrupted. If it carries on, it is interrupted again."""
    assert _SIGNAL is not None
    interrupts: list[Interrupt] = []
    is_running, done = True, threading.Event()

    def interrupt(*_: object) -> None:
        if is_running:
            interrupts.append(Interrupt())
            raise interrupts[-1]

    def watch(main_thread: int) -> None:
        while not done.wait(TICK):
            if is_overdue():
                signal.pthread_kill(main_thread, _SIGNAL)
                done.wait(_REPEAT_SECONDS)

    watcher = threading.Thread(target=watch, args=[threading.get_ident()], daemon=True)
    handler_before = signal.signal(_SIGNAL, interrupt)
    try:
        watcher.start()
        value = function()
        is_running = False
    except BaseException:
        is_running = False
        if not interrupts:
            raise
    finally:
        done.set()
        watcher.join()
        signal.signal(_SIGNAL, handler_before)
    if interrupts:
        raise Overdue from interrupts[0]
    return value
