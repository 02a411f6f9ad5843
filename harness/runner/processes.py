"""Run the user's program in a process group of its own, and leave nothing of that group behind."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO, NamedTuple, Self, TypeVar

from harness.base.errors import UsageError

# The group's leader. If the harness dies, however it dies, this reads the end of its pipe and kills the group.
_GUARD = ("/bin/sh", "-c", "trap '' HUP QUIT TERM; read _ || kill -KILL 0")
_GRACE = 2.0
_TICK = 0.02
_MOST_OUTPUT_BYTES = 2**20

Item = TypeVar("Item")
T = TypeVar("T")


class Ended(NamedTuple):
    status: int | None
    """The exit status, or minus the signal that killed it. None if it was stopped by `until`."""
    output: str
    """The end of its standard output and error, if they were captured."""


class Children:
    """Runs programs, from any thread. Leaving the block, also by Ctrl-C or SIGTERM, stops those that still run."""

    def __init__(self) -> None:
        self._left = threading.Event()
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            self._undo.callback(signal.signal, signal.SIGTERM, before)
        return self

    def __exit__(self, *_: object) -> None:
        self._left.set()
        self._undo.close()

    def map(self, function: Callable[[Item], T], items: Iterable[Item], jobs: int) -> list[T]:
        """Call a function that runs programs on each item, `jobs` at a time."""
        pool = ThreadPoolExecutor(jobs)
        self._undo.callback(pool.shutdown, cancel_futures=True)
        futures = [pool.submit(function, item) for item in items]
        return [_result_of(future) for future in futures]

    def run(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        *,
        stdin: str | None = None,
        capture: bool = False,
        until: Callable[[], bool] = lambda: False,
    ) -> Ended:
        """Wait for the program to end. With neither `stdin` nor `capture`, it has this process's terminal."""
        if self._left.is_set():
            raise CancelledError
        with ExitStack() as files:
            output = files.enter_context(TemporaryFile()) if capture else None  # a grandchild can hold a pipe open
            with _Group(interactive=stdin is None and not capture) as group:
                child = group.start(command, environment, stdin, output)
                has_exited = _exit_of(child)
                while not has_exited.wait(_TICK) and not until():
                    if self._left.is_set():
                        raise CancelledError
                    group.follow_terminal()
                status = child.returncode
            return Ended(status, _tail_of(output) if output else "")


class _Group:
    def __init__(self, interactive: bool) -> None:
        self._guard = subprocess.Popen(_GUARD, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0)
        self._id = self._guard.pid
        self._child: subprocess.Popen[bytes] | None = None
        self._interactive = interactive
        self._has_terminal = False

    def start(
        self, command: Sequence[str], environment: Mapping[str, str], text: str | None, output: IO[bytes] | None
    ) -> subprocess.Popen[bytes]:
        stdin = None if self._interactive else subprocess.PIPE
        try:
            self._child = child = subprocess.Popen(
                command, env=environment, stdin=stdin, stdout=output, stderr=output, process_group=self._id
            )
        except OSError as error:
            advice = "; give the program and its arguments as separate words" if " " in command[0] else ""
            raise UsageError(f"cannot run {command[0]!r}: {error.strerror}{advice}") from None
        if child.stdin:
            threading.Thread(target=_feed, args=(child.stdin, text or ""), daemon=True).start()
        return child

    def follow_terminal(self) -> None:
        """Do as a shell does. The terminal signals a whole group, so the guard gets what the child gets."""
        if self._guard.returncode is not None:
            return
        changed, status = os.waitpid(self._id, os.WNOHANG | os.WUNTRACED)
        if changed and not os.WIFSTOPPED(status):
            self._guard.returncode = os.waitstatus_to_exitcode(status)
            if self._interrupted:
                raise KeyboardInterrupt
        elif changed and self._interactive:
            with suppress(OSError), _terminal() as terminal:  # there may be none
                if os.WSTOPSIG(status) != signal.SIGTSTP and os.tcgetpgrp(terminal) == os.getpgrp():
                    os.tcsetpgrp(terminal, self._id)
                    self._has_terminal = True
                else:  # Ctrl-Z, or a read from the background: this job stops, and goes on here after `fg`
                    os.killpg(0, signal.SIGTSTP)
            self._send(signal.SIGCONT)

    @property
    def _interrupted(self) -> bool:
        return self._guard.returncode in (-signal.SIGINT, 128 + signal.SIGINT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._send(signal.SIGCONT)
            with suppress(subprocess.TimeoutExpired):
                self._guard.communicate(b"\n", _GRACE)
            if not self._interrupted:  # after Ctrl-C the child is winding down already
                self._send(signal.SIGTERM)
            deadline = time.monotonic() + _GRACE
            while self._is_alive() and time.monotonic() < deadline:
                time.sleep(_TICK)
        finally:
            self._send(signal.SIGKILL)
            for process in filter(None, [self._guard, self._child]):
                process.kill()
                process.wait()
            if self._has_terminal:
                with suppress(OSError), _terminal() as terminal:
                    if os.tcgetpgrp(terminal) == self._id:
                        os.tcsetpgrp(terminal, os.getpgrp())
        if self._interrupted:
            raise KeyboardInterrupt

    def _is_alive(self) -> bool:
        return (self._child is not None and self._child.poll() is None) or self._send(0)

    def _send(self, number: int) -> bool:
        """Whether any process of the group was there to get the signal."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._id, number)
            return True
        return False


@contextmanager
def _terminal() -> Iterator[int]:
    """The controlling terminal. SIGTTOU would stop this process for taking it back from the background."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
    with ExitStack() as undo:
        undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        terminal = os.open(os.ctermid(), os.O_RDWR)
        undo.callback(os.close, terminal)
        yield terminal


def _result_of(future: Future[T]) -> T:
    """Waits in ticks: a signal may land on any thread, and its handler runs only once the main thread wakes."""
    while not future.done():
        wait([future], _TICK)
    return future.result()


def _exit_of(child: subprocess.Popen[bytes]) -> threading.Event:
    """Waits in a thread, since `wait` with a timeout polls, several times in each tick."""
    has_exited = threading.Event()

    def await_exit() -> None:
        child.wait()
        has_exited.set()

    threading.Thread(target=await_exit, daemon=True).start()
    return has_exited


def _feed(pipe: IO[bytes], text: str) -> None:
    with suppress(BrokenPipeError), pipe:  # a program need not read its input
        pipe.write(text.encode(errors="backslashreplace"))


def _tail_of(output: IO[bytes]) -> str:
    output.seek(max(0, output.seek(0, os.SEEK_END) - _MOST_OUTPUT_BYTES))
    return output.read().decode(errors="replace")
