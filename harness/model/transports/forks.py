"""A forked child has only a copy of its Model. It asks the real one, in the parent, through a pipe."""

import os
import threading
from contextlib import suppress
from functools import cache, partial
from multiprocessing.connection import Connection, Pipe
from typing import Any

from harness.model.transports.delays import waited
from harness.model.transports.handler import Answer, Forward, refusal_for
from harness.model.transports.owners import ConnectionAttempt, current_owner, replace_owners
from harness.wire import HttpRequest, HttpResponse, route_of

_forking = threading.local()
_ends: set[Connection] = set()
"""A child closes those that it inherits, or the pipes of other children would never end."""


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
        threading.Thread(target=_serve, args=[ours], daemon=True).start()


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

    def respond(self, request: HttpRequest) -> Answer:
        try:
            answer = self._ask(request)
        except (OSError, EOFError):
            route = route_of(request)
            return None if route.kind == "other" else refusal_for(route.format, "the parent process has ended")
        return Forward(partial(self._report, answer)) if isinstance(answer, int) else answer

    def objection_to(self, attempt: ConnectionAttempt) -> str | None:
        try:
            objection: str | None = self._ask(attempt)
        except (OSError, EOFError):
            return "the parent process has ended" if attempt.is_unseen else None
        return objection

    def _report(self, number: int, outcome: HttpResponse | BaseException) -> None:
        if not isinstance(outcome, HttpResponse):  # not every exception can be pickled
            outcome = ConnectionError(repr(outcome)) if isinstance(outcome, Exception) else BaseException()
        with suppress(OSError, EOFError):
            self._ask((number, outcome))

    def _ask(self, question: object) -> Any:
        with self._lock:
            self._pipe.send((os.getpid(), question))
            return self._pipe.recv()


def _serve(pipe: Connection) -> None:
    forwards: list[Forward] = []
    with pipe, suppress(OSError, EOFError):
        while True:
            pid, question = pipe.recv()
            threading.current_thread().name = f"forked child {pid}"
            pipe.send(_answer(question, forwards))
    _ends.discard(pipe)


def _answer(question: Any, forwards: list[Forward]) -> object:
    """A Forward stays here, and the child gets its number."""
    owner = current_owner()
    if isinstance(question, ConnectionAttempt):
        return owner and owner.objection_to(question)
    if not isinstance(question, HttpRequest):
        number, outcome = question
        return forwards[number].done(outcome)
    answer = waited(owner.respond(question)) if owner else None
    if not isinstance(answer, Forward):
        return answer
    forwards.append(answer)
    return len(forwards) - 1
