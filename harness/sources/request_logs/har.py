"""HAR files, which browsers and proxies save. Each entry is an HTTP request, and some of those are for a model."""

import gzip
import zlib
from base64 import b64decode
from collections.abc import Iterator
from io import BytesIO

from harness.base.errors import UsageError
from harness.base.files import read_to_limit
from harness.base.jsonvalues import Json, JsonObject, parse
from harness.model.cassettes.exchanges import unreadable_reply
from harness.model.cassettes.store import GZIP_MAGIC
from harness.sources.logged.replies import failure
from harness.sources.logged.values import seconds
from harness.sources.protocol import Piece, Row, Source
from harness.sources.traffic import Traffic
from harness.wire import HttpRequest, HttpResponse, route_of
from harness.wire.fields import as_count, as_object, as_objects, as_text

_WITH_CONTENT = "save the HAR with its content"


def _recognises(value: Json) -> bool:
    return isinstance(value, dict) and "log" in value and "entries" in as_object(value["log"])


def _read(rows: Iterator[Row]) -> Iterator[Piece | UsageError]:
    for row in rows:
        if _recognises(row.value) and isinstance(row.value["log"]["entries"], list):
            yield from _read_archive(row)
        else:
            yield UsageError(f"{row.place}: not a HAR: it has no list of log.entries")


def _read_archive(archive: Row) -> Iterator[Piece | UsageError]:
    traffic, pieces, problems = Traffic(), [], []
    for index, entry in enumerate(archive.value["log"]["entries"]):
        row = archive.element(index, entry)
        try:
            if piece := _piece(row, traffic):
                pieces.append(piece)
        except UsageError as error:
            problems.append(UsageError(f"{row.place}: {error}"))
    problems += traffic.unsupported(archive.place)
    if not (pieces or problems):
        yield UsageError(f"{archive.place}: the HAR holds no request to a model")
    yield from problems
    yield from pieces  # only now, since a reply that is made in the background comes in a later entry


def _piece(row: Row, traffic: Traffic) -> Piece | None:
    entry = as_object(row.value)
    sent, got = as_object(entry.get("request")), as_object(entry.get("response"))
    if not sent.get("url"):
        raise UsageError("is not an entry with a request")
    posted, content = as_object(sent.get("postData")), as_object(got.get("content"))
    request = HttpRequest(as_text(sent.get("method")).upper(), as_text(sent["url"]), _headers(sent), b"")
    try:
        request = HttpRequest(request.method, request.url, request.headers, _body(posted))
        received = _body(content)
    except UsageError:
        if route_of(request).kind == "model" or _would_be_for_a_model(request):
            raise
        return None
    route = route_of(request)
    if not request.body and _would_be_for_a_model(request):
        raise UsageError(f"the request's body was left out; {_WITH_CONTENT}")
    status = as_count(got.get("status")) or 0
    headers = {"content-type": as_text(content.get("mimeType"))} | _headers(got)
    response = HttpResponse(status if status > 0 else 599, headers, received)
    if route.kind == "model" and 0 < status < 400 and not response.body:
        raise UsageError(f"the response's body was left out; {_WITH_CONTENT}")
    if not (exchange := traffic.take(request, response, route)):
        return None
    if status <= 0:
        exchange.reply = failure(got.get("_error") or got.get("_failureText") or "no response came")
    elif problem := unreadable_reply(exchange):
        raise UsageError(problem)
    return Piece(row, exchange, time=seconds(entry.get("startedDateTime")))


def _would_be_for_a_model(request: HttpRequest) -> bool:
    body = b'{"model": "", "messages": [], "input": [], "contents": []}'
    return route_of(HttpRequest(request.method, request.url, request.headers, body)).kind == "model"


def _headers(message: JsonObject) -> dict[str, str]:
    headers = as_objects(message.get("headers"))
    return {as_text(header.get("name")).lower(): as_text(header.get("value")) for header in headers}


def _body(content: JsonObject) -> bytes:
    """A HAR should hold it uncompressed, but some proxies keep it as it came. Polly.js keeps a list of chunks."""
    text = as_text(content.get("text"))
    is_base64 = "base64" in (content.get("encoding"), content.get("_encoding"))
    if not (is_base64 or content.get("_isBinary")):
        return text.encode(errors="backslashreplace")
    try:
        chunks = map(as_text, parse(text)) if text.startswith("[") else [text]
        data = b"".join(b64decode(chunk) if is_base64 else bytes.fromhex(chunk) for chunk in chunks)
        return read_to_limit(gzip.GzipFile(fileobj=BytesIO(data))) if data.startswith(GZIP_MAGIC) else data
    except (ValueError, OSError, EOFError, zlib.error) as error:
        raise UsageError(f"a body is not valid base64 or gzip: {error}") from None


HAR = Source(recognises=_recognises, read=_read)
