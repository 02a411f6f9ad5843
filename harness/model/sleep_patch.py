"""While an injected fault lasts, an agent's back-off does not really sleep."""

import asyncio
import sys
import threading
import time
from typing import Any

_SHORT = 0.001

# `sleep` belongs to the process, so models that run side by side share one patch, which the last of them undoes.
_lock = threading.Lock()
_failing: dict["SleepPatch", set[str | None]] = {}
_patched: list[tuple[dict[str, Any], Any]] = []


class SleepPatch:
    def note(self, tool: str | None, *, failing: bool) -> None:
        """Say whether a tool, or with None the model, is failing just now."""
        with _lock:
            if failing:
                _failing.setdefault(self, set()).add(tool)
                if not _patched:
                    _patch()
            elif self in _failing:
                _failing[self].discard(tool)

    def close(self) -> None:
        with _lock:
            _failing.pop(self, None)
            while _patched and not _failing:
                namespace, real = _patched.pop()
                namespace["sleep"] = real


def _shortened(seconds: float) -> float:
    something_fails = any(list(_failing.values()))
    return min(seconds, _SHORT) if something_fails and seconds < float("inf") else seconds


def _patch() -> None:
    """In every module, since `from time import sleep` keeps a reference of its own."""
    sleep, async_sleep = time.sleep, asyncio.sleep

    def short_sleep(seconds: float) -> None:
        sleep(_shortened(seconds))

    async def short_async_sleep(delay: float, result: Any = None) -> Any:
        return await async_sleep(_shortened(delay), result)

    for module in list(sys.modules.values()):
        namespace = vars(module) if type(module) is type(sys) else {}
        real = namespace.get("sleep")
        if real is sleep or real is async_sleep:
            _patched.append((namespace, real))
            namespace["sleep"] = short_sleep if real is sleep else short_async_sleep
