"""The three ways in which an agent reaches one responder: patched clients, an httpx transport, a loopback URL."""

from contextlib import AbstractContextManager
from functools import partial

from harness.model.transports.handler import Forward, Respond
from harness.model.transports.httpx_transport import Transport
from harness.model.transports.intercept import intercepting
from harness.model.transports.loopback import Loopback
from harness.settings import Settings
from harness.wire import HttpRequest, HttpResponse, to_upstream


class Connections:
    def __init__(self, respond: Respond, *, recording: bool) -> None:
        self._respond, self._recording = respond, recording
        self._loopback: Loopback | None = None

    def intercept(self) -> AbstractContextManager[None]:
        return intercepting(self._respond_in_process)

    def transport(self) -> Transport:
        return Transport(self._respond)

    def loopback(self, settings: Settings) -> Loopback:
        """The server, which starts on first use."""
        if self._loopback is None:
            redirect = None
            if self._recording:
                redirect = partial(to_upstream, upstream=settings.upstream, environment=settings.environment())
            self._loopback = Loopback(self._respond, redirect)
        return self._loopback

    def drain(self) -> None:
        if self._loopback:
            self._loopback.drain()

    def close(self) -> None:
        if self._loopback and not self._loopback.closed:
            self._loopback.close()

    def _respond_in_process(self, request: HttpRequest) -> HttpResponse | Forward | None:
        """A request to our own loopback server is answered there, so that it is seen once."""
        if self._loopback and request.url.startswith(self._loopback.root):
            return None
        return self._respond(request)
