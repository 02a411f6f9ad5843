"""What can be fuzzed: Python callables, MCP servers and HTTP APIs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from harness.base.errors import UsageError
from harness.checks.observing import noting_in
from harness.fuzzing.targets.python import python_target
from harness.fuzzing.targets.server import ToolServer
from harness.fuzzing.targets.target import DEFAULT_TIMEOUT, Target, checked_timeout
from harness.runner.caller import Caller
from harness.settings import Settings


@contextmanager
def open_target(subject: Any, tools: Any, timeout: float | None, settings: Settings) -> Iterator[Target]:
    with closing(Caller(always_in_a_worker=True)) as caller, noting_in(None):  # fuzzing is no coverage
        if isinstance(subject, ToolServer):
            if tools is not None:
                raise UsageError("a server lists its own tools; give tool definitions only with a dispatcher")
            target = subject._as_target(subject.timeout if timeout is None else checked_timeout(timeout))
            yield replace(target, call_function=caller.call)
        else:
            seconds = DEFAULT_TIMEOUT if timeout is None else checked_timeout(timeout)
            yield python_target(subject, tools, caller, seconds, settings)
