"""Look up the requests that have been read, to find a span that repeats one, or the one that asked for a run."""

from collections.abc import Hashable

from harness.sources.on_disk import temporary_database
from harness.sources.spans.content.tool_spans import SpanRun
from harness.sources.spans.duplicates import content_key, last_call_id
from harness.sources.spans.kinds import instrumentation_of
from harness.sources.spans.span import Span
from harness.trace.messages import Exchange, call_from_object, name_and_arguments, whole_message
from harness.wire.fields import as_text

_SKEW = 1  # seconds between two instrumentations' spans of one request, or between two clocks

_SCHEMA = """
CREATE TABLE request_keys (key, start, instrumentation, trace, call_id);
CREATE INDEX by_key ON request_keys (key, start);
CREATE TABLE requests (trace, start, kept_in, PRIMARY KEY (trace, start)) WITHOUT ROWID;
"""


class RequestIndex:
    """Takes the spans of one trace after another."""

    def __init__(self) -> None:
        self._database = temporary_database(_SCHEMA)
        self._query = self._database.execute
        self._trace = ""
        self._first_spans: dict[int, tuple[int, str]] = {}
        """For each content in the current trace, the instrumentation and the id of the first span that had it."""

    def close(self) -> None:
        self._database.close()

    def add(self, span: Span, exchange: Exchange) -> bool:
        """Returns whether the request is new, and not one that an earlier span has recorded too."""
        trace, content, call_id = span.trace or span.id, content_key(exchange), last_call_id(exchange)
        if self._repeats_one_of_its_trace(span, hash((content, call_id))):
            return False
        other_trace = self._other_trace_with(span, content, call_id)
        kept_in = other_trace or trace
        self._query("INSERT OR IGNORE INTO requests VALUES (?, ?, ?)", (span.trace, span.start or 0, kept_in))
        if other_trace:
            return False
        details = span.start or 0, instrumentation_of(span), trace, call_id and hash(call_id)
        rows = [(hash(key), *details) for key in {content, *_keys_of_reply(exchange)}]
        self._database.executemany("INSERT INTO request_keys VALUES (?, ?, ?, ?, ?)", rows)
        return True

    def has_the_reply_of(self, span: Span) -> bool:
        """Whether another trace holds the reply whose id this span names."""
        return bool(self._other_trace_with(span, ("reply", as_text(span.first("gen_ai.response.id")))))

    def trace_for(self, run: SpanRun, span: Span) -> str:
        """Its own if that has a request. Without a span around the agent, each run is a trace apart from its call's."""
        own = "SELECT kept_in FROM requests WHERE trace = ?"
        found = self._query(f"{own} AND start <= ? ORDER BY start DESC LIMIT 1", (span.trace, run.started)).fetchone()
        found = found or self._query(f"{own} LIMIT 1", (span.trace,)).fetchone()
        if not found:
            asked = name_and_arguments(call_from_object(run.tool, run.arguments))
            key = ("call", run.tool, run.call_id) if run.call_id else ("asked", asked)
            latest = "SELECT trace FROM request_keys WHERE key = ? AND start <= ? ORDER BY start DESC LIMIT 1"
            found = self._query(latest, (hash(key), run.started)).fetchone()
        return as_text(found[0]) if found else ""

    def _repeats_one_of_its_trace(self, span: Span, content: int) -> bool:
        """A logger may make its span after the request, so the two need not overlap."""
        if self._trace != span.trace or not span.trace:
            self._trace, self._first_spans = span.trace, {}
        instrumentation, first_id = self._first_spans.setdefault(content, (instrumentation_of(span), span.id))
        return first_id == span.parent or instrumentation != instrumentation_of(span)

    def _other_trace_with(self, span: Span, key: Hashable, call_id: str = "") -> str:
        """Two instrumentations may each begin a trace of their own for one request."""
        if not span.start:
            return ""
        nearby = """SELECT instrumentation, trace, call_id FROM request_keys
            WHERE key = ? AND start BETWEEN ? AND ? LIMIT 32"""
        earliest, latest = span.start - _SKEW, min(span.start + _SKEW, span.end or span.start)
        for instrumentation, trace, other_id in self._query(nearby, (hash(key), earliest, latest)).fetchall():
            has_another_call = call_id and other_id and other_id != hash(call_id)
            if trace != span.trace and instrumentation != instrumentation_of(span) and not has_another_call:
                return as_text(trace)
        return ""


def _keys_of_reply(exchange: Exchange) -> list[Hashable]:
    keys: list[Hashable] = []
    if exchange.reply and exchange.reply.id:
        keys.append(("reply", exchange.reply.id))
    if said := whole_message(exchange):
        for call in said.calls:
            keys += [("call", call.name, call.id), ("asked", name_and_arguments(call))]
    return keys
