"""Sit out a slow or hanging model as a real connection would: until the client's own timeout."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from harness.base.waiting import await_until, wait_until
from harness.model.transports.handler import Answer, Delayed

_TIMED_OUT = "timed out"


def waited(
    answer: Answer | Delayed,
    timeout: float | None = None,
    error: Callable[[str], Exception] = TimeoutError,
    has_left: Callable[[], bool] = lambda: False,
) -> Answer:
    """`error` is what the client's library raises for a timeout. `has_left` tells of a client in another process."""
    if not isinstance(answer, Delayed):
        return answer
    seconds = min(answer.seconds, timeout or math.inf)
    with _or_given_up(answer):
        has_ended = wait_until(lambda: answer.is_cut_short() or has_left(), seconds)
        if has_left() or (seconds < answer.seconds and not has_ended):
            raise error(_TIMED_OUT)
    return answer.then()


async def awaited(answer: Answer | Delayed, timeout: float | None, error: Callable[[str], Exception]) -> Answer:
    if not isinstance(answer, Delayed):
        return answer
    seconds = min(answer.seconds, timeout or math.inf)
    with _or_given_up(answer):
        has_ended = await await_until(answer.is_cut_short, seconds)
        if seconds < answer.seconds and not has_ended:
            raise error(_TIMED_OUT)
    return answer.then()


@contextmanager
def _or_given_up(delayed: Delayed) -> Iterator[None]:
    try:
        yield
    except BaseException:
        delayed.gave_up()
        raise
