"""From the rows of every file to transcripts: read each span once, and hand it to the Joiner as a piece."""

from collections.abc import Hashable, Iterator
from contextlib import closing

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json
from harness.base.text import count
from harness.sources.joining.joiner import Joiner
from harness.sources.on_disk import packed, temporary_database, unpacked
from harness.sources.protocol import Piece, Row, Transcript
from harness.sources.spans import unread
from harness.sources.spans.containers import spans_in
from harness.sources.spans.duplicates import content_key, distinct_requests, distinct_runs, last_call_id
from harness.sources.spans.events import is_of_a_request
from harness.sources.spans.evidence import with_runs_tied
from harness.sources.spans.failures import failure_of
from harness.sources.spans.histories import with_whole_histories
from harness.sources.spans.kinds import maker_of
from harness.sources.spans.requests import SeenRequest, read_request_span
from harness.sources.spans.span import Span
from harness.sources.spans.store import SpanStore, Stored
from harness.sources.spans.tool_spans import SeenRun, SpanRun, read_tool_span
from harness.trace.messages import Exchange, call_from_object, name_and_arguments, whole_message
from harness.wire.fields import as_text

_SKEW = 1  # seconds between two instrumentations' spans of one request, or between two clocks

_SCHEMA = """
CREATE TABLE sightings (key, start, maker, trace, call_id);
CREATE TABLE requests (trace, start, kept_in, PRIMARY KEY (trace, start)) WITHOUT ROWID;
CREATE INDEX by_key ON sightings (key, start);
CREATE TABLE later (content);
"""


def read_spans(rows: Iterator[Row]) -> Iterator[Transcript | UsageError]:
    """A span's parent, its log records and the runs of its calls may each stand in any row of any file."""
    with closing(_Gathering()) as gathering:
        for row in rows:
            try:
                gathering.add(row._replace(value=None), row.value)
            except (UsageError, RecursionError) as error:
                yield UsageError(f"{row.place}: {_cause_of(error)}")
        yield from gathering.transcripts()


def _cause_of(error: UsageError | RecursionError) -> str:
    return str(error) if isinstance(error, UsageError) else "nested too deeply"


class _Gathering:
    def __init__(self) -> None:
        self._store, self._joiner = SpanStore(), Joiner()
        self._database = temporary_database(_SCHEMA)
        self._query = self._database.execute
        self._files: dict[str, None] = {}
        self._files_of_use: set[str] = set()
        self._has_content = False
        self._earlier: tuple[str, dict[int, tuple[int, str]]] = ("", {})
        """A trace, and for each content in it the maker and the id of the first span that had it."""
        self._gaps: dict[tuple[str, str], tuple[Row, int]] = {}
        """By file and cause: the first row, and the number of spans."""

    def close(self) -> None:
        for part in (self._store, self._joiner, self._database):
            part.close()

    def add(self, row: Row, value: Json) -> None:
        for found in spans_in(value):
            if isinstance(found, Span):
                self._store.add_span(row, found)
            elif is_of_a_request(found):
                self._files_of_use.add(row.file)
                self._store.add_record(row, found)
        self._files[row.file] = None

    def transcripts(self) -> Iterator[Transcript | UsageError]:
        for cluster in self._store.clusters():
            yield from self._take(cluster)
        for (content,) in self._query("SELECT content FROM later"):
            row, seen = unpacked(content)
            if isinstance(seen, SeenRun):
                self._take_run(row, seen)
            elif not self._can_be_spared(seen):
                self._note_gap(row, seen.gap)
        for joined in self._joiner.transcripts():
            transcript, left_out = with_whole_histories(joined)
            for row, gap in left_out:
                self._note_gap(row, gap)
            if transcript.exchanges:
                yield with_runs_tied(transcript)
        for (_, gap), (row, spans) in self._gaps.items():
            yield UsageError(f"{row.place}: {count(spans, 'OpenTelemetry span has', 'OpenTelemetry spans have')} {gap}")
        for file in self._files:
            if file not in self._files_of_use:
                yield UsageError(f"{file}: {unread.NOTHING_TO_CHECK}")

    def _take(self, cluster: list[Stored]) -> Iterator[UsageError]:
        """Runs, and requests that cannot be read, wait until every other request is known."""
        requests, runs, rows = [], [], {span.id: row for row, span, _ in cluster}
        for row, span, kind in cluster:
            try:
                if kind == "model":
                    self._files_of_use.add(row.file)
                    requests.append(read_request_span(span))
                elif run := read_tool_span(span):
                    runs.append(run)
            except (UsageError, RecursionError) as error:
                yield UsageError(f"{row.place}: span {span.name!r}: {_cause_of(error)}")
        ancestors = {span.id: self._store.ancestors_of(span) for _, span, _ in cluster} if len(cluster) > 1 else {}

        def is_inside(inner: Span, outer: Span) -> bool:
            return outer.id in ancestors.get(inner.id, ())

        later: list[SeenRequest | SeenRun] = [*distinct_runs(runs, is_inside)]
        for seen in distinct_requests(requests, is_inside):
            if seen.exchange:
                yield from self._take_request(rows[seen.span.id], seen, seen.exchange)
            else:
                later.append(seen)
        for each in later:
            self._query("INSERT INTO later VALUES (?)", (packed((rows[each.span.id], each)),))

    def _can_be_spared(self, seen: SeenRequest) -> bool:
        """For a request that cannot be read. Some instrumentations record the messages only once there is a reply."""
        span = seen.span
        if self._has_content and failure_of(span) and seen.gap == unread.no_content(span):
            return True
        return bool(self._trace_of_a_twin(span, ("reply", as_text(span.first("gen_ai.response.id")))))

    def _take_request(self, row: Row, seen: SeenRequest, exchange: Exchange) -> Iterator[UsageError]:
        span, said = seen.span, whole_message(exchange)
        trace, content, call_id = span.trace or span.id, content_key(exchange), last_call_id(exchange)
        self._has_content = True
        if self._repeats_an_earlier_span(span, hash((content, call_id))):
            return
        twins_trace = self._trace_of_a_twin(span, content, call_id)
        kept_in = twins_trace or trace
        self._query("INSERT OR IGNORE INTO requests VALUES (?, ?, ?)", (span.trace, span.start or 0, kept_in))
        if twins_trace:
            return
        keys = [content]
        if exchange.reply and exchange.reply.id:
            keys.append(("reply", exchange.reply.id))
        for call in said.calls if said else ():
            keys += [("call", call.name, call.id), ("asked", name_and_arguments(call))]
        sighting = span.start or 0, maker_of(span), trace, call_id and hash(call_id)
        sightings = [(hash(key), *sighting) for key in set(keys)]
        self._database.executemany("INSERT INTO sightings VALUES (?, ?, ?, ?, ?)", sightings)
        if seen.gap:
            self._note_gap(row, seen.gap)
        session = self._store.session_of(span)
        try:
            self._joiner.add(Piece(row, exchange, (), span.start, span.end, span.id, trace, session))
        except UsageError as error:
            yield error

    def _repeats_an_earlier_span(self, span: Span, content: int) -> bool:
        """In its own trace. A logger may make its span after the request, so the two need not overlap."""
        if self._earlier[0] != span.trace or not span.trace:
            self._earlier = span.trace, {}
        maker, first = self._earlier[1].setdefault(content, (maker_of(span), span.id))
        return first == span.parent or maker != maker_of(span)

    def _trace_of_a_twin(self, span: Span, key: Hashable, call_id: str = "") -> str:
        """Two instrumentations may each begin a trace of their own for one request."""
        if not span.start:
            return ""
        nearby = "SELECT maker, trace, call_id FROM sightings WHERE key = ? AND start BETWEEN ? AND ? LIMIT 32"
        latest = min(span.start + _SKEW, span.end or span.start)
        for maker, trace, other_id in self._query(nearby, (hash(key), span.start - _SKEW, latest)).fetchall():
            has_another_call = call_id and other_id and other_id != hash(call_id)
            if trace != span.trace and maker != maker_of(span) and not has_another_call:
                return as_text(trace)
        return ""

    def _take_run(self, row: Row, seen: SeenRun) -> None:
        span = seen.span
        if trace := self._trace_of(seen.run, span):
            self._files_of_use.add(row.file)
            session = self._store.session_of(span) if trace == span.trace else ""
            self._joiner.add(Piece(row, None, [seen.run], span.start, span.end, span.id, trace, session))

    def _trace_of(self, run: SpanRun, span: Span) -> str:
        """Its own if that has a request. Without a span around the agent, each run is a trace apart from its call's."""
        own = "SELECT kept_in FROM requests WHERE trace = ?"
        found = self._query(f"{own} AND start <= ? ORDER BY start DESC LIMIT 1", (span.trace, run.started)).fetchone()
        if found := found or self._query(f"{own} LIMIT 1", (span.trace,)).fetchone():
            return as_text(found[0])
        asked = name_and_arguments(call_from_object(run.tool, run.arguments))
        key = ("call", run.tool, run.call_id) if run.call_id else ("asked", asked)
        latest = "SELECT trace FROM sightings WHERE key = ? AND start <= ? ORDER BY start DESC LIMIT 1"
        found = self._query(latest, (hash(key), run.started)).fetchone()
        return as_text(found and found[0])

    def _note_gap(self, row: Row, gap: str) -> None:
        first, spans = self._gaps.get((row.file, gap), (row, 0))
        self._gaps[row.file, gap] = min(first, row, key=lambda each: each.index_in_file), spans + 1
