"""Wait in real time, whatever has become of `sleep`. The waits are short, so that an interrupt gets through."""

import asyncio
import threading
from collections.abc import Callable

from harness.base.clock import now

_TICK = 0.01


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    """Whether the condition came true in time."""
    end = now() + seconds
    while not condition():
        if (left := end - now()) <= 0:
            return False
        threading.Event().wait(min(left, _TICK))
    return True


async def await_until(condition: Callable[[], bool], seconds: float) -> bool:
    end = now() + seconds
    never = asyncio.get_running_loop().create_future()
    while not condition():
        if (left := end - now()) <= 0:
            return False
        await asyncio.wait([never], timeout=min(left, _TICK))
    return True
