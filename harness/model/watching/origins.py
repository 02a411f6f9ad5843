"""What led to the code that runs now: the last request that it sent, and the tools that it runs inside.

A task inherits this with its context. A thread does not, so it is handed over while any tool is watched.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, NamedTuple

from harness.trace.messages import Exchange
from harness.trace.steps import Run


class Origin(NamedTuple):
    request: Exchange | None = None
    runs: tuple[Run, ...] = ()
    """The innermost is last."""


_origin: ContextVar[Origin] = ContextVar("origin")
_INHERITED = "_harness_origin"
_lock = threading.Lock()
_watchers = 0
_replaced: list[tuple[type, str, Any]] = []


def current_origin() -> Origin:
    return _origin.get(None) or getattr(threading.current_thread(), _INHERITED, Origin())


def note_request(exchange: Exchange) -> None:
    runs = current_origin().runs
    if runs and runs[-1].finished is None:
        runs[-1].requests.append(exchange)
    _origin.set(Origin(exchange, runs))


@contextmanager
def inside(run: Run) -> Iterator[None]:
    origin = current_origin()
    with _coming_from(Origin(origin.request, (*origin.runs, run))):
        yield


@contextmanager
def following_threads() -> Iterator[None]:
    """Models that run side by side share one patch, which the last of them undoes."""
    global _watchers
    with _lock:
        _watchers += 1
        if _watchers == 1:
            _replace(threading.Thread, "start", _start_with_origin)
            _replace(ThreadPoolExecutor, "submit", _submit_with_origin)
    try:
        yield
    finally:
        with _lock:
            _watchers -= 1
            while _replaced and not _watchers:
                setattr(*_replaced.pop())


@contextmanager
def _coming_from(origin: Origin) -> Iterator[None]:
    before = current_origin()
    _origin.set(origin)
    try:
        yield
    finally:
        _origin.set(before)  # `reset` would raise where a coroutine is closed from another context


def _replace(owner: type, name: str, wrap: Callable[[Any], Any]) -> None:
    method = getattr(owner, name)
    _replaced.append((owner, name, method))
    setattr(owner, name, wraps(method)(wrap(method)))


def _start_with_origin(start: Any) -> Any:
    def start_thread(thread: threading.Thread) -> Any:
        setattr(thread, _INHERITED, current_origin())
        return start(thread)

    return start_thread


def _submit_with_origin(submit: Any) -> Any:
    def submit_job(pool: ThreadPoolExecutor, function: Any, /, *positional: Any, **keywords: Any) -> Any:
        origin = current_origin()

        def job() -> Any:
            with _coming_from(origin):
                return function(*positional, **keywords)

        return submit(pool, job)

    return submit_job
