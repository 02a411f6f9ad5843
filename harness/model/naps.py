"""While an injected fault lasts, an agent's back-off does not really sleep."""

import asyncio
import sys
import threading
import time
from typing import Any

_SHORT = 0.001


class Naps:
    def __init__(self) -> None:
        self._failing: set[str | None] = set()
        self._patched: list[tuple[dict[str, Any], Any]] = []
        self._lock = threading.Lock()

    def note(self, subject: str | None, *, failing: bool) -> None:
        """The subject is a tool's name, or None for the model."""
        with self._lock:
            (self._failing.add if failing else self._failing.discard)(subject)
            if failing and not self._patched:
                self._patch()

    def close(self) -> None:
        with self._lock:
            self._failing.clear()
            while self._patched:
                namespace, real = self._patched.pop()
                namespace["sleep"] = real

    def _patch(self) -> None:
        """In every module, since `from time import sleep` keeps a reference of its own."""
        sleep, async_sleep = time.sleep, asyncio.sleep

        def nap(seconds: float) -> None:
            sleep(min(seconds, _SHORT) if self._failing else seconds)

        async def async_nap(delay: float, result: Any = None) -> Any:
            return await async_sleep(min(delay, _SHORT) if self._failing and delay < float("inf") else delay, result)

        for module in list(sys.modules.values()):
            namespace = vars(module) if type(module) is type(sys) else {}
            if (real := namespace.get("sleep")) is sleep or real is async_sleep:
                self._patched.append((namespace, real))
                namespace["sleep"] = nap if real is sleep else async_nap
