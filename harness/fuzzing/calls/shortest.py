"""Leave out as many calls of a sequence as can be."""

from collections.abc import Callable
from itertools import combinations
from typing import TypeVar

T = TypeVar("T")

MAX_TRIES = 150
_FEW = 6
"""Of so few calls, every subset is tried, since two may only go together, as a lock and its unlock do."""


def shortest(calls: list[T], is_enough: Callable[[list[T]], bool], max_tries: int = MAX_TRIES) -> list[T]:
    """`is_enough` is true of `calls`, and of what is returned."""
    tries_left = max_tries

    def will_do(fewer: list[T]) -> bool:
        nonlocal tries_left
        tries_left -= 1
        return tries_left >= 0 and is_enough(fewer)

    size = len(calls) // 2
    while size and len(calls) > _FEW // 2:
        for start in reversed(range(0, len(calls), size)):
            if will_do(fewer := calls[:start] + calls[start + size :]):
                calls = fewer
        size = min(size, len(calls)) // 2
    if len(calls) > _FEW:
        return calls
    for length in range(len(calls)):
        for subset in combinations(calls, length):
            if will_do(list(subset)):
                return list(subset)
    return calls
