"""What every transport calls with a request, and what it can get back."""

from collections.abc import Callable
from typing import NamedTuple

from harness.wire.http import HttpRequest, HttpResponse


class Forward(NamedTuple):
    """Asks the transport to send the request on to the provider, and to call `done` with the outcome."""

    done: Callable[[HttpResponse | BaseException], None]


Respond = Callable[[HttpRequest], HttpResponse | Forward | None]
"""Answers a request, has it forwarded, or returns None for one that is not meant for a provider."""
