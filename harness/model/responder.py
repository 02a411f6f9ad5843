"""The one function from a request to a response, behind every door."""

import threading
from collections.abc import Callable
from time import perf_counter

from harness.base.errors import ProviderError, UsageError
from harness.base.secrets import url_without_keys
from harness.base.text import count
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.checks.trace import Trace
from harness.model.cassettes.recorder import Recorder
from harness.model.cassettes.store import Interaction
from harness.model.faults import LOOPS, Fault
from harness.model.mistakes import SLIPS
from harness.model.script import Script
from harness.model.server_history import with_held_history
from harness.model.sleep_patch import Naps
from harness.model.transports.handler import Forward
from harness.settings import Settings
from harness.trace.messages import Exchange, Message, Reply, Request
from harness.trace.steps import Place
from harness.wire import (
    QUIRKS,
    HttpRequest,
    HttpResponse,
    Route,
    ServerState,
    quirk_applies,
    read_reply,
    read_request,
    route_of,
    write_error,
    write_reply,
)

MOST_ENDLESS_REPLIES = 100
_PROVIDER_FAULTS = (401, 402, 403, 404, 408, 429)


class Stage:
    def __init__(self, settings: Settings, deck: Recorder, trace: Callable[[], Trace]) -> None:
        self.settings, self.deck = settings, deck
        self.script: Script | None = None
        self.faults: list[Fault] = []
        self.naps = Naps()
        self.exchanges: list[Exchange] = []
        self.requests = 0
        """To the provider, whether or not for the model."""
        self.findings: dict[str, Finding] = {}
        """The first of each rule: what an agent does after a refusal says nothing new."""
        self.misuse: UsageError | None = None
        self.outages: dict[bytes, ProviderError] = {}
        """By request body, so that a retry that succeeds clears its entry."""
        self._conversations = ServerState()
        self._trace = trace
        self._lock = threading.RLock()

    def play(self, http: HttpRequest) -> HttpResponse | Forward | None:
        route = route_of(http)
        if route.kind == "other":
            return None
        with self._lock:
            self.requests += 1
            exchange = None
            if route.kind == "model":
                exchange = Exchange(read_request(route.format, route.body, http.url), started=perf_counter())
                self.exchanges.append(exchange)
            try:
                response = self._respond(http, route, exchange)
            except Exception as error:  # raised here, it would reach the agent as a connection error, and be lost
                self.misuse = self.misuse or _as_misuse(error)
                response = write_error(route.format, 400, f"harness: {error}")
            if response is None:
                return Forward(lambda outcome: self._observe(http, route, exchange, outcome))
            if exchange:
                self._close(exchange, read_reply(route.format, response))
            return response

    def _respond(self, http: HttpRequest, route: Route, exchange: Exchange | None) -> HttpResponse | None:
        place = Place(len(self.exchanges)) if exchange else Place(None, f"{http.method} {url_without_keys(http.url)}")
        if route.kind == "unsupported":
            found = finding("unsupported-api", place, f"the harness does not read {route.format}")
            if self.settings.rules.get(found.rule, "error") == "error":
                return self._refuse(route, found)
            self.findings.setdefault(found.rule, found)
        if exchange:
            request = with_held_history(exchange.request, self.exchanges)
            faults = [fault for fault in self.faults if fault.aims_at(request)]
            if statuses := [fault.status for fault in faults if fault.status and fault.is_due()]:
                self.naps.note(None, failing=True)
                return write_error(route.format, statuses[0] or 500, "injected by the test")
            if self.script:
                return self._scripted(self.script, faults, request, route, place)
            if not all(fault.status for fault in self.faults):
                raise UsageError("a quirk changes a scripted reply, and this test has no script; see model.script(...)")
        elif (self.script or self.deck.is_blank) and (held := self._conversations.reply_to(http, route.body)):
            return held
        if self.deck.recording:
            return None
        response, found_in_replay = self.deck.play(http, route, self.settings, place)
        if found_in_replay:
            refusal = self._refuse(route, found_in_replay)
            return response or refusal
        return response

    def _scripted(
        self, script: Script, faults: list[Fault], request: Request, route: Route, place: Place
    ) -> HttpResponse:
        due = {fault.kind for fault in faults if _concerns(fault, request) and fault.is_due()}
        again = "dropped-stream" in due or (not due.isdisjoint(LOOPS) and len(self.exchanges) <= MOST_ENDLESS_REPLIES)
        message = script.reply_to(request, self._trace, keep=again)
        if message is None:
            problem = f"the agent asked again after the {count(script.given, 'reply', 'replies')} of the script"
            return self._refuse(route, finding("script-exhausted", place, problem))
        quirks = due & {"dropped-stream"}
        for fault in faults if message.calls else ():
            message = self._with_fault(fault, message, request, quirks)
        if "dropped-stream" in due:
            self.naps.note(None, failing=True)
        return write_reply(request, message, reply_id=f"h{len(self.exchanges):04}", quirks=quirks)

    def _with_fault(self, fault: Fault, message: Message, request: Request, quirks: set[str]) -> Message:
        """These faults count the replies that hold calls, and to which they make a difference."""
        if fault.kind in SLIPS and message.calls:
            changed = SLIPS[fault.kind](message)
            return changed if changed != message and fault.is_due() else message
        if fault.kind in QUIRKS.keys() - {"dropped-stream"} and quirk_applies(fault.kind, request) and fault.is_due():
            quirks.add(fault.kind)
        return message

    def _refuse(self, route: Route, found: Finding) -> HttpResponse:
        self.findings.setdefault(found.rule, found)
        return write_error(route.format, 400, f"harness: {found.rule}: {found.message}")

    def _close(self, exchange: Exchange, reply: Reply) -> None:
        exchange.reply, exchange.finished = reply, perf_counter()
        if self.faults and not reply.error:
            self.naps.note(None, failing=False)

    def _observe(
        self, http: HttpRequest, route: Route, exchange: Exchange | None, outcome: HttpResponse | Exception
    ) -> None:
        with self._lock:
            if isinstance(outcome, Exception):
                kind = "" if isinstance(outcome, ProviderError) else f"{type(outcome).__name__}: "
                reply = Reply(0, error=f"{kind}{outcome}")
            else:
                self.deck.recorded.append(Interaction(http, outcome))
                reply = read_reply(route.format, outcome) if exchange or outcome.status >= 400 else Reply()
            if exchange:
                self._close(exchange, reply)
            if isinstance(outcome, UsageError):
                self.misuse = self.misuse or outcome
            elif reply.error and (reply.status in _PROVIDER_FAULTS or not 400 <= reply.status < 500):
                status = f"HTTP {reply.status}: " if reply.status >= 400 else ""
                problem = f"{url_without_keys(http.url)} failed, so nothing was recorded: {status}{reply.error}"
                self.outages[http.body] = ProviderError(problem)
            else:
                self.outages.pop(http.body, None)


def _concerns(fault: Fault, request: Request) -> bool:
    """Whether the fault, one that holds the script where it is, applies to this request."""
    if fault.kind == "dropped-stream":
        return request.stream
    return fault.kind == "endless-calls" or (fault.kind == "obey-tool-choice" and request.forced_tool is not None)


def _as_misuse(error: Exception) -> UsageError:
    if isinstance(error, UsageError):
        return error
    misuse = UsageError(f"the script, a condition or a redaction raised {type(error).__name__}: {error}")
    misuse.__cause__ = error
    return misuse
