"""From the rows of every file to transcripts: read each span once, and hand it to the Joiner as a piece."""

from collections.abc import Iterator
from contextlib import closing

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json
from harness.base.text import count
from harness.sources.joining.joiner import Joiner
from harness.sources.on_disk import ListOnDisk
from harness.sources.protocol import Piece, Row, Transcript
from harness.sources.spans.content import unread
from harness.sources.spans.content.events import is_of_a_request
from harness.sources.spans.content.failures import failure_of
from harness.sources.spans.content.requests import SeenRequest, read_request_span
from harness.sources.spans.content.tool_spans import SeenRun, read_tool_span
from harness.sources.spans.duplicates import distinct_requests, distinct_runs
from harness.sources.spans.exports import spans_in
from harness.sources.spans.histories import with_whole_histories
from harness.sources.spans.request_index import RequestIndex
from harness.sources.spans.span import Span
from harness.sources.spans.store import SpanStore, StoredSpan
from harness.sources.spans.tying_runs import with_runs_tied
from harness.trace.messages import Exchange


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
        self._store, self._index, self._joiner = SpanStore(), RequestIndex(), Joiner()
        self._waiting = ListOnDisk()
        """Runs, and requests that cannot be read, wait until every other request is known."""
        self._files: dict[str, None] = {}
        self._files_with_content: set[str] = set()
        self._has_content = False
        self._gaps: dict[tuple[str, str], tuple[Row, int]] = {}
        """By file and cause: the first row, and the number of spans."""

    def close(self) -> None:
        for part in (self._store, self._index, self._joiner, self._waiting):
            part.close()

    def add(self, row: Row, value: Json) -> None:
        for found in spans_in(value):
            if isinstance(found, Span):
                self._store.add_span(row, found)
            elif is_of_a_request(found):
                self._files_with_content.add(row.file)
                self._store.add_record(row, found)
        self._files[row.file] = None

    def transcripts(self) -> Iterator[Transcript | UsageError]:
        for cluster in self._store.clusters():
            yield from self._take(cluster)
        for row, seen in self._waiting:
            if isinstance(seen, SeenRun):
                self._take_run(row, seen)
            elif not self._is_no_loss(seen):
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
            if file not in self._files_with_content:
                yield UsageError(f"{file}: {unread.NOTHING_TO_CHECK}")

    def _take(self, cluster: list[StoredSpan]) -> Iterator[UsageError]:
        requests, runs, rows = [], [], {span.id: row for row, span, _ in cluster}
        for row, span, kind in cluster:
            try:
                if kind == "model":
                    self._files_with_content.add(row.file)
                    requests.append(read_request_span(span))
                elif run := read_tool_span(span):
                    runs.append(run)
            except (UsageError, RecursionError) as error:
                yield UsageError(f"{row.place}: span {span.name!r}: {_cause_of(error)}")
        ancestors = {span.id: self._store.ancestors_of(span) for _, span, _ in cluster} if len(cluster) > 1 else {}

        def is_inside(inner: Span, outer: Span) -> bool:
            return outer.id in ancestors.get(inner.id, ())

        for run in distinct_runs(runs, is_inside):
            self._waiting.add((rows[run.span.id], run))
        for seen in distinct_requests(requests, is_inside):
            if seen.exchange:
                yield from self._take_request(rows[seen.span.id], seen, seen.exchange)
            else:
                self._waiting.add((rows[seen.span.id], seen))

    def _is_no_loss(self, seen: SeenRequest) -> bool:
        """For a request that cannot be read. Some instrumentations record the messages only once there is a reply."""
        span = seen.span
        if self._has_content and failure_of(span) and seen.gap == unread.no_content(span):
            return True
        return self._index.has_the_reply_of(span)

    def _take_request(self, row: Row, seen: SeenRequest, exchange: Exchange) -> Iterator[UsageError]:
        span = seen.span
        self._has_content = True
        if not self._index.add(span, exchange):
            return
        if seen.gap:
            self._note_gap(row, seen.gap)
        trace, session = span.trace or span.id, self._store.session_of(span)
        try:
            self._joiner.add(Piece(row, exchange, (), span.start, span.end, span.id, trace, session))
        except UsageError as error:
            yield error

    def _take_run(self, row: Row, seen: SeenRun) -> None:
        span = seen.span
        if trace := self._index.trace_for(seen.run, span):
            self._files_with_content.add(row.file)
            session = self._store.session_of(span) if trace == span.trace else ""
            self._joiner.add(Piece(row, None, [seen.run], span.start, span.end, span.id, trace, session))

    def _note_gap(self, row: Row, gap: str) -> None:
        first, spans = self._gaps.get((row.file, gap), (row, 0))
        self._gaps[row.file, gap] = min(first, row, key=lambda each: each.index_in_file), spans + 1
