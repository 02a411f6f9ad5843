"""The door that needs no set-up: it patches this process's HTTP clients, so even one built at import is served.

vcrpy patches `requests`, `urllib` and `aiohttp`. httpx is patched here instead, because vcrpy takes its own patch off
httpx whenever another library's request passes through, which would let a concurrent model request out.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from harness.model.transports.handler import Forward, Player
from harness.model.transports.httpx_transport import Transport, http_libraries
from harness.wire.http import HttpRequest, HttpResponse

# These lead to an app in this process, which may be the agent under test behind a model API of its own.
_IN_PROCESS = ("ASGITransport", "WSGITransport", "_TestClientTransport")

_lock = threading.Lock()
_patches = ExitStack()
_players: list[Player] = []
_own_player: ContextVar[Player | None] = ContextVar("player", default=None)


@contextmanager
def intercepting(player: Player) -> Iterator[None]:
    """A thread or task talks to the player that it, or its parent task, entered; any other to the latest."""
    with _lock:
        if not _players:
            _patch()
        _players.append(player)
    outer = _own_player.get()
    _own_player.set(player)
    try:
        yield
    finally:
        _own_player.set(outer)
        with _lock:
            _players.remove(player)
            if not _players:
                _patches.close()


@contextmanager
def not_intercepted() -> Iterator[None]:
    """For the harness's own requests."""
    token = _own_player.set(_let_through)
    try:
        yield
    finally:
        _own_player.reset(token)


def _let_through(request: HttpRequest) -> None:
    return None


def _dispatch(request: HttpRequest) -> HttpResponse | Forward | None:
    own, players = _own_player.get(), _players[:]
    if own is _let_through or not players:
        return None
    return (own if own and own in players else players[-1])(request)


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
