"""The transport that needs no set-up: it patches this process's HTTP clients, so even one built at import is served.

vcrpy patches `requests`, `urllib` and `aiohttp`. httpx is patched here instead, because vcrpy takes its own patch off
httpx whenever another library's request passes through, which would let a concurrent model request out.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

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
    """A thread or task talks to the responder that it, or its parent task, entered; any other to the latest."""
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
    own, responders = _own_responder.get(), _responders[:]
    if own is _let_through or not responders:
        return None
    return (own if own and own in responders else responders[-1])(request)


def _patch() -> None:
    from harness.model.transports.vcr_bridge import vcr_patches

    for httpx in http_libraries():
        for client in (httpx.Client, httpx.AsyncClient):
            _patch_client(client)
    _patches.enter_context(vcr_patches(_dispatch))


def _patch_client(client: Any) -> None:
    choose = client._transport_for_url

    def transport_for_url(self: Any, url: Any) -> Any:
        real = choose(self, url)
        return real if isinstance(real, Transport) or type(real).__name__ in _IN_PROCESS else Transport(_dispatch, real)

    client._transport_for_url = transport_for_url
    _patches.callback(setattr, client, "_transport_for_url", choose)
