"""What MCP servers and HTTP APIs share: they answer with a Receipt, as an Executor does."""

import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from harness.base.jsonvalues import Json
from harness.base.text import clip, unknown
from harness.checks.rules.fuzzing.evidence import Example
from harness.checks.status import status_of
from harness.fuzzing.answers import answer_from_server, code_for
from harness.fuzzing.targets.target import Target, checked_timeout
from harness.runtime import Receipt, ToolError
from harness.runtime.outcomes import ToolOutcome
from harness.runtime.receipts import now
from harness.settings.contracts import FAILURES
from harness.trace.messages import Result, ToolSpec


class ToolServer(ABC):
    """The tools of an MCP server or an HTTP API, as `mcp_server` and `openapi_server` give them.

    Pass it to `harness.fuzz`, or call one tool with `execute`.

    Attributes:
        tools: by name. Each has a `name`, a `description`, and its JSON Schema as `parameters`.
        timeout: seconds for one call.
    """

    _opened_with: tuple[str, dict[str, Any]]
    """The function of `harness` that opened it, and its positional arguments by name, for regression tests."""

    def __init__(self, timeout: float) -> None:
        self.timeout = checked_timeout(timeout)
        self.tools: dict[str, ToolSpec] = {}
        self._side_effects: dict[str, str] = {}
        self._unsupported: dict[str, str] = {}
        self._call_numbers = itertools.count(1)

    def execute(
        self,
        name: str,
        arguments: str | Mapping[str, Any] = "",
        call_id: str | None = None,
        *,
        timeout: float | None = None,
    ) -> Receipt:
        """Call one tool, whether or not it has side effects. The arguments are sent unchecked, as they are.

        A refusal, a crash or a timeout comes back in the receipt's `error`, and is not raised.
        """
        started = now()
        try:
            if name not in self.tools:
                raise ToolError("UNKNOWN_TOOL", unknown("tool", name, self.tools))
            text = arguments if isinstance(arguments, str) else json.dumps(dict(arguments))
            outcome = ToolOutcome(self._call(name, text, timeout or self.timeout))
        except ToolError as error:
            outcome = ToolOutcome(error=error)
        if call_id is None:
            call_id = f"call_{next(self._call_numbers)}"
        return Receipt(
            tool_name=name,
            call_id=call_id,
            status=outcome.status,
            data=outcome.data,
            error=outcome.error,
            started_at=started,
            finished_at=now(),
        )

    def _as_target(self, timeout: float) -> Target:
        return Target(
            tools=self.tools,
            send=lambda name, text: answer_from_server(self.execute(name, text, timeout=timeout)),
            side_effects=self._side_effects,
            unsupported=self._unsupported,
            can_send=self._can_send,
        )

    @abstractmethod
    def _can_send(self, name: str, example: Example) -> bool: ...

    @abstractmethod
    def _call(self, name: str, text: str, timeout: float) -> Json:
        """The result's data. Raises ToolError."""


def data_in(result: Result) -> Json:
    """Raises ToolError if the result is flagged as an error, or says that it is one."""
    if status_of(result) in FAILURES:
        raise ToolError(code_for(result.text) or "TOOL_ERROR", clip(result.text, 2000))
    return result.value


def timed_out(seconds: float) -> ToolError:
    return ToolError("TIMEOUT", f"no answer within {seconds:g} s")
