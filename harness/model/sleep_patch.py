"""While an injected fault lasts, an agent's back-off does not really sleep."""

import asyncio
import sys
import threading
import time
from typing import Any

_SHORT = 0.001

# `sleep` belongs to the process, so models that run side by side share one patch, which the last of them undoes.
_lock = threading.Lock()
_failing: dict["Naps", set[str | None]] = {}
_patched: list[tuple[dict[str, Any], Any]] = []


class Naps:
    def note(self, subject: str | None, *, failing: bool) -> None:
        """The subject is a tool's name, or None for the model."""
        with _lock:
            if failing:
                _failing.setdefault(self, set()).add(subject)
                if not _patched:
                    _patch()
            elif self in _failing:
                _failing[self].discard(subject)

    def close(self) -> None:
        with _lock:
            _failing.pop(self, None)
            while _patched and not _failing:
                namespace, real = _patched.pop()
                namespace["sleep"] = real


def _shortened(seconds: float) -> float:
    return min(seconds, _SHORT) if any(list(_failing.values())) and seconds < float("inf") else seconds


def _patch() -> None:
    """In every module, since `from time import sleep` keeps a reference of its own."""
    sleep, async_sleep = time.sleep, asyncio.sleep

    def nap(seconds: float) -> None:
        sleep(_shortened(seconds))

    async def async_nap(delay: float, result: Any = None) -> Any:
        return await async_sleep(_shortened(delay), result)

    for module in list(sys.modules.values()):
        namespace = vars(module) if type(module) is type(sys) else {}
        if (real := namespace.get("sleep")) is sleep or real is async_sleep:
            _patched.append((namespace, real))
            namespace["sleep"] = nap if real is sleep else async_nap
