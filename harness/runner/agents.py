"""The two kinds of agent: a function in this process, sync or async, and a command."""

import inspect
import signal
import traceback
from asyncio import CancelledError
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from harness.base.text import clip
from harness.checks.findings import Aborted
from harness.checks.rules.endings import PROGRAM_FAILED
from harness.model.model import Model
from harness.model.transports.intercept import refusing_late_requests
from harness.runner.caller import Caller
from harness.runner.ending import Ending
from harness.runner.interrupts import Overdue
from harness.runner.limits import Watchdog
from harness.runner.processes import Children

__tracebackhide__ = True

_LAST_FRAMES = 3
_LAST_LINES = 15


class Agent(Protocol):
    def take_turn(self, message: str | None, model: Model, watchdog: Watchdog) -> Ending:
        """Give the agent one message of the user's, and wait until it is done or overdue."""


@dataclass
class FunctionAgent:
    function: Callable[..., Any]
    caller: Caller
    _context: Context | None = field(default=None, init=False)
    """Of its tasks, so that a context variable lasts from turn to turn in an async agent as in a sync one."""

    def take_turn(self, message: str | None, model: Model, watchdog: Watchdog) -> Ending:
        is_overdue = watchdog.is_overdue if watchdog.has_limits else None
        with model.intercept():
            self._context = self._context or copy_context()
            try:
                value = self.caller.call(partial(_whole_answer, self.function, message), is_overdue, self._context)
            except Overdue as overdue:
                return watchdog.ending("the agent", _last_frames(overdue.__cause__).rstrip())
            except (Exception, SystemExit, CancelledError) as error:
                output = _last_frames(error) + clip("".join(traceback.format_exception_only(error)), 1000)
                return Ending(f"raised {type(error).__name__}", error=error, output=output.rstrip())
        return Ending("returned", value=value)


@dataclass
class CommandAgent:
    """A program that starts for each turn, and reads the user's message on its standard input."""

    command: Sequence[str]
    children: Children
    capture: bool = False

    def take_turn(self, message: str | None, model: Model, watchdog: Watchdog) -> Ending:
        stdin = None if message is None else f"{message}\n"
        status, printed = self.children.run(
            self.command, model.env, stdin=stdin, capture=self.capture, until=watchdog.is_overdue
        )
        output = "\n".join(line[:300] for line in printed.strip().splitlines()[-_LAST_LINES:])
        if status is None:
            return watchdog.ending(self.command[0], output)
        how = f"exited with status {status}"
        if status < 0:
            how = f"was killed by signal {-status} ({signal.strsignal(-status)})"
        error = Aborted([PROGRAM_FAILED.finding(None, f"{self.command[0]} {how}")]) if status else None
        return Ending(how, error=error, status=status, output=output)


@contextmanager
def caller_for_agents(*, always_in_a_worker: bool = False) -> Iterator[Caller]:
    """Closing it cancels the tasks that agents left behind, and their clean-up must not reach a real model."""
    caller = Caller(always_in_a_worker=always_in_a_worker)
    try:
        yield caller
    finally:
        with refusing_late_requests:
            caller.close()


def _whole_answer(function: Callable[..., Any], message: str | None) -> Any:
    """An agent that streams is a generator, which does nothing until it is read."""
    value = function(message)
    if inspect.isasyncgen(value):
        return _joined_later(value)
    return _joined(list(value)) if inspect.isgenerator(value) else value


async def _joined_later(pieces: AsyncIterator[Any]) -> str | None:
    return _joined([piece async for piece in pieces])


def _joined(pieces: Sequence[Any]) -> str | None:
    """None for events other than text, so that the model's answer stands."""
    return "".join(pieces) if pieces and all(isinstance(piece, str) for piece in pieces) else None


def _last_frames(error: BaseException | None) -> str:
    """Where the agent's own code stood when this was raised."""
    frames = traceback.extract_tb(error.__traceback__) if error else []
    own = [frame for frame in frames if _is_the_agents(Path(frame.filename))][-_LAST_FRAMES:]
    without_carets = [(frame.filename, frame.lineno or 0, frame.name, frame.line) for frame in own]
    return "".join(clip(text, 1000) for text in traceback.format_list(without_carets))


def _is_the_agents(file: Path) -> bool:
    """Its own code or a framework's, but not the harness or the standard library."""
    is_standard = file.is_relative_to(Path(traceback.__file__).parent) and "site-packages" not in file.parts
    return not (is_standard or file.is_relative_to(Path(__file__).parents[1]))
