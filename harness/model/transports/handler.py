"""What every transport calls with a request, and what it can get back."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from harness.wire import HttpRequest, HttpResponse, write_error

REFUSAL_HEADER = "x-harness-refusal"


class Forward(NamedTuple):
    """Asks the transport to send the request on to the provider, and to call `done` with the outcome."""

    done: Callable[[HttpResponse | BaseException], None]


Respond = Callable[[HttpRequest], HttpResponse | Forward | None]
"""Answers a request, has it forwarded, or returns None for one that is not meant for a provider."""


def refusal_for(format: str, reason: str) -> HttpResponse:
    """An HTTP 400, which no SDK retries. Its header tells it from a 400 that was recorded."""
    response = write_error(format, 400, f"harness: {reason}")
    return replace(response, headers={**response.headers, REFUSAL_HEADER: "1"})
