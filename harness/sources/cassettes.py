"""vcrpy cassettes, ours or anyone's. All the requests to a model in one cassette make one transcript."""

from collections.abc import Iterator

from harness.base.errors import UsageError
from harness.model.cassettes.exchanges import unreadable_reply
from harness.model.cassettes.store import interactions_in, is_cassette
from harness.sources.protocol import Row, Source, Transcript
from harness.sources.traffic import Traffic
from harness.wire import route_of


def _read(rows: Iterator[Row]) -> Iterator[Transcript | UsageError]:
    for row in rows:
        try:
            yield from _read_cassette(row)
        except UsageError as error:
            yield error


def _read_cassette(row: Row) -> Iterator[Transcript | UsageError]:
    traffic, exchanges = Traffic(), []
    for index, (request, response) in enumerate(interactions_in(row.value, row.place)):
        place = f"{row.place}: interactions[{index}]"
        try:
            exchange = traffic.take(request, response, route_of(request))
        except UsageError as error:
            raise UsageError(f"{place}: {error}") from None
        if exchange:
            exchanges.append(exchange)
            if problem := unreadable_reply(exchange):
                yield UsageError(f"{place}: {problem}")
    unsupported = list(traffic.unsupported(row.place))
    yield from unsupported
    if exchanges:
        yield Transcript.starting_at(row, exchanges)
    elif not unsupported:
        yield UsageError(f"{row.place}: the cassette holds no request to a model")


CASSETTES = Source(recognises=is_cassette, read=_read)
