"""Find the transcripts in logs and cassettes, and make a Trace of each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import MISSING, Json, JsonObject, format_path, parse, parse_path, value_at
from harness.base.text import clip, count
from harness.checks.trace import Trace
from harness.model.cassettes.store import interactions_in, is_cassette
from harness.sources.rows import Row, files_in, label_of, read_rows
from harness.trace.messages import Exchange, Request, ToolSpec
from harness.wire import UNREADABLE, is_message, read_reply, read_request, read_transcript, route_of

_USUAL_KEYS = ("messages", "traj", "request", "body", "input")
_MOST_PROBLEMS = 100


class Transcript(NamedTuple):
    file: str
    index_in_file: int
    """From 0. A row that cannot be read counts too, so that mending it moves no other."""
    line: int | None
    trace: Trace

    @property
    def name(self) -> str:
        return f"{self.file}:{self.line}" if self.line else f"{self.file}[{self.index_in_file}]"


@dataclass
class LogReader:
    """Reads one transcript at a time, and notes what it cannot read rather than stopping."""

    key: str | None = None
    tools: dict[str, ToolSpec] | None = None
    """Definitions that are added to a transcript's own, and replace those of the same name."""
    files: int = 0
    unreadable: int = 0
    problems: list[str] = field(default_factory=list)
    """The messages for the first of the unreadable."""

    def read(self, names: Iterable[str]) -> Iterator[Transcript]:
        """From files, folders and "-". A file that is named twice is read once."""
        files: list[str] = []
        for name in names:
            try:
                files += files_in(name)
            except UsageError as error:
                self.note(error)
        for name in dict.fromkeys(files):
            self.files += 1
            try:
                yield from self.read_rows(read_rows(name), label_of(name))
            except UsageError as error:
                self.note(error)

    def read_rows(self, rows: Iterable[Row], file: str) -> Iterator[Transcript]:
        index = 0
        for line, value in rows:
            is_collection = self._is_collection(value)
            for position, entry in enumerate(value if is_collection else [value]):
                place = (f"{file}:{line}" if line else file) + (f"[{position}]" if is_collection else "")
                if exchanges := self._exchanges(entry, place):
                    yield Transcript(file, index, line, Trace(exchanges))
                index += 1

    def _is_collection(self, value: Json) -> bool:
        """Whether it is a list of transcripts, rather than one."""
        return isinstance(value, list) and bool(value) and not any(map(is_message, value))

    def _exchanges(self, value: Json, place: str) -> list[Exchange]:
        try:
            if isinstance(value, UsageError):
                raise value
            is_recording = not self.key and is_cassette(value)
            exchanges = self._recorded(value, place) if is_recording else [Exchange(self._logged(value, place))]
        except UsageError as error:
            self.note(error)
            return []
        if self.tools:
            for exchange in exchanges:
                own = exchange.request.tools
                exchange.request.tools = own | self.tools if own else self.tools
        return exchanges

    def _logged(self, row: Json, place: str) -> Request:
        try:
            return read_transcript(_at_key(row, self.key) if self.key else _unwrapped(row))
        except UsageError as error:
            raise UsageError(f"{place}: {error}") from None

    def _recorded(self, cassette: JsonObject, place: str) -> list[Exchange]:
        exchanges: list[Exchange] = []
        unsupported: Counter[str] = Counter()
        for index, (request, response) in enumerate(interactions_in(cassette, place)):
            route = route_of(request)
            if route.kind == "unsupported":
                unsupported[route.format] += 1
            elif route.kind == "model":
                reply = read_reply(route.format, response)
                exchanges.append(Exchange(read_request(route.format, route.body, request.url), reply))
                if (reply.error or "").startswith(UNREADABLE):
                    self.note(f"{place}: interactions[{index}]: {reply.error}")
        for api, requests in unsupported.items():
            self.note(f"{place}: unsupported model API: {api} ({count(requests, 'request')} not checked)")
        if not (exchanges or unsupported):
            self.note(f"{place}: the cassette holds no request to a model")
        return exchanges

    def note(self, problem: UsageError | str) -> None:
        self.unreadable += 1
        if len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(str(problem))


def _unwrapped(row: Json) -> Json:
    """The request body or message list that a row holds under one of the usual keys."""
    if not isinstance(row, dict):
        return row
    for key in _USUAL_KEYS:
        inner = _decoded(row.get(key))
        if isinstance(inner, list):
            return row | {"input" if key == "input" else "messages": inner}
        if isinstance(inner, dict) and not inner.keys().isdisjoint((*_USUAL_KEYS, "contents")):
            return _unwrapped(_with_tools(inner, row))
    if "contents" in row or ("model" in row and "input" in row):
        return row
    if is_message(row):
        raise UsageError("not a transcript, but a single message; gather a conversation's messages in one list")
    raise UsageError(f"not a transcript: no list of messages under a usual key; name one with --key ({_keys(row)})")


def _at_key(row: Json, key: str) -> Json:
    *outer, last = (key,) if isinstance(row, dict) and key in row else parse_path(key) or (key,)
    holder = row
    for depth, step in enumerate((*outer, last)):
        inner = _decoded(value_at(holder, [step]))
        if inner is MISSING:
            where = format_path(outer[:depth]) or "the row"
            raise UsageError(f"{where} has no {step!r} ({_keys(holder)})")
        if depth < len(outer):
            holder = inner
    if isinstance(inner, list):
        return _with_tools((holder if isinstance(holder, dict) else {}) | {"messages": inner}, row)
    return _unwrapped(_with_tools(inner, row)) if isinstance(inner, dict) else inner


def _with_tools(body: JsonObject, row: Json) -> JsonObject:
    return {"tools": row["tools"], **body} if isinstance(row, dict) and "tools" in row else body


def _decoded(value: Json) -> Json:
    """Loggers often keep a request as JSON text inside their own JSON."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):
            return parse(value)
    return value


def _keys(value: Json) -> str:
    return (
        f"its keys: {clip(', '.join(map(str, value)), 100) or 'none'}" if isinstance(value, dict) else "not an object"
    )
