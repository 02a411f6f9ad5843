"""Hand the rows of each file to the sources that recognise them, and gather their transcripts."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from os import PathLike, fspath
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json
from harness.sources.cassettes import CASSETTES
from harness.sources.coding_agents.claude_code import CLAUDE_CODE
from harness.sources.coding_agents.codex import CODEX
from harness.sources.coding_agents.codex_events import CODEX_EVENTS
from harness.sources.coding_agents.lines import is_bookkeeping
from harness.sources.coding_agents.pi import PI
from harness.sources.files import NumberedValue, files_in, label_of, read_values
from harness.sources.joining.joiner import Joiner
from harness.sources.message_logs.lines import MESSAGE_LINES, message_lines_at
from harness.sources.message_logs.rows import MESSAGE_LOGS, message_logs_at
from harness.sources.on_disk import ListOnDisk, full_disk_explained
from harness.sources.protocol import Piece, Row, Source, Transcript
from harness.sources.request_logs.batches import BATCHES
from harness.sources.request_logs.har import HAR
from harness.sources.request_logs.home_made import REQUEST_LOGS
from harness.sources.request_logs.langsmith import LANGSMITH
from harness.sources.request_logs.litellm import LITELLM
from harness.sources.spans import SPANS
from harness.trace.messages import ToolSpec
from harness.wire import is_message

SOURCES = (
    CASSETTES,
    SPANS,
    HAR,
    LITELLM,
    LANGSMITH,
    BATCHES,
    CLAUDE_CODE,
    PI,
    CODEX,
    CODEX_EVENTS,
    REQUEST_LOGS,
    MESSAGE_LINES,
    MESSAGE_LOGS,
)
"""A row goes to the first that recognises it. Message logs recognise the most, so they stay last."""

_MOST_PROBLEMS = 100
_MOST_HEADER_LINES = 10


@dataclass
class LogReader:
    """Reads one transcript at a time, and notes what it cannot read rather than stopping."""

    key: str | None = None
    """Where the messages are in each row. With it, every row is read as a message log."""
    tools: dict[str, ToolSpec] | None = None
    """Definitions that are added to a transcript's own, and replace those of the same name."""
    files: int = 0
    unreadable: int = 0
    problems: list[str] = field(default_factory=list)
    """The messages for the first of the unreadable."""

    def read(self, logs: Iterable[Any]) -> Iterator[Transcript]:
        """From the paths of files and folders, "-", and values such as a file would hold.

        A file that is named twice is read once.
        """
        return self._transcripts(self._files(logs))

    def note(self, problem: UsageError | str) -> None:
        self.unreadable += 1
        if len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(str(problem))

    def _files(self, logs: Iterable[Any]) -> Iterator[Iterator[Row]]:
        seen: set[str] = set()
        for number, log in enumerate(logs, 1):
            if not isinstance(log, str | PathLike):
                yield self._rows([(None, log)], f"<argument {number}>")
                continue
            try:
                names = [name for name in files_in(fspath(log)) if name not in seen]
            except UsageError as error:
                self.note(error)
                continue
            seen.update(names)
            for name in names:
                self.files += 1
                yield self._rows(read_values(name), label_of(name))

    def _transcripts(self, files: Iterable[Iterator[Row]]) -> Iterator[Transcript]:
        """A source may pass over rows, such as requests for embeddings, but not over all that it is given."""
        first_files: dict[Source, str] = {}
        with_results: set[Source] = set()
        with full_disk_explained():
            for source, found in _joined(self._found_in(files, first_files)):
                with_results.add(source)
                if isinstance(found, UsageError):
                    self.note(found)
                else:
                    self._add_tools(found)
                    yield found
        for source, file in first_files.items():
            if source not in with_results:
                self.note(f"{file}: holds no request to a model")

    def _found_in(
        self, files: Iterable[Iterator[Row]], first_files: dict[Source, str]
    ) -> Iterator[tuple[Source, Transcript | Piece | UsageError]]:
        for source, rows in self._rows_by_source(files):
            first = next(rows)
            first_files.setdefault(source, first.file)
            for found in source.read(chain([first], rows)):
                yield source, found
            for row in rows:  # any that the source left
                self.note(f"{row.place}: was not read")

    def _rows_by_source(self, files: Iterable[Iterator[Row]]) -> Iterator[tuple[Source, Iterator[Row]]]:
        sources = [message_lines_at(self.key), message_logs_at(self.key)] if self.key else list(SOURCES)
        put_aside: dict[Source, ListOnDisk] = {}
        with ExitStack() as stack:
            for file in files:
                for source, rows in _grouped_by_source(file, sources):
                    if not source.reads_files_together:
                        yield source, rows
                        continue
                    if source not in put_aside:
                        put_aside[source] = stack.enter_context(closing(ListOnDisk()))
                    for row in rows:
                        try:
                            put_aside[source].add(row)
                        except RecursionError:
                            self.note(f"{row.place}: nested too deeply")
            for source, waiting in put_aside.items():
                if not waiting.is_empty:
                    yield source, iter(waiting)

    def _rows(self, values: Iterable[NumberedValue], file: str) -> Iterator[Row]:
        index = 0
        for line, value in values:
            if isinstance(value, UsageError):
                self.note(value)
                index += 1
            elif _is_list_of_rows(value):
                for position, element in enumerate(value):
                    yield Row(file, index + position, line, position, element)
                index += len(value)
            else:
                yield Row(file, index, line, None, value)
                index += 1

    def _add_tools(self, transcript: Transcript) -> None:
        if self.tools:
            for exchange in transcript.exchanges:
                own = exchange.request.tools
                exchange.request.tools = own | self.tools if own else self.tools


def _joined(
    all_found: Iterable[tuple[Source, Transcript | Piece | UsageError]],
) -> Iterator[tuple[Source, Transcript | UsageError]]:
    """Conversations that are made of pieces come last, since any file may hold another piece."""
    joiners: dict[Source, Joiner] = {}
    with ExitStack() as stack:
        for source, found in all_found:
            if not isinstance(found, Piece):
                yield source, found
                continue
            if source not in joiners:
                joiners[source] = stack.enter_context(closing(Joiner()))
            try:
                joiners[source].add(found)
            except UsageError as error:
                yield source, error
        for source, joiner in joiners.items():
            for transcript in filter(None, map(source.finish, joiner.transcripts())):
                yield source, transcript


def _is_list_of_rows(value: Json) -> bool:
    """As opposed to a list of messages, which is one row."""
    return isinstance(value, list) and bool(value) and not any(map(is_message, value))


def _grouped_by_source(rows: Iterator[Row], sources: list[Source]) -> Iterator[tuple[Source, Iterator[Row]]]:
    """A row that nobody recognises stays with the source of the row before it, or at first with the last source."""
    current = sources[-1]
    head = []
    for row in islice(rows, _MOST_HEADER_LINES):  # the header of a session goes with the messages after it
        head.append(row)
        owner = next((source for source in sources if source.recognises(row.value)), None)
        if owner and owner.skips_bookkeeping:
            current = owner
        if owner or not is_bookkeeping(row.value):
            break

    def source_of(row: Row) -> Source:
        nonlocal current
        for source in sources:
            if source.recognises(row.value):
                is_codex_item = current is CODEX and source is MESSAGE_LINES  # early versions write them bare
                if not is_codex_item:
                    current = source
                break
        return current

    return groupby(chain(head, rows), source_of)
