"""Hand context over to threads. A task inherits the context of the code that made it, and a thread does not."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from harness.base.patches import SharedPatch, wrapped

Handover = Callable[[Any, ExitStack], AbstractContextManager[object]]
"""Called by the code that starts some work, with the Thread or the pool's function, and a stack that is closed when
that work is over or cancelled. The work runs inside what it returns."""

_handovers: list[Handover] = []
_is_submitting = ContextVar("is_submitting", default=False)


def hand_over(handover: Handover) -> Handover:
    """A decorator. The function takes part whenever `following_threads` is entered."""
    _handovers.append(handover)
    return handover


def _with_context(function: Callable[..., Any], work: Any, lifetime: ExitStack) -> Callable[..., Any]:
    contexts = [handover(work, lifetime) for handover in _handovers]

    def run(*positional: Any, **keywords: Any) -> Any:
        with ExitStack() as entered:
            for context in contexts:
                entered.enter_context(context)
            return function(*positional, **keywords)

    return run


def _start_with_context(start: Any) -> Any:
    def start_thread(thread: threading.Thread) -> Any:
        if _is_submitting.get() or thread.ident is not None:  # a pool's thread serves whoever submits to it
            return start(thread)
        lifetime = ExitStack()
        body = _with_context(thread.run, thread, lifetime)

        def run() -> None:
            with lifetime:
                body()

        lifetime.callback(vars(thread).pop, "run", None)
        vars(thread)["run"] = run
        try:
            return start(thread)
        except RuntimeError:
            lifetime.close()
            raise

    return start_thread


def _submit_with_context(submit: Any) -> Any:
    def submit_job(pool: ThreadPoolExecutor, function: Any, /, *positional: Any, **keywords: Any) -> Any:
        with ExitStack() as lifetime, set_temporarily(_is_submitting, True):
            job: Future[Any] = submit(pool, _with_context(function, function, lifetime), *positional, **keywords)
            rest_of_it = lifetime.pop_all()
        job.add_done_callback(lambda _: rest_of_it.close())
        return job

    return submit_job


@contextmanager
def set_temporarily(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    """For a variable that has a default."""
    before = variable.get()
    variable.set(value)
    try:
        yield
    finally:
        variable.set(before)  # `reset` would raise where a coroutine is closed from another context


@contextmanager
def _patches() -> Iterator[None]:
    with (
        wrapped(threading.Thread, "start", _start_with_context),
        wrapped(ThreadPoolExecutor, "submit", _submit_with_context),
    ):
        yield


following_threads = SharedPatch(_patches)
