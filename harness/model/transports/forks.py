"""A forked child has only a copy of its Model. It asks the real one, in the parent, through a pipe."""

import os
import sys
import threading
from contextlib import suppress
from functools import cache, partial
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple

from harness.base.frames import module_of, stack_from
from harness.model.transports.handler import Answer, Delayed, Forward, refusal_for
from harness.model.transports.owners import ConnectionAttempt, current_owner, replace_owners, share_this_thread
from harness.wire import HttpRequest, HttpResponse, route_of

_POOLS = ("concurrent.futures.process", "multiprocessing.pool")
_PARENT_ENDED = "the parent process has ended"

_forking = threading.local()
_ends: set[Connection] = set()
"""A child closes those that it inherits, or the pipes of other children would never end."""


class _Handle(NamedTuple):
    """Stands for a Forward or a Delayed, whose functions stay in the parent."""

    number: int
    seconds: float | None


@cache
def follow_forks() -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_open_pipe, after_in_parent=_serve_child, after_in_child=_ask_parent)


def _open_pipe() -> None:
    _forking.pipe = Pipe() if current_owner() else None


def _serve_child() -> None:
    if _forking.pipe:
        ours, theirs = _forking.pipe
        theirs.close()
        _ends.add(ours)
        is_worker = any(module_of(frame) in _POOLS for frame in stack_from(sys._getframe()))
        threading.Thread(target=_serve, args=[ours, is_worker], daemon=True).start()


def _ask_parent() -> None:
    while _ends:
        _ends.pop().close()
    if _forking.pipe:
        theirs, ours = _forking.pipe
        theirs.close()
        replace_owners(_Parent(ours))


class _Parent:
    is_over = False

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._lock = threading.Lock()

    def respond(self, request: HttpRequest) -> Answer | Delayed:
        route = route_of(request)
        refusal = None if route.kind == "other" else refusal_for(route.format, _PARENT_ENDED)
        answer: Answer | Delayed = self._ask(request, refusal)
        return answer

    def refusal_reason(self, attempt: ConnectionAttempt) -> str | None:
        reason: str | None = self._ask(attempt, _PARENT_ENDED if attempt.is_unseen else None)
        return reason

    def _ask(self, question: object, without_a_parent: object = None) -> Any:
        try:
            with self._lock:
                self._pipe.send((os.getpid(), question))
                answer = self._pipe.recv()
        except (OSError, EOFError):
            return without_a_parent
        return self._behind(answer) if isinstance(answer, _Handle) else answer

    def _behind(self, handle: _Handle) -> Forward | Delayed:
        if handle.seconds is None:
            return Forward(lambda outcome: self._ask((handle.number, "done", _picklable(outcome))))
        return Delayed(
            handle.seconds,
            is_cut_short=partial(self._ask, (handle.number, "is_cut_short"), True),
            then=partial(self._ask, (handle.number, "then"), refusal_for("", _PARENT_ENDED)),
            gave_up=partial(self._ask, (handle.number, "gave_up")),
        )


def _picklable(outcome: HttpResponse | BaseException) -> HttpResponse | BaseException:
    if isinstance(outcome, HttpResponse):
        return outcome
    return ConnectionError(repr(outcome)) if isinstance(outcome, Exception) else BaseException()


def _serve(pipe: Connection, is_worker: bool) -> None:
    if is_worker:
        share_this_thread()
    kept: list[Forward | Delayed] = []
    try:
        with suppress(OSError, EOFError):
            while True:
                pid, question = pipe.recv()
                threading.current_thread().name = f"forked child {pid}"
                answer = _answer(question, kept)
                if isinstance(answer, Forward | Delayed):
                    kept.append(answer)
                    answer = _Handle(len(kept) - 1, getattr(answer, "seconds", None))
                pipe.send(answer)
    finally:
        _ends.discard(pipe)  # first, since the next pipe may get its descriptor
        pipe.close()


def _answer(question: Any, kept: list[Forward | Delayed]) -> object:
    owner = current_owner()
    if isinstance(question, ConnectionAttempt):
        return owner.refusal_reason(question) if owner else None
    if isinstance(question, HttpRequest):
        return owner.respond(question) if owner else None
    number, function, *arguments = question
    return getattr(kept[number], function)(*arguments)
