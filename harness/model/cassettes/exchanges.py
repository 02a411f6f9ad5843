"""The agent's requests to a model in recorded HTTP, each with its reply."""

from collections import Counter

from harness.trace.messages import Exchange
from harness.wire import (
    ASIDE_HEADER,
    UNREADABLE,
    Compactions,
    HttpRequest,
    HttpResponse,
    PendingReplies,
    Route,
    read_reply,
    read_request,
)


class ExchangeReader:
    """Takes the interactions of one recording, in their order."""

    def __init__(self) -> None:
        self.unsupported: Counter[str] = Counter()
        """How many requests went to each model API that the harness does not read."""
        self._pending, self._compactions = PendingReplies(), Compactions()

    def take(self, request: HttpRequest, response: HttpResponse, route: Route) -> Exchange | None:
        """None for anything but the agent's request to a model. A reply from the background is filled in later."""
        if ASIDE_HEADER in request.headers:
            return None
        self._compactions.note(request, response)
        if route.kind == "unsupported":
            self.unsupported[route.format] += 1
        elif route.kind == "model":
            return self._exchange(request, response, route)
        elif finished := self._pending.finished_by(request, response):
            started, reply = finished
            started.exchange.reply = reply
        return None

    def _exchange(self, request: HttpRequest, response: HttpResponse, route: Route) -> Exchange:
        reply = read_reply(route.format, response)
        exchange = Exchange(self._compactions.restored(read_request(route.format, route.body, request.url)), reply)
        if reply._is_pending:
            self._pending.add(exchange, exchange.request, reply)
            reply.error = "still running in the background"
        return exchange


def unreadable_reply(exchange: Exchange) -> str | None:
    """Why the body could not be read, as opposed to a provider's own error."""
    error = exchange.reply and exchange.reply.error
    return error if error and error.startswith(UNREADABLE) else None
