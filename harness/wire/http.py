"""HTTP messages as plain data, the same for every transport and for cassettes. Header names are lower-case."""

from dataclasses import dataclass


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
    """Decompressed. A stream is its whole server-sent text."""
