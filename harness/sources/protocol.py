"""A source of conversations: one kind of log. Each has a module that builds a `Source`, and reader.py lists it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json
from harness.trace.messages import Exchange
from harness.trace.steps import Run


class Row(NamedTuple):
    """One JSON value of a log: a line, a whole file, or an element where either holds a list of rows."""

    file: str
    index_in_file: int
    """From 0. A line that cannot be read counts too, so that fixing it moves no other."""
    line: int | None
    """None in a file that is one document."""
    index_in_list: int | None
    value: Json

    @property
    def place(self) -> str:
        """For a message about the row, such as "log.jsonl:7" or "log.json[2]"."""
        place = f"{self.file}:{self.line}" if self.line else self.file
        return place if self.index_in_list is None else f"{place}[{self.index_in_list}]"

    def element(self, index: int, value: Json) -> "Row":
        """One of the records that it wraps, such as an entry of a HAR, as a row of its own."""
        if self.line or self.index_in_list is not None:
            return self._replace(value=value)
        return Row(self.file, index, None, index, value)


class Piece(NamedTuple):
    """A part of a conversation: one request with its reply, or runs of tools, or both.

    A source yields pieces in any order, and joining.py makes the transcripts, from all the files that are read.
    """

    row: Row
    exchange: Exchange | None = None
    runs: Sequence[Run] = ()
    time: float | None = None
    """When it began, in seconds since the epoch."""
    end_time: float | None = None
    id: str = ""
    """The log's own name for it, which keeps two pieces of the same content apart. Without one, two that overlap in
    time count once, as when nested spans both record a request."""
    trace: str = ""
    """Pieces of one trace are one transcript. A conversation may go on in another trace."""
    session: str = ""
    """The id of a session or thread. Pieces of one are one transcript, and those of two never are."""
    user: str = ""
    """Pieces of two users are never one transcript."""
    is_prepared: bool = False
    """Whether its history may have been written beforehand, so that a reply unlike the logged one is no fault."""


class Transcript(NamedTuple):
    """One conversation, and the place of its first row."""

    file: str
    index_in_file: int
    line: int | None
    exchanges: list[Exchange]
    runs: Sequence[Run] = ()
    """The runs of tools that the log records, in the order in which they began."""
    rows: Sequence[Row] = ()
    """Where it was joined from pieces: the row of each exchange, without its value."""
    watched: frozenset[str] = frozenset()
    """The tools of which the log records every run, each with its arguments and its outcome."""

    @classmethod
    def starting_at(cls, row: Row, exchanges: list[Exchange], runs: Sequence[Run] = ()) -> "Transcript":
        return cls(row.file, row.index_in_file, row.line, exchanges, runs)

    @property
    def name(self) -> str:
        return f"{self.file}:{self.line}" if self.line else f"{self.file}[{self.index_in_file}]"


@dataclass(frozen=True)
class Source:
    recognises: Callable[[Json], bool]
    """Whether a row with this value is its own. It is asked about every row, so it should be cheap."""
    read: Callable[[Iterator[Row]], Iterator[Transcript | Piece | UsageError]]
    """Gets the rows of one file from one that it recognises until one that another source does, and changes none.

    It yields each conversation as soon as that is complete, so that a long log is not held in memory. Where a row
    is only part of a conversation, it yields a Piece. For what it cannot read, which includes rows that nobody
    recognises, it yields an error that names the place, and goes on.
    """
    finish: Callable[[Transcript], Transcript | None] = lambda transcript: transcript
    """Gets each transcript that was joined from its pieces, and may change it or leave it out."""
    reads_files_together: bool = False
    """Whether `read` gets all its rows at once, after the last file."""
    skips_bookkeeping: bool = False
    """Whether `read` skips lines such as `{"type": "session_start"}`, and so gets those before its first row too."""


def each_row(rows: Iterable[Row], read: Callable[[Row], Iterable[Piece]]) -> Iterator[Piece | UsageError]:
    """The pieces that `read` finds in each row. Where it raises a UsageError, that is given with the row's place."""
    for row in rows:
        try:
            yield from read(row)
        except UsageError as error:
            yield UsageError(f"{row.place}: {error}")
