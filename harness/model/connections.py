"""The three ways in which an agent reaches one responder: patched clients, an httpx transport, a loopback URL."""

from contextlib import AbstractContextManager
from functools import partial

from harness.base.urls import address_of
from harness.checks.trace import Trace
from harness.model.cassettes.recorder import Recorder
from harness.model.network import NetworkPolicy
from harness.model.responder import Responder
from harness.model.transports.httpx_transport import Transport
from harness.model.transports.intercept import intercepting
from harness.model.transports.loopback import Loopback
from harness.wire import to_upstream


class Connections:
    def __init__(self, responder: Responder, recorder: Recorder, trace: Trace) -> None:
        self._responder, self._recorder, self._trace = responder, recorder, trace
        self._loopback: Loopback | None = None
        self.policy = NetworkPolicy(responder, recorder, trace)

    def intercept(self) -> AbstractContextManager[None]:
        return intercepting(self.policy)

    def transport(self) -> Transport:
        return Transport(self.policy.answer)

    def loopback(self) -> Loopback:
        """The server, which starts on first use."""
        if self._loopback is None:
            settings, redirect = self._trace.settings, None
            if self._recorder.may_record:
                redirect = partial(to_upstream, upstream=settings.upstream, environment=settings.environment())
            self._loopback = Loopback(self._responder.respond, redirect, self._responder.link_requests)
            self.policy.loopback = address_of(self._loopback.url)
        return self._loopback

    def drain(self) -> None:
        if self._loopback:
            self._loopback.drain()

    def close(self) -> None:
        self.policy.is_over = True
        if self._loopback and not self._loopback.closed:
            self._loopback.close()
