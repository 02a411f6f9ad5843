"""Run each keyed operation once, however often and however concurrently it is asked for."""

import copy
import json
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

from harness.base.jsonvalues import Json, equal, parse_arguments
from harness.runtime.backends import Backend, running_future
from harness.runtime.invocations import Invocation
from harness.runtime.outcomes import ToolOutcome
from harness.runtime.receipts import ToolError
from harness.runtime.tools import Tool

_MAY_HAVE_TAKEN_EFFECT = ("TIMEOUT", "UNAVAILABLE", "TOOL_CRASHED", "UNSERIALIZABLE_RESULT")


class _FirstCall(NamedTuple):
    arguments: Json
    outcome: Future[ToolOutcome]


class IdempotencyStore:
    """Remembers outcomes by tool and key, in memory."""

    def __init__(self) -> None:
        self._first_calls: dict[tuple[str, str], _FirstCall] = {}
        self._lock = threading.Lock()

    def forget(self) -> None:
        with self._lock:
            self._first_calls.clear()

    async def run_once(
        self, invocation: Invocation, tool: Tool[..., Any], run: Callable[[], Awaitable[ToolOutcome]], backend: Backend
    ) -> ToolOutcome:
        """A call with a key that was seen before gets the first call's outcome, and waits for it if need be."""
        if not invocation.idempotency_key and not tool.idempotency_key:
            return await run()
        arguments = parse_arguments(invocation.arguments)[0] or {}
        key = invocation.idempotency_key or arguments.get(tool.idempotency_key or "")
        if key in (None, ""):
            return await run()
        operation = (tool.name, json.dumps(key, sort_keys=True))
        this_call = _FirstCall(arguments, running_future())
        with self._lock:
            first_call = self._first_calls.setdefault(operation, this_call)
        if first_call is not this_call:
            if not equal(arguments, first_call.arguments):
                return ToolOutcome(error=ToolError("IDEMPOTENCY_CONFLICT", "this key was used with other arguments"))
            earlier = await backend.result_of(first_call.outcome)
            return ToolOutcome(copy.deepcopy(earlier.data), earlier.error)
        # What the duplicates get if `run` raises.
        outcome = ToolOutcome(error=ToolError("CANCELED", "the first call with this key was interrupted"))
        try:
            outcome = await run()
            if _may_run_again(tool, outcome):
                with self._lock:
                    del self._first_calls[operation]
            return outcome
        finally:
            this_call.outcome.set_result(outcome._replace(data=copy.deepcopy(outcome.data)))


def _may_run_again(tool: Tool[..., Any], outcome: ToolOutcome) -> bool:
    """A refusal frees the key. After a timeout, an outage or a crash the effect may have happened, so those do not."""
    if outcome.error is None:
        return False
    return tool._is_repeatable or outcome.error.code not in _MAY_HAVE_TAKEN_EFFECT
