"""HTTP messages as plain data, the same for every transport and for cassettes. Header names are lower-case."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from itertools import pairwise

from harness.base.jsonvalues import Json, JsonObject
from harness.wire.fields import json_text


@dataclass(frozen=True, slots=True)
class HttpRequest:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes


@dataclass(frozen=True, slots=True)
class HttpResponse:
    status: int
    headers: dict[str, str]
    body: bytes
    """Decompressed. For a stream, all of its frames."""
    cuts: tuple[int, ...] = ()
    """The offsets at which the body must reach the client in separate reads."""

    def pieces(self) -> list[bytes]:
        return [self.body[start:end] for start, end in pairwise([0, *self.cuts, len(self.body)])]


@dataclass(frozen=True, slots=True)
class ParsedRequest:
    """A request, taken apart once for all the formats that are asked whether it is theirs."""

    method: str
    """In upper case."""
    url: str
    host: str
    path: str
    """Percent-decoded, and without a slash at its end."""
    headers: dict[str, str]
    body: JsonObject
    """Empty unless the body is a JSON object."""


def body_text(body: bytes) -> str:
    """Without a byte order mark or leading space. The codec that drops the mark is written in Python, and slower."""
    return body.removeprefix(BOM_UTF8).decode(errors="replace").lstrip()


def json_response(status: int, document: Json, headers: dict[str, str] | None = None) -> HttpResponse:
    body = json_text(document).encode(errors="backslashreplace")
    return HttpResponse(status, {"content-type": "application/json", **(headers or {})}, body)


def header_values(name: str, value: str) -> list[str]:
    """A client reads one cookie from each `Set-Cookie` line, so those that were joined are taken apart."""
    return re.split(r", (?=[^\s=;,]+=)", value) if name == "set-cookie" else [value]


def header_lines(response: HttpResponse) -> list[tuple[str, str]]:
    return [(name, one) for name, value in response.headers.items() for one in header_values(name, value)]
