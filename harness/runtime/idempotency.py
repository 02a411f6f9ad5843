"""Run each keyed operation once, however often and however concurrently it is asked for."""

import copy
import json
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from harness.base.jsonvalues import Json, equal, parse_arguments
from harness.runtime.backends import Waiter, started_future
from harness.runtime.invocations import Invocation
from harness.runtime.outcomes import ToolOutcome
from harness.runtime.receipts import ToolError
from harness.runtime.tools import Tool


class Ledger:
    """Remembers outcomes by tool and key, in memory."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, str], tuple[Json, Future[ToolOutcome]]] = {}
        self._lock = threading.Lock()

    async def once(
        self, job: Invocation, tool: Tool[..., Any], run: Callable[[], Awaitable[ToolOutcome]], waiter: Waiter
    ) -> ToolOutcome:
        if not job.idempotency_key and not tool.idempotency_key:
            return await run()
        arguments = parse_arguments(job.arguments)[0] or {}
        key = job.idempotency_key or arguments.get(tool.idempotency_key or "")
        if key in (None, ""):
            return await run()
        slot, mine = (tool.name, json.dumps(key, sort_keys=True)), started_future()
        with self._lock:
            first_arguments, first = self._entries.setdefault(slot, (arguments, mine))
        if first is not mine:
            if not equal(arguments, first_arguments):
                return ToolOutcome(error=ToolError("IDEMPOTENCY_CONFLICT", "this key was used with other arguments"))
            earlier = await waiter.result_of(first)
            return ToolOutcome(copy.deepcopy(earlier.data), earlier.error)
        outcome = ToolOutcome(error=ToolError("CANCELED", "the first call with this key was interrupted"))
        try:
            outcome = await run()
            if _may_run_again(tool, outcome):
                with self._lock:
                    del self._entries[slot]
            return outcome
        finally:
            mine.set_result(outcome._replace(data=copy.deepcopy(outcome.data)))


def _may_run_again(tool: Tool[..., Any], outcome: ToolOutcome) -> bool:
    """A refusal frees the key. After a timeout, an outage or a crash the effect may have landed, so those do not."""
    unsure = ("TIMEOUT", "UNAVAILABLE", "TOOL_CRASHED", "UNSERIALIZABLE_RESULT")
    return outcome.error is not None and (tool.repeatable or outcome.error.code not in unsure)
