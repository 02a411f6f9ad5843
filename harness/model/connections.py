"""The three ways in which an agent reaches one responder: patched clients, an httpx transport, a loopback URL."""

import threading
import warnings
from contextlib import AbstractContextManager
from functools import partial
from urllib.parse import urlsplit

from harness.base.secrets import url_without_keys
from harness.base.serving import is_own_server
from harness.base.urls import address_of, is_among
from harness.checks.rules.network import BLOCKED_CONNECTION, only_noted
from harness.checks.trace import Trace
from harness.model.cassettes.recorder import Recorder
from harness.model.network import finding_for
from harness.model.responder import Responder
from harness.model.transports.handler import Answer, Delayed, refusal_for
from harness.model.transports.httpx_transport import Transport
from harness.model.transports.intercept import intercepting
from harness.model.transports.loopback import Loopback
from harness.model.transports.owners import ConnectionAttempt, is_entered
from harness.model.watching.mcp_client.streams import is_mcp_traffic
from harness.wire import HttpRequest, HttpResponse, route_of, to_upstream


class Connections:
    def __init__(self, responder: Responder, recorder: Recorder, trace: Trace) -> None:
        self._responder, self._recorder, self._trace = responder, recorder, trace
        self._loopback: Loopback | None = None
        self.name = "its Model"
        """Of the test, for the message about work that outlives it."""
        self.is_over = False

    def intercept(self) -> AbstractContextManager[None]:
        return intercepting(self)

    def transport(self) -> Transport:
        return Transport(self._respond_in_process)

    def loopback(self) -> Loopback:
        """The server, which starts on first use."""
        if self._loopback is None:
            settings, redirect = self._trace.settings, None
            if self._recorder.recording:
                redirect = partial(to_upstream, upstream=settings.upstream, environment=settings.environment())
            self._loopback = Loopback(self._responder.respond, redirect)
        return self._loopback

    def drain(self) -> None:
        if self._loopback:
            self._loopback.drain()

    def close(self) -> None:
        self.is_over = True
        if self._loopback and not self._loopback.closed:
            self._loopback.close()

    def respond(self, request: HttpRequest) -> Answer | Delayed:
        """For a patched client. A request to our own loopback server is answered there, so that it is seen once."""
        if self._loopback and request.url.startswith(self._loopback.root):
            return None
        return self._refuse_late(request) if self._is_late else self._respond_in_process(request)

    def objection_to(self, attempt: ConnectionAttempt) -> str | None:
        settings, responder = self._trace.settings, self._responder
        found = finding_for(attempt, settings)
        if found is None or settings.rules.get(BLOCKED_CONNECTION.name) == "off":
            return None
        if self._is_late:
            return self._name_late_work(f"a connection to {attempt.address}")
        if self._recorder.recording and not responder.script:
            responder.note(only_noted(found))
            return None
        responder.note(found)
        return f"{found.rule}: {found.message}"

    @property
    def _is_late(self) -> bool:
        return self.is_over and not is_entered(self)

    def _respond_in_process(self, request: HttpRequest) -> Answer | Delayed:
        if (answer := self._responder.respond(request)) is not None:
            return answer
        if self._is_recorded_host(request):
            return self._responder.respond_to_tool(request)
        if (server := address_of(request.url)) and not is_own_server(server):
            self._recorder.live_hosts[urlsplit(request.url).netloc.rpartition("@")[2]] = None
        return None

    def _is_recorded_host(self, request: HttpRequest) -> bool:
        server = None if is_mcp_traffic.get() else address_of(request.url)
        return server is not None and is_among(server, self._trace.settings.record_hosts) and not is_own_server(server)

    def _refuse_late(self, request: HttpRequest) -> HttpResponse | None:
        route = route_of(request)
        if route.kind == "other" and not self._is_recorded_host(request):
            return None
        return refusal_for(route.format, self._name_late_work(f"{request.method} {url_without_keys(request.url)}"))

    def _name_late_work(self, refused: str) -> str:
        """The verdict has been given, so a warning is all that is left."""
        message = self._trace.settings.redactor()(
            f"{threading.current_thread().name} outlived {self.name}, and was refused {refused}; wait for it "
            "before the test ends or, if it serves many tests, start it in a fixture of a wider scope"
        )
        warnings.warn(f"harness: {message}", RuntimeWarning, stacklevel=1)
        return message
