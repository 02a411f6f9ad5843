"""Cassette files, in vcrpy's own format. Ours read well in a diff; other people's are read as they come."""

import gzip
import io
import json
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.files import MAX_FILE_BYTES, atomic_write, decode, parse_json, read_bytes, read_to_limit
from harness.base.jsonvalues import Json, JsonObject
from harness.model.cassettes.formats.compact.limit import DamagedInteraction
from harness.model.cassettes.formats.compact.reading import CompactReader
from harness.model.cassettes.formats.format_1 import cassette_text
from harness.model.cassettes.formats.scalars import as_utf8
from harness.wire.http import HttpRequest, HttpResponse

FORMATS = (1, 2)
GZIP_MAGIC = b"\x1f\x8b"
_TRANSPORT_HEADERS = ("content-encoding", "content-length", "transfer-encoding")


class Interaction(NamedTuple):
    request: HttpRequest
    response: HttpResponse


def load_cassette(path: Path) -> list[Interaction]:
    return parse_cassette(read_bytes(path), str(path))


def parse_cassette(data: bytes, source: str) -> list[Interaction]:
    return interactions_in(read_document(data, source), source)


def read_document(data: bytes, source: str) -> Json:
    """From YAML or JSON, gzipped or not."""
    text = decode(_gunzipped(data, source) if data.startswith(GZIP_MAGIC) else data, source)
    if text.lstrip().startswith("{"):
        return parse_json(text, source)
    from harness.base.yamlfiles import parse_yaml

    return parse_yaml(text, source)


def is_cassette(document: Json) -> bool:
    if not isinstance(document, dict):
        return False
    return "interactions" in document or ("requests" in document and "responses" in document)


def interactions_in(document: Json, source: str) -> list[Interaction]:
    if not is_cassette(document):
        cause = "it has no 'interactions'" if document else "it is empty"
        raise UsageError(f"{source}: not a vcrpy cassette: {cause}")
    version = document.get("harness_format")
    if version not in (None, *FORMATS):
        raise UsageError(
            f"{source}: cassette format {version} is newer than this harness reads ({FORMATS[-1]}); "
            "upgrade toolcall-harness"
        )
    interactions, reader = [], CompactReader()
    for index, entry in enumerate(_entries(document, source)):
        place = f"{source}: interactions[{index}]"
        try:
            interactions.append(_interaction(entry, reader, place))
        except DamagedInteraction as error:
            raise UsageError(f"{place}: {error}") from None
        except KeyError as error:
            raise UsageError(f"{place}: has no {error}; the cassette is cut off or damaged") from None
        except RecursionError:
            raise UsageError(f"{place}: nested too deeply") from None
        except (TypeError, ValueError, AttributeError, OverflowError):
            raise UsageError(f"{place}: is not a request and a response as vcrpy stores them") from None
    return interactions


def save_cassette(path: Path, interactions: Iterable[Interaction], format: int = FORMATS[-1]) -> None:
    with atomic_write(path) as file:
        file.write(text_in_format(interactions, format))


def text_in_format(interactions: Iterable[Interaction], format: int) -> str:
    from harness.model.cassettes.formats.compact.writing import compact_text  # which a replay does not need

    return cassette_text(interactions) if format == 1 else compact_text(interactions)


def _interaction(entry: JsonObject, reader: CompactReader, place: str) -> Interaction:
    request, response = _request(entry["request"], place), _response(entry["response"], place)
    if "edits" in entry:
        request = replace(request, body=reader.request_body(entry))
    if "pieces" in entry or "echoes" in entry:
        response = replace(response, body=reader.response_body(entry, response.body))
    return Interaction(request, response)


def _entries(document: JsonObject, source: str) -> list[Json]:
    if isinstance(document.get("interactions"), list):
        return list(document["interactions"])
    requests, responses = document.get("requests"), document.get("responses")  # LangChain's layout
    if isinstance(requests, list) and isinstance(responses, list) and len(requests) == len(responses):
        return [{"request": sent, "response": got} for sent, got in zip(requests, responses, strict=True)]
    raise UsageError(f"{source}: not a vcrpy cassette: it holds no list of requests with their responses")


def _request(stored: JsonObject, place: str) -> HttpRequest:
    headers, body = _headers_and_body(stored, place)
    return HttpRequest(stored["method"].upper(), stored["uri"].strip(), headers, body)


def _response(stored: JsonObject, place: str) -> HttpResponse:
    status = stored["status_code"] if "status_code" in stored else stored["status"]["code"]
    return HttpResponse(int(status), *_headers_and_body(stored, place))


def _headers_and_body(stored: JsonObject, place: str) -> tuple[dict[str, str], bytes]:
    headers = {
        name.lower(): ", ".join(map(_header_text, values if isinstance(values, list) else [values]))
        for name, values in (stored.get("headers") or {}).items()
    }
    body = _stored_body(stored)
    if isinstance(body, bytes):
        data = _decompressed(body, headers, place)
    else:
        data = body.encode(errors="backslashreplace") if body else b""
    return {name: value for name, value in headers.items() if name not in _TRANSPORT_HEADERS}, data


def _stored_body(stored: JsonObject) -> Json:
    if "parsed_body" in stored:  # pydantic-ai's serializer
        return json.dumps(stored["parsed_body"], ensure_ascii=False, default=str)
    body = stored["content"] if "content" in stored else stored["body"]
    return body["string"] if isinstance(body, dict) else body


def _header_text(value: Json) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _decompressed(data: bytes, headers: dict[str, str], place: str) -> bytes:
    """Recorders often keep the header of a body that they have decoded, or scrub the header of one they have not."""
    encoding = headers.get("content-encoding", "").lower()
    if data.startswith(GZIP_MAGIC) and (encoding or "json" in headers.get("content-type", "json")):
        return _gunzipped(data, place)
    if encoding in ("br", "zstd", "deflate") and as_utf8(data) is None:
        raise UsageError(
            f"{place}: the body is compressed with {encoding}; record with decode_compressed_response=True"
        )
    return data


def _gunzipped(data: bytes, place: str) -> bytes:
    try:
        plain = read_to_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"{place}: not valid gzip: {error}") from None
    if len(plain) > MAX_FILE_BYTES:
        raise UsageError(f"{place}: unpacks to more than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return plain
