"""What MCP servers and HTTP APIs share: they answer with a Receipt, as an Executor does."""

import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from harness.base.jsonvalues import Json
from harness.base.text import unknown
from harness.checks.rules.fuzzing.evidence import Example, ToolAnswer
from harness.fuzzing.targets.answers import answer_from_server
from harness.fuzzing.targets.target import Target, checked_timeout
from harness.runtime import Receipt, ToolError
from harness.runtime.outcomes import ToolOutcome
from harness.runtime.receipts import now
from harness.trace.messages import ToolSpec

CODES_BY_HTTP_STATUS = {401: "PERMISSION_DENIED", 403: "PERMISSION_DENIED", 429: "UNAVAILABLE", 503: "UNAVAILABLE"}


class ToolServer(ABC):
    """The tools of an MCP server or an HTTP API, as `mcp_server` and `openapi_server` give them.

    Pass it to `harness.fuzz`, or call one tool with `execute`.

    Attributes:
        tools: the tools by name. Each has a `name`, a `description`, and its JSON Schema as `parameters`.
        timeout: seconds for one call.
    """

    _opened_with: tuple[str, dict[str, Any]]
    """The function of `harness` that opened it, and its positional arguments by name, for regression tests."""
    _flags_errors = False
    """Whether the protocol itself says if a result is an error."""
    _restart: Callable[[], None] | None = None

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

        A rejection, a crash or a timeout comes back in the receipt's `error`, and is not raised.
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
        def send(name: str, text: str) -> ToolAnswer:
            return answer_from_server(self.execute(name, text, timeout=timeout), flags_errors=self._flags_errors)

        return Target(
            tools=self.tools,
            send=send,
            side_effects=self._side_effects,
            unsupported=self._unsupported,
            can_send=self._can_send,
            restart=self._restart,
        )

    @abstractmethod
    def _can_send(self, name: str, example: Example) -> bool: ...

    @abstractmethod
    def _call(self, name: str, text: str, timeout: float) -> Json:
        """The result's data. Raises ToolError."""


def timed_out(seconds: float) -> ToolError:
    return ToolError("TIMEOUT", f"no answer within {seconds:g} s")
