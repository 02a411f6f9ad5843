"""Keep spans on disk until all have been read, and give them back trace by trace, each with its log records."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from harness.sources.on_disk import packed, temporary_database, unpacked
from harness.sources.protocol import Row
from harness.sources.spans.agent_spans import requests_within
from harness.sources.spans.content.events import by_request, with_event_attributes
from harness.sources.spans.kinds import Kind, kind_of
from harness.sources.spans.span import Event, Span

_SESSION_KEYS = (
    *("gen_ai.conversation.id", "session.id", "langfuse.session.id", "gcp.vertex.agent.session_id"),
    "traceloop.association.properties.session_id",
)
_MOST_AT_ONCE = 200
_MOST_ANCESTORS = 100

_SCHEMA = """
CREATE TABLE spans (trace, id, start, parent, kind, session, content, PRIMARY KEY (trace, id, start)) WITHOUT ROWID;
CREATE TABLE records (trace, span, time, content, content_hash UNIQUE);
CREATE INDEX of_span ON records (trace, span, time);
CREATE TABLE contents (content);
"""


class StoredSpan(NamedTuple):
    row: Row
    span: Span
    kind: Kind


class _Ancestor(NamedTuple):
    id: str
    parent: str
    kind: Kind | None
    session: str


def _session_named_by(span: Span) -> str:
    session = span.first(*_SESSION_KEYS)
    return ascii(session) if session else ""


class SpanStore:
    def __init__(self) -> None:
        self._database = temporary_database(_SCHEMA)
        self._query = self._database.execute
        self._unnamed = 0
        self._has_records = False

    def close(self) -> None:
        self._database.close()

    def add_span(self, row: Row, span: Span) -> None:
        """One that was exported twice is kept once. The content is kept only for a span of some Kind."""
        span = with_event_attributes(span)
        if not span.id:
            self._unnamed += 1
            span = span._replace(id=f"#{self._unnamed}")
        self._insert(row, span, kind_of(span))

    def _insert(self, row: Row, span: Span, kind: Kind | None) -> None:
        content = self._keep((row, span)) if kind else None
        values = span.trace, span.id, span.start or 0, span.parent, kind, _session_named_by(span), content
        self._query("INSERT OR IGNORE INTO spans VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def add_record(self, row: Row, record: Event) -> None:
        self._has_records = True
        content_hash = hash(repr(record)) if record.time and record.span else None
        values = record.trace, record.span, record.time, self._keep((row, record)), content_hash
        self._query("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?)", values)

    def clusters(self) -> Iterator[list[StoredSpan]]:
        """Spans of one trace that overlap in time, and so may have seen the same thing."""
        self._add_spans_for_stray_records()
        self._add_spans_for_agents()
        cluster: list[StoredSpan] = []
        end = 0.0
        for kind, content in self._query(
            "SELECT kind, content FROM spans WHERE kind IN ('model', 'tool') ORDER BY trace, start, content"
        ):
            row, span = self._kept(content)
            is_apart = cluster and (span.trace != cluster[0].span.trace or (span.start or 0) > end)
            if is_apart or len(cluster) == _MOST_AT_ONCE:
                yield cluster
                cluster, end = [], 0.0
            cluster.append(StoredSpan(row, self._with_records(span), kind))
            end = max(end, span.end or span.start or math.inf)
        if cluster:
            yield cluster

    def ancestors_of(self, span: Span) -> set[str]:
        """The ids of those up to the nearest tool's. What lies inside a tool is the work of another agent."""
        ancestors = set()
        for ancestor in self._above(span):
            ancestors.add(ancestor.id)
            if ancestor.kind == "tool":
                break
        return ancestors - {span.id}

    def session_of(self, span: Span) -> str:
        """The outermost that is named. Often only a trace's root names one, and a sub-agent may have its own."""
        sessions = [_session_named_by(span), *(ancestor.session for ancestor in self._above(span))]
        return next(filter(None, reversed(sessions)), "")

    def _above(self, span: Span) -> Iterator[_Ancestor]:
        """From its parent upwards, as far as they were exported."""
        parent = span.parent
        query = "SELECT id, parent, kind, session FROM spans WHERE trace = ? AND id = ?"
        for _ in range(_MOST_ANCESTORS):
            if not (parent and (found := self._query(query, (span.trace, parent)).fetchone())):
                return
            yield (ancestor := _Ancestor(*found))
            parent = ancestor.parent

    def _with_records(self, span: Span) -> Span:
        if not self._has_records:
            return span
        records = [record for _, record in self._records_of(span.trace, span.id)]
        return with_event_attributes(span._replace(events=[*span.events, *records]))

    def _add_spans_for_stray_records(self) -> None:
        """Records can be read without their span, which may not have been exported, or may be the agent's own."""
        has_a_span = "SELECT 1 FROM spans WHERE spans.trace = records.trace AND id = span AND kind IN ('model', 'tool')"
        strays = f"SELECT trace, span, content FROM records WHERE NOT EXISTS ({has_a_span}) ORDER BY 1, 2, time, 3"
        for (trace, parent), found in groupby(self._query(strays), lambda each: each[:2]):
            for request in by_request(self._kept(content) for *_, content in found):
                row, events = request[0][0], [event for _, event in request]
                self.add_span(row, Span(trace, "", parent, events[0].name, events[0].time, events[-1].time, {}, events))

    def _add_spans_for_agents(self) -> None:
        has_a_request = "SELECT 1 FROM spans AS other WHERE other.trace = spans.trace AND kind = 'model'"
        agents = f"SELECT content FROM spans WHERE kind = 'agent' AND NOT EXISTS ({has_a_request}) ORDER BY content"
        for (content,) in self._query(agents).fetchall():
            row, agent = self._kept(content)
            for span in requests_within(agent):
                self._insert(row, span, "model")

    def _records_of(self, trace: str, span: str) -> Iterator[tuple[Row, Event]]:
        found = self._query("SELECT content FROM records WHERE trace = ? AND span = ? ORDER BY time, 1", (trace, span))
        return (self._kept(content) for (content,) in found)

    def _keep(self, value: object) -> int | None:
        return self._query("INSERT INTO contents VALUES (?)", (packed(value),)).lastrowid

    def _kept(self, number: int) -> Any:
        return unpacked(self._query("SELECT content FROM contents WHERE rowid = ?", (number,)).fetchone()[0])
