"""Calls that wait for the user to agree."""

import threading

from harness.base.errors import UsageError
from harness.base.text import unknown
from harness.runtime.invocations import Invocation
from harness.runtime.receipts import ToolError


class HeldCalls:
    def __init__(self) -> None:
        self._jobs: dict[str, Invocation] = {}
        self._lock = threading.Lock()

    def hold(self, job: Invocation) -> None:
        """Raises ToolError for an id that is taken: consent to one call must never release another."""
        with self._lock:
            if self._jobs.setdefault(job.call_id, job) is not job:
                raise ToolError("ALREADY_PENDING", "an earlier call with this id still waits for the user's consent")

    def release(self, call_id: str) -> Invocation:
        """Each held call is released once, so that confirming twice cannot run it twice."""
        with self._lock:
            if call_id not in self._jobs:
                raise UsageError(unknown("pending call", call_id, self._jobs) if self._jobs else "no call is pending")
            return self._jobs.pop(call_id)

    def jobs(self) -> list[Invocation]:
        with self._lock:
            return list(self._jobs.values())
