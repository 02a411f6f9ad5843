"""Find the requests to a model in recorded HTTP, as a cassette or a HAR holds it."""

from collections import Counter
from collections.abc import Iterator

from harness.base.errors import UsageError
from harness.base.text import count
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
    unread_part_of,
)


class Traffic:
    """Takes the interactions of one recording, in their order."""

    def __init__(self) -> None:
        self._unsupported: Counter[str] = Counter()
        self._pending, self._compactions = PendingReplies(), Compactions()

    def take(self, request: HttpRequest, response: HttpResponse, route: Route) -> Exchange | None:
        """None for anything but the agent's request to a model. Raises a UsageError without a place.

        An odd request that was refused is the agent's fault. One that was answered is in a dialect that we lack.
        """
        if ASIDE_HEADER in request.headers:
            return None
        self._compactions.note(request, response)
        if route.kind == "unsupported":
            self._unsupported[route.format] += 1
        elif route.kind == "model":
            return self._exchange(request, response, route)
        elif finished := self._pending.finished_by(request, response):
            started, reply = finished
            started.exchange.reply = reply
        return None

    def unsupported(self, place: str) -> Iterator[UsageError]:
        for api, requests in self._unsupported.items():
            yield UsageError(f"{place}: unsupported model API: {api} ({count(requests, 'request')} not checked)")

    def _exchange(self, request: HttpRequest, response: HttpResponse, route: Route) -> Exchange:
        reply = read_reply(route.format, response)
        if not reply.error and (problem := unread_part_of(route.format, route.body)):
            raise UsageError(problem)
        exchange = Exchange(self._compactions.restored(read_request(route.format, route.body, request.url)), reply)
        if reply._is_pending:
            self._pending.add(exchange, exchange.request, reply)
            reply.error = "still running in the background"
        return exchange


def unreadable_reply(exchange: Exchange) -> str | None:
    """Why the body could not be read, as opposed to a provider's own error."""
    error = exchange.reply and exchange.reply.error
    return error if error and error.startswith(UNREADABLE) else None
