"""Find and hide credentials in HTTP headers, whose names are in lower case."""

import re
from base64 import b64decode
from collections.abc import Iterator, Mapping
from functools import lru_cache

from harness.base.redaction.marks import REDACTED, Credential
from harness.base.redaction.names import certainty_of, holds_stem
from harness.base.redaction.shapes import is_random, is_token_like, without_scheme
from harness.base.redaction.text import Redactor
from harness.base.redaction.urls import redacted_url

_COOKIE = re.compile(r'([^\s=;,]+)="?([^\s;,"]*)')
_COOKIE_BEING_SET = re.compile(r"(?:^|, )([^\s=;,]+)=([^;]*?)(?=;|, [^\s=;,]+=|$)")
_LINK = re.compile(r"(?<=<)[^<>]+(?=>)")
_SENT_BACK = re.compile(
    r"^(?:etag|mcp-session-id|content-.*|.*-authenticate)$|(?:^|-)(?:pages?|pagination|cursor|next|continuation)(?:-|$)"
)
"""Headers whose random values are no secret, and which a client reads."""


def credentials_in_headers(headers: Mapping[str, str]) -> Iterator[Credential]:
    for name in _may_hold_credentials(tuple(headers)):
        value = headers[name]
        if name in ("cookie", "set-cookie"):
            for cookie, content in _COOKIE.findall(value):
                if is_token_like(content) and certainty_of(cookie, content, "cookie"):
                    yield Credential(content)
                elif is_random(content):
                    yield Credential(content, "likely")
        elif certainty_of(name, value, "header"):
            yield from map(Credential, [without_scheme(value), *_basic_login(value)])


@lru_cache(64)  # a client sends the same names with each request
def _may_hold_credentials(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if holds_stem(name.lower())]


def redacted_header(name: str, value: str, redact: Redactor) -> str:
    """Of a response. Any header might hold a secret under a name of its server's own, so a random value is hidden."""
    if name.endswith("location"):
        return redacted_url(value, redact)
    if name == "link":
        return _LINK.sub(lambda found: redacted_url(found[0], redact), value)
    if name == "set-cookie":  # without their attributes, or they would have expired by the time of a replay
        return ", ".join(_redacted_cookie(one[1], one[2], redact) for one in _COOKIE_BEING_SET.finditer(value))
    if certainty_of(name, value, "header"):
        return REDACTED
    if not _SENT_BACK.search(name):
        value = re.sub(r'[^\s,;"]+', lambda word: _redacted_word(word[0], redact), value)
    return Redactor(redact.keys)(value) if name in ("content-type", "retry-after") else redact(value)


def _redacted_word(word: str, redact: Redactor) -> str:
    return redact.mark_for(Credential(word, "possible")) if is_random(word) else word


def _redacted_cookie(name: str, value: str, redact: Redactor) -> str:
    """Only a short word stays, such as a language."""
    if len(value) >= 8 and REDACTED not in value:
        value = redact.mark_for(Credential(value, "likely" if is_random(value) else "sure"))
    return f"{name}={redact(value)}"


def _basic_login(header: str) -> list[str]:
    """The password of HTTP's basic scheme. Where there is none, the user name is the key."""
    scheme, _, encoded = header.partition(" ")
    if scheme.lower() != "basic":
        return []
    try:
        user, _, password = b64decode(encoded).decode().partition(":")
    except ValueError:
        return []
    return [password or user]
