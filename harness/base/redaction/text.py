"""Keep credentials out of any text that is stored or shown."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from os.path import commonprefix
from urllib.parse import quote, unquote, unquote_plus, urlsplit, urlunsplit

from harness.base.redaction.names import (
    REDACTED,
    SHAPE,
    is_credential,
    is_credential_parameter,
    is_random,
    is_token_like,
    may_hold_name,
    may_hold_shape,
    may_name_credential,
)

PLACEHOLDER_KEY = "harness-placeholder"
"""SDKs refuse to start without a key, even for a replay."""
LOOPBACK_PREFIX = "harness-door-"
"""How the secret in the path of a loopback URL begins. It stays as it is, since users' patterns may match it."""

_SHORTEST_KEY = 12  # local servers take words such as "ollama" or "unused", which also occur in ordinary text
_MOST_REMEMBERED = 100
_BASE_URL_ENDINGS = ("_BASE_URL", "_API_BASE")
_KEY_PARAMETER = re.compile(r"(?i)(?:^|[-_])(?:(?:api)?key|token|secret|sig|signature|password|credential|auth|code)$")

_NAMED = re.compile(
    r"""(?<![\w-])(?P<dashes>--)?(?P<name>[A-Za-z_][\w-]{1,80}+)(?:
          (?:\\*["'])?\]?[ ]*[:=][ ]*(?P<quote>\\*["'])(?=(?P<quoted>(?:(?!(?P=quote))[^\n]){1,8192}+))
        | =(?=(?P<parameter>[^\s"'\\&;,<>()\[\]{}]++)(?![(\[]))
        | :[ ]+(?=(?:(?i:basic|token)[ ])?(?P<plain>[^\s"'\\,;<>()\[\]{}]++)(?![(\[]))
        | >(?=(?P<element>[^<>\n]++)</)
        | "\r\n\r\n(?=(?P<part>[^\r\n]++)\r\n--)
        | (?<=[Bb]earer)[ ](?=(?P<bearer>[\w.~+/=-]++))
        | (?(dashes)[ ]'?(?=(?P<flag>[^\s"'\\-][^\s"'\\]*+))|(?!))
        | ://[^\s/:@"']*+:(?=(?P<login>[^\s/@"']++)@)
    )""",
    re.VERBOSE | re.ASCII,
)
_BESIDE_A_CUT = re.compile(r"(?<![\w-])[\w-]{8,}+(?=\.\.\.)|(?<=\.\.\.)[\w-]{8,}+")
"""What is left of a word where pytest has taken the middle out of a long value."""
_BEFORE_THE_VERSION = re.compile(r"^\w+://[^/]*(/[^?#]*)/v\d(?:[/?]|$)")
_CODE = re.compile(r"[A-Za-z_.]+")

_remembered: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Redactor:
    """Called with a text, it gives the text without its secrets. `base/redaction.py` applies it to JSON."""

    keys: tuple[str, ...] = ()
    """Hidden wherever they occur."""
    own: Callable[[str], str] | None = None
    """The user's redaction."""
    by_name: bool = True

    def __call__(self, text: str) -> str:
        if self.own:
            text = self.own(text)
        if len(text) < 8:
            return text
        if self.by_name and may_hold_name(text):
            text = _without_named(text)
        if may_hold_shape(text):
            text = SHAPE.sub(REDACTED, text)
        found = [key for key in self.keys + _remembered if key[:_SHORTEST_KEY] in text]
        for key in sorted(found, key=len, reverse=True):  # one key may begin with another
            text = _without_key(text, key)
        if "..." in text:
            text = _BESIDE_A_CUT.sub(lambda found: REDACTED if self._is_part_of_key(found[0]) else found[0], text)
        return text

    def may_change(self, text: str) -> bool:
        """A quick look at a text, or at a whole document of JSON. False means that it holds nothing to hide."""
        if self.own or any(key[:_SHORTEST_KEY] in text for key in self.keys + _remembered):
            return True
        return may_hold_name(text) or (may_hold_shape(text) and bool(SHAPE.search(text)))

    def knowing(self, keys: Iterable[str]) -> "Redactor":
        """One that also hides these."""
        more = _spellings(keys)
        return replace(self, keys=tuple(dict.fromkeys(self.keys + more))) if more else self

    def _is_part_of_key(self, word: str) -> bool:
        return is_token_like(word) and any(word in key for key in self.keys + _remembered)


def key_redactor(*more_keys: str) -> Redactor:
    """Hides the credentials of the environment, `more_keys`, and what is one by its shape or its name."""
    return Redactor(_spellings([*keys_among(os.environ), *more_keys]))


def keys_among(variables: Mapping[str, str]) -> Iterator[str]:
    for name in filter(_may_hold_key, variables):
        value = variables[name].strip()
        if name.endswith(_BASE_URL_ENDINGS):
            yield from keys_in_url(value)
        is_password = is_token_like(value) and is_credential_parameter(name, value) and name != "PWD"
        if is_password or name.endswith(("_API_KEY", "_AUTH_TOKEN")):
            yield value


def keys_in_url(url: str) -> list[str]:
    """Its password, its parameters that name a credential, and what looks like a key in the path of a base URL."""
    named = map(unquote, named_in(url)) if "=" in url or "@" in url else ()
    base = _BEFORE_THE_VERSION.search(url)
    segments = [segment for segment in base[1].split("/") if not segment.startswith(LOOPBACK_PREFIX)] if base else []
    return [*filter(is_token_like, named), *filter(is_random, segments)]


def remember_keys(keys: Iterable[str]) -> None:
    """Hide these in all that this process writes from now on. A report is written far from the request with the key."""
    global _remembered
    if new := [key for key in _spellings(keys) if key not in _remembered]:
        _remembered = (*_remembered, *new)[-_MOST_REMEMBERED:]


def named_in(text: str) -> list[str]:
    """The values that a text gives a credential's name, as in `password="..."`, a header line or a URL."""
    return [text[start:end] for start, end in _named_spans(text)]


def url_without_login(url: str) -> str:
    """The URL less its user name, password and loopback secret."""
    url = re.sub(rf"/{LOOPBACK_PREFIX}\w+", "", url)
    return re.sub(r"^(\w+://)[^/?#]*@", r"\1", url)


def url_without_keys(url: str, redact: Redactor | None = None) -> str:
    """For a provider's URL, or one in a message. No query parameter that might hold a key is kept."""
    parts = urlsplit(url_without_login(url))
    query = "&".join(pair for pair in parts.query.split("&") if not _is_doubtful_parameter(pair))
    return (redact or key_redactor(*keys_in_url(url)))(urlunsplit(parts._replace(query=query)))


@lru_cache(1024)
def _may_hold_key(variable: str) -> bool:
    return may_name_credential(variable) or variable.endswith(_BASE_URL_ENDINGS)


def _is_doubtful_parameter(pair: str) -> bool:
    name, _, value = map(unquote_plus, pair.partition("="))
    if _KEY_PARAMETER.search(name) or may_name_credential(name):
        return True
    return name not in ("after", "before", "after_id", "before_id") and is_random(value or name)


def _spellings(keys: Iterable[str]) -> tuple[str, ...]:
    """Each key that is long enough to be told from ordinary text, also as a URL spells it."""
    usable = [key for key in keys if (len(key) >= _SHORTEST_KEY and REDACTED not in key) or is_token_like(key)]
    return tuple(dict.fromkeys([*usable, *(quote(key, safe="", errors="replace") for key in usable)]))


def _without_key(text: str, key: str) -> str:
    """A message may have cut the key short."""
    text = text.replace(key, REDACTED)
    start = text.find(key[:_SHORTEST_KEY])
    while start >= 0:
        end = start + len(commonprefix([key, text[start : start + len(key)]]))  # noqa: RUF071
        if text.startswith("...", end):
            text = text[:start] + REDACTED + text[end:]
        start = text.find(key[:_SHORTEST_KEY], start + 1)
    return text


def _without_named(text: str) -> str:
    pieces, position = [], 0
    for start, end in _named_spans(text):
        if start >= position:
            pieces += [text[position:start], REDACTED]
            position = end
    return "".join([*pieces, text[position:]])


def _named_spans(text: str) -> Iterator[tuple[int, int]]:
    for found in _NAMED.finditer(text):
        kind = str(found.lastgroup)
        is_in_query = text[found.start() - 1 : found.start()] in ("?", "&")
        if _is_named_credential(kind, found["name"], found[kind], is_in_query):
            yield found.span(kind)


def _is_named_credential(kind: str, name: str, value: str, is_in_query: bool) -> bool:
    if kind == "login":
        return is_credential("password", value)
    if kind == "bearer":
        return is_token_like(value)
    if kind in ("quoted", "element", "part"):
        return is_credential(name, value)
    if is_in_query:
        return is_credential_parameter(name, unquote_plus(value))
    # Without quotes it may be prose or source code, as in `password: required` and `token=self.token`.
    return is_token_like(value) and not _CODE.fullmatch(value) and is_credential(name, value)
