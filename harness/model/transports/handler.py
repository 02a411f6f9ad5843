from collections.abc import Callable
from typing import NamedTuple

from harness.wire.http import HttpRequest, HttpResponse


class Forward(NamedTuple):
    """The transport is to send the request on to the provider, and tell what came of it."""

    done: Callable[[HttpResponse | Exception], None]


Respond = Callable[[HttpRequest], HttpResponse | Forward | None]
"""Answers a request, has it forwarded, or returns None for one that is not the provider's business."""
