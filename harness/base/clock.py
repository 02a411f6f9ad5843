"""The clock of requests, runs and time limits."""

import math
import time
from functools import partial

from harness.base.locks import fork_safe_lock

# Bound now, and inside a partial, where neither freezegun nor a mock of `time` finds it.
if hasattr(time, "clock_gettime"):
    _read = partial(time.clock_gettime, time.CLOCK_MONOTONIC)
else:
    _read = partial(time.perf_counter)
_lock = fork_safe_lock()
_last = 0.0


def now() -> float:
    """Seconds. Each reading is greater than the one before, so it also orders events that share a tick."""
    global _last
    with _lock:
        _last = max(_read(), math.nextafter(_last, math.inf))
        return _last
