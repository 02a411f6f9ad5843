"""The agent's requests to a model in a recording, each with its reply."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.model.cassettes.store import Interaction
from harness.trace.messages import Exchange
from harness.wire import ASIDE_HEADER, UNREADABLE, Compactions, PendingReplies, read_reply, read_request, route_of


@dataclass
class Recorded:
    exchanges: list[Exchange] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    """That of each exchange among the interactions."""
    unsupported: Counter[str] = field(default_factory=Counter)
    """How many requests went to each model API that the harness does not read."""

    def unreadable(self) -> list[tuple[int, str]]:
        """The position of each reply that could not be read at all, with the cause."""
        errors = [(exchange.reply and exchange.reply.error) or "" for exchange in self.exchanges]
        return [(at, error) for at, error in zip(self.positions, errors, strict=True) if error.startswith(UNREADABLE)]


def read_exchanges(interactions: Sequence[Interaction]) -> Recorded:
    recorded, pending, compactions = Recorded(), PendingReplies(), Compactions()
    for position, (request, response) in enumerate(interactions):
        if ASIDE_HEADER in request.headers:
            continue
        route = route_of(request)
        compactions.note(request, response)
        if route.kind == "unsupported":
            recorded.unsupported[route.format] += 1
        elif route.kind == "model":
            reply = read_reply(route.format, response)
            exchange = Exchange(compactions.restored(read_request(route.format, route.body, request.url)), reply)
            recorded.exchanges.append(exchange)
            recorded.positions.append(position)
            if reply._is_pending:
                pending.add(exchange, exchange.request, reply)
                reply.error = "still running in the background"
        elif finished := pending.finished_by(request, response):
            started, reply = finished
            started.exchange.reply = reply
    return recorded
