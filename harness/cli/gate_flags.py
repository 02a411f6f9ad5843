"""The gates that `score` and `compare` share, which hold a run against an earlier one."""

from collections.abc import Callable


def add_relative_gates(add: Callable[..., object]) -> None:
    add(
        "--max-broken",
        metavar="N",
        type=int,
        help="fail if more than N cases always passed in the baseline and never pass now",
    )
    add(
        "--max-cost-ratio",
        metavar="TIMES",
        type=float,
        help="fail if the mean cost exceeds this multiple of the baseline's",
    )
    add(
        "--max-latency-ratio",
        metavar="TIMES",
        type=float,
        help="fail if the mean latency exceeds this multiple of the baseline's",
    )
