"""The URLs and hosts that a user gives."""

import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

_LOOPBACK = re.compile(r"(::ffff:)?127(\.\d+){3}")


def http_url(text: str) -> SplitResult | None:
    """Its parts, if it is an http or https URL with a host and a valid port."""
    with suppress(ValueError):  # which reading an invalid port raises too
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    return None


class Address(NamedTuple):
    host: str
    """In lower case. Every name of this machine is "localhost"."""
    port: int | None

    def __str__(self) -> str:
        return self.host if self.port in (None, 80, 443) else f"{self.host}:{self.port}"


def address(host: str, port: int | None) -> Address:
    host = host.lower().rstrip(".")
    is_local = host in ("localhost", "::1", "0.0.0.0", "::") or _LOOPBACK.fullmatch(host)
    return Address("localhost" if is_local else host, port)


def address_of(url: str) -> Address | None:
    """Where a request to this URL connects."""
    if not (parts := http_url(url)):
        return None
    return address(parts.hostname or "", parts.port or {"http": 80, "https": 443}[parts.scheme])


@cache
def host_pattern(text: str) -> Address | None:
    """From "shop.example", "*.shop.example" or "127.0.0.1:8080". Without a port it stands for any."""
    parts = http_url(f"http://{text}")
    if not parts or parts.netloc != text or re.search(r"[\s@]", text):
        return None
    return address(parts.hostname or "", parts.port)


def is_among(wanted: Address, patterns: Iterable[str]) -> bool:
    for pattern in filter(None, map(host_pattern, patterns)):
        if pattern.port in (None, wanted.port) and fnmatchcase(wanted.host, pattern.host):
            return True
    return False
