"""The clock of requests, runs and time limits."""

import time


def now() -> float:
    """Seconds that only ever grow. freezegun stops `perf_counter` and `monotonic`, but leaves this clock alone."""
    if hasattr(time, "clock_gettime"):
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    return time.perf_counter()
