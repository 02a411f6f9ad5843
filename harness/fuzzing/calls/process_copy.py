"""Go back to the start without the user's help, by running the tools in a fork of this process as it then was.

A new interpreter would not do: it would lack a test's mocks, and the tools might reach what those stand for.
"""

import gc
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from harness.base.jsonvalues import Json
from harness.checks.rules.fuzzing.evidence import ToolAnswer
from harness.fuzzing.calls.backend import ToolBackend
from harness.fuzzing.targets.answers import answer_from
from harness.trace.messages import Result

_START, _STOP, _ENDED = "start", "stop", "ended"
_SPARE_SECONDS = 10
_LACKS_A_FILE = re.compile(r"Bad file descriptor|Is a directory|non-socket|disk I/O|database disk|readonly database")


class ProcessCopy(ToolBackend):
    """A child process waits in the state of the start, and forks once more at each restart.

    A copy has no threads and no open files or connections. Tools that need those fail in it, so whoever uses a copy
    first checks that it answers as the real tools did.
    """

    can_restart = True

    def __init__(self, backend: ToolBackend, timeout: float) -> None:
        """`backend` has sent no call yet."""
        super().__init__()
        self._timeout = timeout + _SPARE_SECONDS
        self._is_started = False
        self._pipe, theirs = Pipe()
        self._keeper = _fork_to(lambda: _keep(theirs, backend))
        theirs.close()
        with suppress(OSError):
            os.setpgid(self._keeper, self._keeper)

    def close(self) -> None:
        self._pipe.close()
        with suppress(OSError):
            os.killpg(self._keeper, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(self._keeper, 0)

    def broken_invariant(self) -> tuple[str, str] | None:
        broken: tuple[str, str] | None = self._ask("broken_invariant")
        return broken

    def state(self) -> Json:
        return self._ask("state")

    def _answer(self, name: str, text: str) -> ToolAnswer:
        answer: ToolAnswer = self._ask("_answer", name, text) or ToolAnswer("failed", "the copy has ended")
        may_lack_a_thread = answer.kind == "hung" and not self.expects_a_hang
        if may_lack_a_thread or (not answer.may_be_result and _LACKS_A_FILE.search(answer.summary)):
            self.is_lost = True
        return replace(answer, result=answer.result and Result("", answer.result.text, answer.result.is_error))

    def _restart(self) -> None:
        with suppress(OSError, EOFError):
            if self._is_started and not self.is_lost:
                self._pipe.send(_STOP)
                self._pipe.recv()
            self._is_started = True
            self._pipe.send(_START)
        self._ask("restart")

    def _ask(self, method: str, *arguments: str) -> Any:
        """None once the copy is lost."""
        if self.is_lost:
            return None
        with suppress(OSError, EOFError):
            self._pipe.send((method, arguments))
            if self._pipe.poll(self._timeout) and (reply := self._pipe.recv()) != _ENDED:
                return reply[0]
        self.is_lost = True
        return None


def _fork_to(function: Callable[[], None]) -> int:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about threads
        child = os.fork()
    if child == 0:
        try:
            function()
        finally:
            os._exit(0)  # the parent's buffers and exit handlers are not this process's to run
    return child


def _keep(pipe: Connection, backend: ToolBackend) -> None:
    os.setpgid(0, 0)
    _let_go_of_files(keep=pipe.fileno())
    answer_from({"message": "warm"}, None)  # or each copy would load the reader of results anew
    gc.freeze()
    while pipe.recv() == _START:
        os.waitpid(_fork_to(lambda: _serve(pipe, backend)), 0)
        pipe.send(_ENDED)


def _serve(pipe: Connection, backend: ToolBackend) -> None:
    while (request := pipe.recv()) != _STOP:
        method, arguments = request
        pipe.send([getattr(backend, method)(*arguments)])


def _let_go_of_files(keep: int) -> None:
    """Two processes must not share a database connection. Each is swapped for one on which all use fails."""
    inherited = [int(entry.name) for entry in Path("/dev/fd").iterdir()]
    nothing, unusable = os.open(os.devnull, os.O_RDWR), os.open("/", os.O_RDONLY)
    for descriptor in set(inherited) - {keep, nothing, unusable}:
        os.dup2(nothing if descriptor <= 2 else unusable, descriptor)
    sys.stdout = sys.stderr = os.fdopen(nothing, "w", encoding="utf-8", errors="replace")
