"""The files of OpenAI's Batch API, and of Anthropic's. Requests and replies are apart, and share a `custom_id`."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import PurePath

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.sources.logged.replies import failure, read_logged_reply
from harness.sources.logged.values import first_of, object_in
from harness.sources.on_disk import packed, temporary_database, unpacked
from harness.sources.protocol import Piece, Row, Source, each_row
from harness.trace.messages import Exchange, Reply, Request
from harness.wire import read_transcript
from harness.wire.fields import as_object, as_text, first_object

_REQUEST_KEYS = ("body", "params")
_REPLY_KEYS = ("response", "error", "result")
_OTHER_ENDPOINTS = re.compile(r"embeddings|moderations|images|videos|(?<!chat)/completions")
_SCHEMA = """
CREATE TABLE requests (file, custom_id, is_answered, row);
CREATE INDEX by_id ON requests (custom_id, file);
CREATE TABLE replies (file, custom_id, row);
"""


def _recognises(value: Json) -> bool:
    return isinstance(value, dict) and "custom_id" in value and bool(_is_request(value) or _is_reply(value))


def _is_request(value: JsonObject) -> bool:
    return bool(first_of(value, _REQUEST_KEYS))


def _is_reply(value: JsonObject) -> bool:
    """A row that holds its messages too is some other log, which happens to have a `custom_id`."""
    return bool(first_of(value, _REPLY_KEYS)) and value.keys().isdisjoint({"messages", "request"})


def _read(rows: Iterator[Row]) -> Iterator[Piece | UsageError]:
    with closing(temporary_database(_SCHEMA)) as database:
        files: dict[str, int] = {}
        for row in rows:
            if not _recognises(row.value):
                yield UsageError(f"{row.place}: not a request or a result of a batch, as the rows before it are")
                continue
            values = files.setdefault(row.file, len(files)), ascii(row.value["custom_id"]), packed(row)
            if _is_request(row.value):
                database.execute("INSERT INTO requests VALUES (?, ?, 0, ?)", values)
            else:
                database.execute("INSERT INTO replies VALUES (?, ?, ?)", values)
        for (output,) in database.execute("SELECT DISTINCT file FROM replies").fetchall():
            try:
                yield from _results(database, output, _input_for(database, output, list(files)))
            except UsageError as error:
                yield error
        for (row,) in database.execute("SELECT row FROM requests WHERE NOT is_answered"):
            yield from each_row([unpacked(row)], _pieces_in)


def _input_for(database: sqlite3.Connection, output: int, names: list[str]) -> int | None:
    """The file that has most of the output's ids. Batches often number theirs alike, and then the names decide."""
    shared = """SELECT requests.file, COUNT(DISTINCT custom_id) FROM replies JOIN requests USING (custom_id)
        WHERE replies.file = ? GROUP BY requests.file"""
    fits = {
        file: (ids, file == output, _likeness(names[file], names[output]), -_size(database, file))
        for file, ids in database.execute(shared, (output,)).fetchall()
    }
    best = [file for file, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        inputs = f"{names[best[0]]} or {names[best[1]]}"
        raise UsageError(f"{names[output]}: may hold the results of {inputs}; check each batch by itself")
    return best[0] if best else None


def _size(database: sqlite3.Connection, file: int) -> int:
    return int(database.execute("SELECT COUNT(*) FROM requests WHERE file = ?", (file,)).fetchone()[0])


def _likeness(one: str, other: str) -> tuple[bool, int]:
    ours, theirs = (set(re.findall(r"[^\W\d_]+|\d+", name)) for name in (one, other))
    return PurePath(one).parent == PurePath(other).parent, len(ours & theirs)


def _results(database: sqlite3.Connection, output: int, input: int | None) -> Iterator[Piece | UsageError]:
    for custom_id, packed_result in database.execute("SELECT custom_id, row FROM replies WHERE file = ?", (output,)):
        result, request = unpacked(packed_result), "custom_id = ? AND file = ?"
        found = database.execute(f"SELECT row FROM requests WHERE {request}", (custom_id, input)).fetchall()
        database.execute(f"UPDATE requests SET is_answered = 1 WHERE {request}", (custom_id, input))
        asked = [unpacked(row) for (row,) in found]
        if any(other.value != asked[0].value for other in asked[1:]):
            yield UsageError(f"{asked[-1].place}: another request of this file has the custom_id {custom_id}")
        elif asked:
            yield from each_row(asked[:1], partial(_pieces_in, result=result))
        else:
            yield from each_row([result], _reply_alone)


def _pieces_in(row: Row, result: Row | None = None) -> Iterator[Piece]:
    if _OTHER_ENDPOINTS.search(as_text(row.value.get("url"))):
        return
    request = read_transcript(object_in(first_of(row.value, _REQUEST_KEYS)))
    try:
        reply = _reply((result or row).value, request.format)
    except UsageError as error:
        raise UsageError(f"its result, {result.place}: {error}" if result else str(error)) from None
    yield Piece(row, Exchange(request, reply), id=as_text(row.value["custom_id"]), is_prepared=True)


def _reply_alone(row: Row) -> Iterator[Piece]:
    """Its request is not known, so it stands as one whose whole history the server holds."""
    body = as_object(as_object(row.value.get("response")).get("body"))
    if "data" in body or "results" in body or "text" in first_object(body.get("choices")):  # another endpoint's
        return
    custom_id = as_text(row.value["custom_id"])
    request = Request("chat", [], previous_reply=f"the input of {custom_id}")
    yield Piece(row, Exchange(request, _reply(row.value, request.format)), id=custom_id)


def _reply(value: JsonObject, format: str) -> Reply | None:
    if value.get("error"):
        return failure(value["error"], as_object(value.get("response")).get("status_code"))
    result = as_object(value.get("result"))
    if result and "message" not in result:
        error = as_object(result.get("error"))
        return failure(error.get("error") or error or result.get("type"))
    logged = result.get("message") or value.get("response")
    return read_logged_reply(logged, format) if logged else None


BATCHES = Source(recognises=_recognises, read=_read, reads_files_together=True)
