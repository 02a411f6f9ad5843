"""What one Model makes of this process's traffic: what it answers, records, lets pass or refuses."""

import threading
import warnings
from urllib.parse import urlsplit

from harness.base.redaction import url_without_keys
from harness.base.serving import is_own_server
from harness.base.urls import Address, address_of, is_among
from harness.checks.findings import Finding
from harness.checks.rules import network as rules
from harness.checks.trace import Trace
from harness.model.cassettes.recorder import Recorder
from harness.model.mcp_client.streams import is_mcp_traffic
from harness.model.responder import Responder
from harness.model.transports.handler import Answer, Delayed, refusal_for
from harness.model.transports.owners import ConnectionAttempt, is_entered
from harness.settings import Settings
from harness.wire import HttpRequest, HttpResponse, configured_addresses, is_provider_host, route_of


class NetworkPolicy:
    def __init__(self, responder: Responder, recorder: Recorder, trace: Trace) -> None:
        self._responder, self._recorder, self._trace = responder, recorder, trace
        self.name = "its Model"
        """Of the test, for the message about work that outlives it."""
        self.is_over = False
        self.loopback: Address | None = None
        """This Model's own server, once it has started."""

    def respond(self, request: HttpRequest) -> Answer | Delayed:
        """For a patched client. A request to this Model's server is answered there, so that it is seen once."""
        if self.loopback and address_of(request.url) == self.loopback:
            return None
        return self._refuse_late(request) if self._is_late else self.answer(request)

    def refusal_reason(self, attempt: ConnectionAttempt) -> str | None:
        settings, responder = self._trace.settings, self._responder
        found = _finding_for(attempt, settings)
        if found is None or settings.rules.get(rules.BLOCKED_CONNECTION.name) == "off":
            return None
        if self._is_late:
            return self._name_late_work(f"a connection to {attempt.address}")
        if self._recorder.recording and not responder.script:
            responder.note(rules.only_noted(found))
            return None
        responder.note(found)
        return f"{found.rule}: {found.message}"

    @property
    def _is_late(self) -> bool:
        return self.is_over and not is_entered(self)

    def answer(self, request: HttpRequest) -> Answer | Delayed:
        if (answer := self._responder.respond(request)) is not None:
            return answer
        if self._is_recorded_host(request):
            return self._responder.respond_to_tool(request)
        if address_of(request.url):
            self._recorder.live_hosts[urlsplit(request.url).netloc.rpartition("@")[2]] = None
        return None

    def _is_recorded_host(self, request: HttpRequest) -> bool:
        server = None if is_mcp_traffic.get() else address_of(request.url)
        return bool(server and not is_own_server(server) and is_among(server, self._trace.settings.record_hosts))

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


def _finding_for(attempt: ConnectionAttempt, settings: Settings) -> Finding | None:
    wanted, caller = attempt.address, attempt.caller
    if attempt.is_unseen and (attempt.asks_a_model or _serves_a_model(wanted, settings)):
        return rules.provider_reached(caller, wanted)
    if attempt.is_unseen and is_among(wanted, settings.record_hosts):
        return rules.recorded_host_reached(caller, wanted)
    if settings.network == "block":
        return rules.network_reached(caller, wanted)
    return None


def _serves_a_model(wanted: Address, settings: Settings) -> bool:
    if is_provider_host(wanted) or wanted == address_of(settings.upstream or ""):
        return True
    return wanted in configured_addresses(settings.environment())
