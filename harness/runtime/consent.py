"""Calls that wait for the user to agree."""

import threading

from harness.base.errors import UsageError
from harness.base.text import unknown
from harness.runtime.invocations import Invocation
from harness.runtime.receipts import ToolError


class PendingCalls:
    def __init__(self) -> None:
        self._by_id: dict[str, Invocation] = {}
        self._lock = threading.Lock()

    def hold(self, invocation: Invocation) -> None:
        """Raises ToolError for an id that is taken: consent to one call must never release another."""
        with self._lock:
            if invocation.call_id in self._by_id:
                raise ToolError("ALREADY_PENDING", "an earlier call with this id still waits for the user's consent")
            self._by_id[invocation.call_id] = invocation

    def release(self, call_id: str) -> Invocation:
        """Each held call is released once, so that confirming twice cannot run it twice."""
        with self._lock:
            if not self._by_id:
                raise UsageError("no call is pending")
            if call_id not in self._by_id:
                raise UsageError(unknown("pending call", call_id, self._by_id))
            return self._by_id.pop(call_id)

    def invocations(self) -> list[Invocation]:
        with self._lock:
            return list(self._by_id.values())
