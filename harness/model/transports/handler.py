"""What every transport calls with a request, and what it can get back."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from harness.wire import HttpRequest, HttpResponse, write_error

REFUSAL_HEADER = "x-harness-refusal"


class Forward(NamedTuple):
    """Asks the transport to send the request on to its server, and to call `done` with the outcome."""

    done: Callable[[HttpResponse | BaseException], None]
    body: bytes | None = None
    """To send in place of the request's own."""


Answer = HttpResponse | Forward | None
"""None for a request that is no business of the harness."""


class Delayed(NamedTuple):
    """Asks the transport to wait, which it does for no longer than its client would."""

    seconds: float
    is_cut_short: Callable[[], bool]
    then: Callable[[], Answer]
    gave_up: Callable[[], None]
    """Called in place of `then`, if the client timed out or was cancelled."""


Respond = Callable[[HttpRequest], Answer | Delayed]


def refusal_for(format: str, reason: str) -> HttpResponse:
    """An HTTP 400, which no SDK retries. Its header tells it from a 400 that was recorded."""
    response = write_error(format, 400, f"harness: {reason}")
    return replace(response, headers={**response.headers, REFUSAL_HEADER: "1"})
