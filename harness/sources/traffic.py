"""Find the requests to a model in recorded HTTP, as a cassette or a HAR holds it."""

from collections.abc import Iterator

from harness.base.errors import UsageError
from harness.base.text import count
from harness.model.cassettes.exchanges import ExchangeReader
from harness.trace.messages import Exchange
from harness.wire import HttpRequest, HttpResponse, Route, unread_part_of


class Traffic:
    """Takes the interactions of one recording, in their order."""

    def __init__(self) -> None:
        self._reader = ExchangeReader()

    def take(self, request: HttpRequest, response: HttpResponse, route: Route) -> Exchange | None:
        """None for anything but the agent's request to a model. Raises a UsageError without a place.

        An odd request that was refused is the agent's fault. One that was answered is in a dialect that we lack.
        """
        exchange = self._reader.take(request, response, route)
        reply = exchange.reply if exchange else None
        was_answered = reply is not None and (reply._is_pending or not reply.error)
        if was_answered and (problem := unread_part_of(route.format, route.body)):
            raise UsageError(problem)
        return exchange

    def unsupported(self, place: str) -> Iterator[UsageError]:
        for api, requests in self._reader.unsupported.items():
            yield UsageError(f"{place}: unsupported model API: {api} ({count(requests, 'request')} not checked)")
