"""The transport that needs no set-up. It patches this process's HTTP clients, even those built at import.

vcrpy patches `requests`, `urllib` and `aiohttp`. httpx is patched here instead, because vcrpy takes its own patch off
httpx whenever another library's request passes through, which would let a concurrent model request out.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from harness.base.private import require_private
from harness.model.transports.handler import Forward, Respond
from harness.model.transports.httpx_transport import Transport, http_libraries
from harness.wire.http import HttpRequest, HttpResponse

# These lead to an app in this process, which may be the agent under test behind a model API of its own.
_IN_PROCESS = ("ASGITransport", "WSGITransport", "_TestClientTransport")

_lock = threading.Lock()
_patches = ExitStack()
_responders: list[Respond] = []
_own_responder: ContextVar[Respond | None] = ContextVar("responder", default=None)


@contextmanager
def intercepting(respond: Respond) -> Iterator[None]:
    """A thread or task is answered by the responder that it, or its parent task, entered. Any other gets the latest."""
    with _lock:
        if not _responders:
            _patch()
        _responders.append(respond)
    outer = _own_responder.get()
    _own_responder.set(respond)
    try:
        yield
    finally:
        _own_responder.set(outer)
        with _lock:
            _responders.remove(respond)
            if not _responders:
                _patches.close()


@contextmanager
def not_intercepted() -> Iterator[None]:
    """For the harness's own requests."""
    token = _own_responder.set(_let_through)
    try:
        yield
    finally:
        _own_responder.reset(token)


def _let_through(request: HttpRequest) -> None:
    return None


def _dispatch(request: HttpRequest) -> HttpResponse | Forward | None:
    own = _own_responder.get()
    active = list(_responders)  # another thread may leave meanwhile
    if own is _let_through or not active:
        return None
    respond = own if own and own in active else active[-1]
    return respond(request)


def _patch() -> None:
    """Patches all the libraries or, if one of them has changed, none."""
    from harness.model.transports.vcr_bridge import vcr_patches

    with ExitStack() as patches:
        for httpx in http_libraries():
            for client in (httpx.Client, httpx.AsyncClient):
                require_private(client, "_transport_for_url", package=httpx.__name__)
                patches.enter_context(_patched_client(client))
        patches.enter_context(vcr_patches(_dispatch))
        _patches.enter_context(patches.pop_all())


@contextmanager
def _patched_client(client: Any) -> Iterator[None]:
    original = client._transport_for_url

    def transport_for_url(self: Any, url: Any) -> Any:
        real = original(self, url)
        if isinstance(real, Transport) or type(real).__name__ in _IN_PROCESS:
            return real
        return Transport(_dispatch, real)

    client._transport_for_url = transport_for_url
    try:
        yield
    finally:
        client._transport_for_url = original
