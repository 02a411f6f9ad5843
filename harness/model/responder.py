"""The one function from a request to a response, behind every transport."""

import threading
from functools import partial

from harness.base.clock import now
from harness.base.errors import OutOfQuota, ProviderError, UsageError
from harness.base.redaction import PLACEHOLDER_KEY, remember_keys, url_without_keys
from harness.checks.findings import Finding, errors_in
from harness.checks.observing import note_trace
from harness.checks.rules.cassettes import beside_a_script
from harness.checks.rules.endings import still_waiting_for_model
from harness.checks.rules.playback import UNSUPPORTED_API, reply_not_fetched, script_exhausted, unsupported_api
from harness.checks.trace import Trace, catch_up
from harness.checks.verdict import graded
from harness.model.answers import unused_answer_tool
from harness.model.aside import Aside, marked
from harness.model.backoff.shortening import SleepPatch
from harness.model.cassettes.recorder import Live, Recorder
from harness.model.faults import Fault
from harness.model.origins import note_request
from harness.model.script import Script
from harness.model.scripted_replies import scripted_reply
from harness.model.server_history import ServerHistory
from harness.model.transports.handler import Answer, Delayed, Forward, refusal_for
from harness.trace.messages import Exchange, Reply, Request
from harness.trace.steps import Place
from harness.wire import (
    ONCE_UNREAD,
    Compactions,
    HttpRequest,
    HttpResponse,
    PendingReplies,
    Route,
    ServerState,
    is_look_up,
    keys_in,
    placeholder_sign_in,
    read_reply,
    read_request,
    route_of,
    write_error,
)
from harness.wire.bodies import BodyParser, RequestReader
from harness.wire.client import ReplyEnding
from harness.wire.endings import ending_of

_PROVIDER_FAULTS = (401, 402, 403, 404, 408, 429)
_LINKED_AT_ONCE = 32
"""Requests are linked in batches, which is quicker. The limit keeps an endless agent from building up a backlog."""
_FIRST_ASIDE = 9000  # so that the ids of these replies are not those of the agent's


class Responder:
    """Answers with an injected error, else from the script, else from the cassette or the live provider."""

    def __init__(self, trace: Trace, exchanges: list[Exchange], recorder: Recorder, sleep_patch: SleepPatch) -> None:
        """It appends to `exchanges`, which are those of `trace`."""
        self.script: Script | None = None
        self.faults: list[Fault] = []
        self.aside = Aside()
        self.requests = 0
        """To the provider, whether or not for the model."""
        self.tool_requests = 0
        self.ends_delays = False
        self.refusals: dict[str, Finding] = {}
        """The first of each rule: what an agent does after a refusal says nothing new."""
        self._trace, self._exchanges, self._recorder, self._sleep_patch = trace, exchanges, recorder, sleep_patch
        self._misuse: UsageError | None = None
        self._outages: dict[bytes, ProviderError] = {}
        """By request body, so that a retry that succeeds clears its entry."""
        self._server_history = ServerHistory()
        self._server_state = ServerState()
        self._pending = PendingReplies()
        self._compactions = Compactions()
        self._bodies = BodyParser()
        self._requests = RequestReader()
        self._lock = threading.RLock()

    def respond(self, http: HttpRequest) -> Answer | Delayed:
        route = route_of(http, self._bodies.parse)
        keys = keys_in(http, is_for_provider=route.kind != "other")
        remember_keys(keys)
        self._recorder.keys.update(keys)
        if route.kind == "other":
            return placeholder_sign_in(http)
        with self._lock:
            if route.kind != "model":
                self.requests += 1
                return self._guarded(http, route, None)
            request = self._compactions.restored(self._requests.read(route.format, route.body, http.url))
            exchange = Exchange(request, started=now())
            try:
                if self.aside.takes(exchange.request):
                    return self._answer_aside(http, route, exchange)
                self.requests += 1
                delays = [each for each in self.faults if each.delay and each.applies_to(exchange.request)]
            except Exception as error:
                return self._note_misuse(route.format, error)
            if due := [fault for fault in delays if not self.ends_delays and fault.is_due()]:
                return self._delayed(due[0], http, route, exchange)
            return self._answer(http, route, exchange)

    def respond_to_tool(self, http: HttpRequest) -> HttpResponse | Forward:
        """For a tool's own traffic, which shares the cassette and stays out of the Trace."""
        with self._lock:
            self.tool_requests += 1
            route = Route("other", "", route_of(http).body)
            try:
                answer = self._from_cassette(http, route, _place_of(http))
            except Exception as error:
                return self._note_misuse("", error)
            return Forward(partial(self._take_tool_outcome, http, route)) if isinstance(answer, Live) else answer

    def forwards_aside(self, http: HttpRequest) -> bool:
        """Whether this request, if it is not the agent's, would go to the provider."""
        route = route_of(http)
        with self._lock:
            if self._scripts_aside(read_request(route.format, route.body, http.url)):
                return False
            return self._recorder.would_send(http, route, self._trace.settings)

    def link_requests(self) -> None:
        """Bring the Trace up to date now, so that this need not be done while an agent waits."""
        if not self._recorder.recording:  # live replies may come out of order, and would make it start again
            with self._lock:
                catch_up(self._trace)

    def note(self, found: Finding) -> None:
        self.refusals.setdefault(found.rule, found)

    def refuse(self, format: str, found: Finding) -> HttpResponse:
        self.note(found)
        return refusal_for(format, f"{found.rule}: {found.message}")

    def raise_problem(self) -> None:
        """Raise the misuse or the outage that was kept from the agent, if there was one."""
        if problem := self._misuse or next(iter(self._outages.values()), None):
            raise problem

    def forget_problems(self) -> None:
        """Those that have been reported, so that any new one is."""
        self.refusals, self._misuse, self._outages = {}, None, {}

    def unfetched(self) -> list[Finding]:
        """For the scripted replies that were asked for in the background, and left there."""
        left = [each.exchange for each in self._pending.left() if each.exchange.scripted and not each.so_far.error]
        numbers = {id(exchange): number for number, exchange in enumerate(self._exchanges, 1)} if left else {}
        return [reply_not_fetched(Place(numbers[id(exchange)])) for exchange in left]

    def _add(self, exchange: Exchange) -> None:
        exchange.scripted = self._is_scripted(exchange.request)
        self._exchanges.append(exchange)
        note_request(exchange)

    def _is_scripted(self, request: Request) -> bool:
        """With `unsupported-api` no error, a cassette beside the script keeps the formats that it once held unread."""
        is_allowed = self._trace.settings.rules.get(UNSUPPORTED_API.name, "error") != "error"
        return bool(self.script) and not (is_allowed and request.format in ONCE_UNREAD and not self._recorder.is_blank)

    def _answer(self, http: HttpRequest, route: Route, exchange: Exchange) -> HttpResponse | Forward:
        with self._lock:
            self._add(exchange)
            return self._guarded(http, route, exchange)

    def _scripts_aside(self, request: Request) -> bool:
        """The script's plain replies are the agent's wherever something else can answer."""
        return self.script is not None and (self._recorder.is_blank or self.script.has_condition_for(request))

    def _answer_aside(self, http: HttpRequest, route: Route, exchange: Exchange) -> HttpResponse | Forward:
        self.aside.exchanges.append(exchange)
        request, number = exchange.request, len(self.aside.exchanges)
        place = Place(None, f"request {number} that is not the agent's")
        if self.script and self._scripts_aside(request):
            scripted = scripted_reply(self.script, [], request, _FIRST_ASIDE + number, self._trace, self._server_state)
            response = scripted or self.refuse(route.format, script_exhausted(place, self.script.given, None))
        elif isinstance(answer := self._from_cassette(marked(http), route, place), Live):
            return Forward(partial(self._take_live_outcome, marked(http), route, exchange, request), answer.body)
        else:
            response = answer
        self._complete(exchange, request, read_reply(route.format, response))
        return response

    def _delayed(self, fault: Fault, http: HttpRequest, route: Route, exchange: Exchange) -> Delayed:
        """A request that gets no answer has failed, and the reply is kept for its retry."""

        def fail() -> None:
            with self._lock:
                self._add(exchange)
                self._complete(exchange, exchange.request, Reply(0, error="no answer in time (injected by the test)"))

        def then() -> HttpResponse | Forward:
            if self.ends_delays:
                return refusal_for(route.format, "the test is over")
            if fault.kind == "slow":
                return self._answer(http, route, exchange)
            return self.refuse(route.format, still_waiting_for_model(place, fault.delay))

        place = Place(len(self._exchanges) + 1)
        if fault.kind == "hang":
            fail()
        return Delayed(fault.delay, lambda: self.ends_delays, then, fail if fault.kind == "slow" else lambda: None)

    def _guarded(self, http: HttpRequest, route: Route, exchange: Exchange | None) -> HttpResponse | Forward:
        request = self._server_history.completed(exchange.request) if exchange else None
        try:
            response = self._model_response(http, route, request) if request else self._other_response(http, route)
        except Exception as error:
            response = self._note_misuse(route.format, error)
        if isinstance(response, Live):
            return Forward(partial(self._take_live_outcome, http, route, exchange, request), response.body)
        if exchange and request:
            self._complete(exchange, request, read_reply(route.format, response))
        else:
            self._take_poll(http, response)
        return response

    def _model_response(self, http: HttpRequest, route: Route, request: Request) -> HttpResponse | Live:
        number = len(self._exchanges)
        note_trace(self._trace)
        if number % _LINKED_AT_ONCE == 0:
            self.link_requests()
        faults = [fault for fault in self.faults if fault.applies_to(request)]
        if statuses := [fault.status for fault in faults if fault.status and fault.is_due()]:
            return write_error(route.format, statuses[0], "injected by the test")
        if self.script and self._is_scripted(request):
            response = scripted_reply(self.script, faults, request, number, self._trace, self._server_state)
            return response or self.refuse(
                route.format,
                script_exhausted(Place(number), self.script.given, unused_answer_tool(request, self._trace)),
            )
        if not self.script and not all(fault.status or fault.delay for fault in self.faults):
            raise UsageError("a quirk changes a scripted reply, and this test has no script; see model.script(...)")
        return self._from_cassette(http, route, Place(number))

    def _other_response(self, http: HttpRequest, route: Route) -> HttpResponse | Live:
        """For the rest of a provider's API, such as embeddings, and for a model API that is not read."""
        place = _place_of(http)
        if route.kind == "unsupported":
            found = unsupported_api(place, route.format)
            refusal = self.refuse(route.format, found)
            if errors_in(graded([found], self._trace.settings)):
                return refusal
        has_no_server = self.script or self._recorder.is_blank
        if not has_no_server and is_look_up(http, route):
            has_no_server = self._recorder.lacks(http, route, self._trace.settings)
        if has_no_server and (response := self._server_state.reply_to(http, route.body)):
            return response
        return self._from_cassette(http, route, place)

    def _from_cassette(self, http: HttpRequest, route: Route, place: Place) -> HttpResponse | Live:
        response, found = self._recorder.play(http, route, self._trace.settings, place)
        if found and self.script and route.kind == "provider":
            found = beside_a_script(found)
        refusal = self.refuse(route.format, found) if found else None
        answer = response or refusal
        assert answer
        return answer

    def _note_misuse(self, format: str, error: Exception) -> HttpResponse:
        """Raised at once, it would reach the agent as a connection error, and be lost."""
        self._misuse = self._misuse or _as_misuse(error)
        return refusal_for(format, str(error))

    def _complete(self, exchange: Exchange, request: Request, reply: Reply) -> None:
        if reply._is_pending:
            self._pending.add(exchange, request, reply)
            return
        exchange.finished = now()
        exchange.reply = reply  # last, since another thread takes it to mean that the exchange is complete
        self._server_history.remember(request, reply)
        if any(fault.fired for fault in self.faults):
            self._sleep_patch.note(None, failing=bool(reply.error))

    def _take_poll(self, http: HttpRequest, response: HttpResponse) -> None:
        self._compactions.note(http, response)
        if finished := self._pending.finished_by(http, response):
            pending, reply = finished
            self._complete(pending.exchange, pending.request, reply)
            if self.script and pending.so_far.error:  # a dropped stream was taken up again, and needs no retry
                self.script.skip(pending.request)

    def _take_live_outcome(
        self,
        http: HttpRequest,
        route: Route,
        exchange: Exchange | None,
        request: Request | None,
        outcome: HttpResponse | BaseException,
    ) -> None:
        if not isinstance(outcome, HttpResponse | Exception):  # the agent cancelled it, so the provider has not failed
            if exchange:
                exchange.finished = now()
            return
        with self._lock:
            if isinstance(outcome, HttpResponse):
                self._recorder.add(http, route, outcome)
                self._take_poll(http, outcome)
            reply = _live_reply(route, outcome)
            ending, _ = ending_of(route.format, reply)
            if exchange and request:
                self._complete(exchange, request, reply)
            if isinstance(outcome, UsageError):
                self._misuse = self._misuse or outcome
            elif _is_outage(reply, ending):
                self._outages[http.body] = _outage(http, reply, ending)
            elif ending in (None, ReplyEnding.FAILED) and self._recorder.is_new_refusal(http, route, reply.status):
                self._outages[http.body] = _refused_midway(http, f"HTTP {reply.status}: {reply.error}")
            else:
                self._outages.pop(http.body, None)

    def _take_tool_outcome(self, http: HttpRequest, route: Route, outcome: HttpResponse | BaseException) -> None:
        """Any status is the tool's answer. A request that failed or was cancelled cannot be replayed."""
        key = http.url.encode() + http.body
        with self._lock:
            if isinstance(outcome, HttpResponse):
                self._recorder.add(http, route, outcome)
                self._outages.pop(key, None)
                if self._recorder.is_new_refusal(http, route, outcome.status):
                    self._outages[key] = _refused_midway(http, f"HTTP {outcome.status}")
            else:
                problem = f"{url_without_keys(http.url)} failed, so nothing was recorded: {type(outcome).__name__}"
                self._outages[key] = ProviderError(problem)


def _place_of(http: HttpRequest) -> Place:
    return Place(None, f"{http.method} {url_without_keys(http.url)}")


def _outage(http: HttpRequest, reply: Reply, ending: ReplyEnding | None) -> ProviderError:
    status = f"HTTP {reply.status}: " if reply.status >= 400 else ""
    problem = f"{url_without_keys(http.url)} failed, so nothing was recorded: {status}{reply.error}"
    if reply.status in (401, 403) and any(PLACEHOLDER_KEY in value for value in http.headers.values()):
        problem = f"no API key is set, and {problem}"
    return OutOfQuota(problem) if ending == ReplyEnding.NO_QUOTA else ProviderError(problem)


def _refused_midway(http: HttpRequest, cause: str) -> ProviderError:
    return ProviderError(
        f"{url_without_keys(http.url)} failed, so the old cassette is kept: {cause}\n"
        "if that answer is meant, or is due to the part that was replayed, record this with `all` in place of `stale`"
    )


def _live_reply(route: Route, outcome: HttpResponse | Exception) -> Reply:
    if isinstance(outcome, ProviderError):
        return Reply(0, error=str(outcome))
    if isinstance(outcome, Exception):
        return Reply(0, error=f"{type(outcome).__name__}: {outcome}")
    if route.kind == "model" or outcome.status >= 400:
        return read_reply(route.format, outcome)
    return Reply()


def _is_outage(reply: Reply, ending: ReplyEnding | None) -> bool:
    """Most 4xx statuses are the provider's answer to this very request, and so worth recording."""
    if reply._is_pending:
        return False
    if ending not in (None, ReplyEnding.FAILED):
        return ending == ReplyEnding.NO_QUOTA
    return bool(reply.error) and (reply.status in _PROVIDER_FAULTS or not 400 <= reply.status < 500)


def _as_misuse(error: Exception) -> UsageError:
    if isinstance(error, UsageError):
        return error
    misuse = UsageError(f"the script, a condition or a redaction raised {type(error).__name__}: {error}")
    misuse.__cause__ = error
    return misuse
