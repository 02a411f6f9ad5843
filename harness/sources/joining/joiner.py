"""Join the pieces of a log into conversations, whatever their order, so that each call and each fault counts once.

Each request is linked to the exchange that it carries on from, by the clues of clues.py. Linked pieces, and those of
one trace or session, make a transcript. The Trace then works out the rest, as it does for a cassette.
"""

import marshal
from array import array
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.sources.joining.clues import Clues, Strength, clues_of
from harness.sources.joining.groups import PieceGroups
from harness.sources.joining.sharing import share
from harness.sources.on_disk import packed, temporary_database, unpacked
from harness.sources.protocol import Piece, Transcript

_MOST_CANDIDATES = 32  # keeps thousands of conversations that begin alike linear
_LONGEST_WAIT_FOR_A_RETRY = 600  # seconds
_MOST_BYTES_FOR_AN_ID = 16 * 2**20  # an id that a whole service shares names no conversation
_LARGEST_TRANSCRIPT = 12 * 2**20  # bytes, less what repeats. An agent that never stops is checked in parts
_WORTH_SHARING = 2**15  # bytes
_NO_CLUES = Clues(0, 0, 0, [], [], [])

_SCHEMA = """
CREATE TABLE contents (number INTEGER PRIMARY KEY, piece);
CREATE TABLE pieces (
    number INTEGER PRIMARY KEY, time, is_timed, trace, session, user, agent,
    end_time, content_hash, history, length, has_failed, size, clues_left, clues_sought
);
CREATE INDEX alike ON pieces (content_hash, time);
CREATE TABLE clues (clue, time, number, PRIMARY KEY (clue, time, number)) WITHOUT ROWID;
"""
_COLUMNS = "number, pieces.time, is_timed, trace, session, user, agent"


class _IndexedPiece(NamedTuple):
    """What decides between pieces that left the same clue. The ids are hashes, and 0 where there is none."""

    number: int
    time: float
    """Its number, if the log gives no time."""
    is_timed: bool
    trace: int
    session: int
    user: int
    agent: int

    def may_join(self, other: "_IndexedPiece") -> bool:
        ids = (self.session, other.session), (self.user, other.user)
        return not any(ours and theirs and ours != theirs for ours, theirs in ids)

    def likeness(self, other: "_IndexedPiece") -> tuple[bool, ...]:
        return (
            self.trace == other.trace,
            self.session == other.session,
            self.user == other.user,
            self.agent == other.agent,
        )


class Joiner:
    """Takes the pieces of one kind of log, and then gives their transcripts, once."""

    def __init__(self) -> None:
        self._database = temporary_database(_SCHEMA)
        self._query = self._database.execute
        self._parents = array("i")
        """For each piece, the one that it carries on from, or -1."""
        self._groups = PieceGroups()
        self._retries = array("i")
        """For a request that failed, the next attempt. Otherwise -1."""

    def close(self) -> None:
        self._database.close()

    def add(self, piece: Piece) -> None:
        """A piece that has been added already is dropped."""
        try:
            clues = clues_of(piece.exchange, is_prepared=piece.is_prepared) if piece.exchange else _NO_CLUES
            content = packed(piece._replace(row=piece.row._replace(value=None)))
        except RecursionError:
            raise UsageError(f"{piece.row.place}: nested too deeply") from None
        number = len(self._parents)
        indexed, content_hash = _indexed(piece, number), _content_hash(piece, clues)
        if self._is_a_duplicate(piece, content_hash):
            return
        self._parents.append(-1)
        self._groups.add()
        self._retries.append(-1)
        has_failed = bool(piece.exchange and piece.exchange.reply and piece.exchange.reply.error)
        details = piece.end_time or indexed.time, content_hash, clues.history, clues.length, has_failed, len(content)
        values = *indexed, *details, marshal.dumps(clues.left), marshal.dumps(clues.sought)
        self._query("INSERT INTO contents VALUES (?, ?)", (number, content))
        self._query(f"INSERT INTO pieces VALUES ({', '.join('?' * len(values))})", values)
        left = [(clue, indexed.time, number) for clue in (*clues.left, *clues.left_for_branches)]
        self._database.executemany("INSERT OR IGNORE INTO clues VALUES (?, ?, ?)", left)

    def transcripts(self) -> Iterator[Transcript]:
        """In the order of their first rows."""
        self._link_retries()
        for strength in Strength:
            self._link_by(strength)
        self._join_by_id("trace")
        self._join_by_id("session")
        self._query("CREATE TABLE members (root, time, number, PRIMARY KEY (root, time, number)) WITHOUT ROWID")
        self._database.create_function("root_of", 1, self._groups.root_of)
        self._query("INSERT INTO members SELECT root_of(number), time * is_timed, number FROM pieces")
        for _, members in groupby(self._query("SELECT * FROM members ORDER BY 1, 2, 3"), itemgetter(0)):
            by_time = [number for _, _, number in members]
            yield from map(_transcript_of, self._loaded(self._in_order(by_time)))

    def _is_a_duplicate(self, piece: Piece, content_hash: int) -> bool:
        """Whether a piece with the same content has the same id, or overlaps it in time."""
        if piece.time is None:
            found = self._query("SELECT 1 FROM pieces WHERE content_hash = ? LIMIT 1", (content_hash,)).fetchone()
            return bool(found) and _has_an_id(piece)
        latest = "SELECT time, end_time FROM pieces WHERE content_hash = ? AND time <= ? ORDER BY time DESC LIMIT 2"
        end = piece.end_time or piece.time
        others = self._query(latest, (content_hash, end))
        return any(start == piece.time or (start < end and other_end > piece.time) for start, other_end in others)

    def _link_retries(self) -> None:
        """A request that failed goes with the next one that is the same, which takes its place in the conversation."""
        self._query("CREATE INDEX same_request ON pieces (history, time)")
        failures = self._query(f"SELECT {_COLUMNS}, history FROM pieces WHERE has_failed")
        same = f"SELECT {_COLUMNS} FROM pieces WHERE history = ? AND"
        for *values, history in failures:
            failed = _IndexedPiece(*values)
            later = f"{same} time >= ? ORDER BY time LIMIT {_MOST_CANDIDATES}"
            retry = self._best_match(failed, self._query(later, (history, failed.time)))
            if not (retry or failed.is_timed):  # the log may have its newest row first
                earlier = f"{same} time < ? ORDER BY time DESC LIMIT {_MOST_CANDIDATES}"
                retry = self._best_match(failed, self._query(earlier, (history, failed.time)))
            if retry and not (failed.is_timed and retry.time - failed.time > _LONGEST_WAIT_FOR_A_RETRY):
                self._retries[failed.number] = retry.number
                self._groups.unite(failed.number, retry.number)
                self._remove_clues_of(failed)

    def _link_by(self, strength: Strength) -> None:
        """Shorter histories choose first, so that a request cannot take the place of the one before it."""
        requests = f"SELECT {_COLUMNS}, clues_sought FROM pieces WHERE history ORDER BY length, time"
        for *values, sought in self._query(requests):
            number = values[0]
            if self._parents[number] >= 0 or self._retries[number] >= 0:
                continue
            child = _IndexedPiece(*values)
            for clue in marshal.loads(sought)[strength]:
                if parent := self._parent_by(clue, child, strength):
                    self._parents[number] = parent.number
                    self._groups.unite(number, parent.number)
                    self._remove_clues_of(parent)
                    break

    def _parent_by(self, clue: int, child: _IndexedPiece, strength: Strength) -> _IndexedPiece | None:
        """An earlier piece if there is one. Only an exact clue outweighs the clock, which two servers may not share."""
        left_it = f"SELECT {_COLUMNS} FROM clues JOIN pieces USING (number) WHERE clue = ? AND clues.time"
        earlier = f"{left_it} <= ? ORDER BY clues.time DESC LIMIT {_MOST_CANDIDATES}"
        parent = self._best_match(child, self._query(earlier, (clue, child.time)))
        if parent or (child.is_timed and strength != Strength.EXACT):
            return parent
        later = f"{left_it} > ? ORDER BY clues.time LIMIT {_MOST_CANDIDATES}"
        return self._best_match(child, self._query(later, (clue, child.time)))

    def _best_match(self, piece: _IndexedPiece, found: Iterable[tuple[int, ...]]) -> _IndexedPiece | None:
        """The one that it may join and is most like. Among equals, the first wins."""
        candidates = map(_IndexedPiece._make, found)
        others = (other for other in candidates if self._groups.can_unite(piece.number, other.number))
        return max(filter(piece.may_join, others), key=piece.likeness, default=None)

    def _remove_clues_of(self, piece: _IndexedPiece) -> None:
        """Only one request carries on from it. Any other is a branch, and the clues for those stay."""
        (left,) = self._query("SELECT clues_left FROM pieces WHERE number = ?", (piece.number,)).fetchone()
        rows = [(clue, piece.time, piece.number) for clue in marshal.loads(left)]
        self._database.executemany("DELETE FROM clues WHERE clue = ? AND time = ? AND number = ?", rows)

    def _join_by_id(self, column: str) -> None:
        """Each piece joins the one before it with the same id. Where too many share an id, only runs of tools do."""
        is_small = f"SUM(size) OVER (PARTITION BY {column}) <= {_MOST_BYTES_FOR_AN_ID}"
        members = f"SELECT {column}, {is_small} OR NOT history, {_COLUMNS} FROM pieces WHERE {column} ORDER BY 1, time"
        for _, group in groupby(self._query(members), itemgetter(0)):
            before = None
            for _, should_join, *values in group:
                piece = _IndexedPiece(*values)
                if before and should_join and piece.may_join(before):
                    if self._groups.can_unite(before.number, piece.number):
                        self._groups.unite(before.number, piece.number)
                    piece = piece._replace(session=piece.session or before.session, user=piece.user or before.user)
                before = piece

    def _in_order(self, numbers: list[int]) -> list[int]:
        """In the order given, except that each comes after its parent, and after its attempts that failed."""
        after: dict[int, list[int]] = {number: [] for number in numbers}
        for number in numbers:
            if self._retries[number] >= 0:
                after[self._retries[number]].append(number)
        for number in numbers:  # the attempts that failed get the parent of the last one
            attempts = [number] if self._retries[number] < 0 else []
            while attempts:
                attempt = attempts.pop()
                attempts += after[attempt]
                self._parents[attempt] = self._parents[number]
        ordered: dict[int, None] = {}
        waiting = numbers[::-1]
        while waiting:
            before = [*reversed(after[waiting[-1]]), self._parents[waiting[-1]]]
            if first := [number for number in before if number >= 0 and number not in ordered]:
                waiting += first
            else:
                ordered[waiting.pop()] = None
        return list(ordered)

    def _loaded(self, numbers: list[int]) -> Iterator[list[Piece]]:
        """All at once, unless they are too large for that."""
        pieces: dict[int, Piece] = {}
        sizes: dict[int, int] = {}
        held = 0.0
        for number in numbers:
            if held > _LARGEST_TRANSCRIPT:
                yield list(pieces.values())
                pieces, held = {}, 0
            (content,) = self._query("SELECT piece FROM contents WHERE number = ?", (number,)).fetchone()
            piece = pieces[number] = unpacked(content)
            sizes[number] = len(content)
            held += len(content)
            parent = pieces.get(self._parents[number])
            if parent and parent.exchange and len(content) > _WORTH_SHARING:
                held -= share(piece.exchange.request, parent.exchange.request) * sizes[self._parents[number]]
        yield list(pieces.values())


def _indexed(piece: Piece, number: int) -> _IndexedPiece:
    session, agent = piece.session, 0
    if piece.exchange:
        request = piece.exchange.request
        session = session or request.conversation or ""
        prompt = request.messages[0].text if request.messages and request.messages[0].role == "system" else ""
        agent = hash((prompt, *(request.tools or ())))
    time = number if piece.time is None else piece.time
    ids = hash(piece.trace), hash(session), hash(piece.user), agent
    return _IndexedPiece(number, time, piece.time is not None, *ids)


def _content_hash(piece: Piece, clues: Clues) -> int:
    """A hash of its content and ids. Within a trace the reply's id does not count, since an outer span may lack it."""
    reply = piece.exchange.reply if piece.exchange else None
    reply_id = reply.id if reply and not piece.trace else ""
    runs = [(run.tool, run.started, repr(run.arguments)) for run in piece.runs]
    return hash((clues.history, clues.reply, reply_id, piece.id, piece.trace, piece.session, piece.user, *runs))


def _has_an_id(piece: Piece) -> bool:
    """Without an id or a time, two rows of the same content may be two users who said the same."""
    reply = piece.exchange.reply if piece.exchange else None
    return bool(piece.id or piece.trace or piece.session or (reply and reply.id))


def _transcript_of(pieces: list[Piece]) -> Transcript:
    exchanges = [piece.exchange for piece in pieces if piece.exchange]
    rows = [piece.row for piece in pieces if piece.exchange]
    runs = sorted((run for piece in pieces for run in piece.runs), key=lambda run: run.started)
    return Transcript.starting_at(rows[0] if rows else pieces[0].row, exchanges, runs)._replace(rows=rows)
