"""The request that a patched client is really sending, so that the layers beneath it leave it alone."""

import threading
from contextlib import AbstractContextManager, ExitStack
from contextvars import ContextVar
from typing import NamedTuple
from urllib.parse import unquote

from harness.base.threads import hand_over, set_temporarily
from harness.base.urls import address_of, http_url


class Outgoing(NamedTuple):
    url: str
    is_ours: bool
    """Whether the harness wants it sent, to record it. Otherwise it only lets it pass."""

    def is_for(self, url: str) -> bool:
        """Each library spells a URL in its own way."""
        return address_of(url) == address_of(self.url) and _path(url) == _path(self.url)


_outgoing: ContextVar[Outgoing | None] = ContextVar("outgoing", default=None)


def current_outgoing() -> Outgoing | None:
    return _outgoing.get()


def sending(url: str, *, is_ours: bool) -> AbstractContextManager[None]:
    outer = _outgoing.get()
    return set_temporarily(_outgoing, outer if outer and outer.is_for(url) else Outgoing(url, is_ours))


@hand_over
def _same_request(work: object, lifetime: ExitStack) -> AbstractContextManager[None]:
    """An event loop looks a host up in its pool."""
    return set_temporarily(_outgoing, None if isinstance(work, threading.Thread) else _outgoing.get())


def _path(url: str) -> str:
    parts = http_url(url)
    return unquote(parts.path) if parts else url
