"""The URLs that a user gives for us to send to."""

from contextlib import suppress
from urllib.parse import SplitResult, urlsplit


def http_url(text: str) -> SplitResult | None:
    """Its parts, if it is an http or https URL with a host and a valid port."""
    with suppress(ValueError):  # which reading an invalid port raises too
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    return None
