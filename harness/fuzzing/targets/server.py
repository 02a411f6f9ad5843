"""What MCP servers and HTTP APIs share: they answer with a Receipt, as an Executor does."""

import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from harness.base.jsonvalues import Json
from harness.base.text import clip, unknown
from harness.checks.status import status_of
from harness.fuzzing.answers import answer_from_server, code_for
from harness.fuzzing.inputs.examples import Example
from harness.fuzzing.targets.target import Target, checked_timeout
from harness.runtime import Receipt, ToolError
from harness.runtime.outcomes import ToolOutcome
from harness.runtime.receipts import now
from harness.settings.contracts import FAILURES
from harness.trace.messages import Result, ToolSpec


class ToolServer(ABC):
    def __init__(self, source: str, timeout: float) -> None:
        self.source = source
        """The Python expression that opens it."""
        self.timeout = checked_timeout(timeout)
        self.tools: dict[str, ToolSpec] = {}
        self.effects: dict[str, str] = {}
        self.unsupported: dict[str, str] = {}
        self._numbers = itertools.count(1)

    def execute(
        self,
        name: str,
        arguments: str | Mapping[str, Any] = "",
        call_id: str | None = None,
        *,
        timeout: float | None = None,
    ) -> Receipt:
        """Call one tool, whether or not it has side effects. The arguments go as they are: the server validates."""
        started = now()
        try:
            if name not in self.tools:
                raise ToolError("UNKNOWN_TOOL", unknown("tool", name, self.tools))
            text = arguments if isinstance(arguments, str) else json.dumps(dict(arguments))
            outcome = ToolOutcome(self._call(name, text, timeout or self.timeout))
        except ToolError as error:
            outcome = ToolOutcome(error=error)
        call_id = f"call_{next(self._numbers)}" if call_id is None else call_id
        return Receipt(name, call_id, outcome.status, outcome.data, outcome.error, started, now())

    @abstractmethod
    def carries(self, name: str, example: Example) -> bool: ...

    @abstractmethod
    def _call(self, name: str, text: str, timeout: float) -> Json:
        """The result's data. Raises ToolError."""


def server_target(server: ToolServer, timeout: float) -> Target:
    return Target(
        server.tools,
        lambda name, text: answer_from_server(server.execute(name, text, timeout=timeout)),
        server.effects,
        server.unsupported,
        server.carries,
    )


def data_in(result: Result) -> Json:
    """Raises ToolError if the result is flagged as an error, or says that it is one."""
    if status_of(result) in FAILURES:
        raise ToolError(code_for(result.text) or "TOOL_ERROR", clip(result.text, 2000))
    return result.value


def timed_out(seconds: float) -> ToolError:
    return ToolError("TIMEOUT", f"no answer within {seconds:g} s")
