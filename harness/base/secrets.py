"""Keep credentials out of any text that is stored or shown."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from os.path import commonprefix
from urllib.parse import quote, unquote_plus, urlsplit, urlunsplit

from harness.base.credentials import (
    NAME_ENDING,
    REDACTED,
    SHAPE,
    SIGN_OF_A_SHAPE,
    is_credential,
    is_credential_parameter,
    is_random,
    is_token_like,
    may_name_credential,
)

__all__ = [
    "LOOPBACK_PREFIX",
    "PLACEHOLDER_KEY",
    "REDACTED",
    "Redactor",
    "key_redactor",
    "keys_among",
    "named_in",
    "remember_keys",
    "url_without_keys",
    "url_without_login",
]

PLACEHOLDER_KEY = "harness-placeholder"
"""SDKs refuse to start without a key, even for a replay."""
LOOPBACK_PREFIX = "harness-door-"
"""How the secret in the path of a loopback URL begins. It stays as it is, since users' patterns may match it."""

_SHORTEST_KEY = 12  # local servers take words such as "ollama" or "unused", which also occur in ordinary text
_MOST_REMEMBERED = 100
_KEY_PARAMETER = re.compile(r"(?i)(?:^|[-_])(?:(?:api)?key|token|secret|sig|signature|password|credential|auth|code)$")

_SIGN_OF_A_NAME = re.compile(
    rf"""(?:{NAME_ENDING})(?:(?<!token)s)?(?:[\\"'\]]*\s*[:=>]|\\*["'])|bearer |--[a-z-]+ |://[^/@\s]*@"""
)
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
        if self.by_name and _SIGN_OF_A_NAME.search(text.lower()):
            text = _without_named(text)
        if SIGN_OF_A_SHAPE.search(text):
            text = SHAPE.sub(REDACTED, text)
        found = [key for key in self.keys + _remembered if key[:_SHORTEST_KEY] in text]
        for key in sorted(found, key=len, reverse=True):  # one key may begin with another
            text = _without_key(text, key)
        return text

    def may_change(self, text: str) -> bool:
        """A quick look at a text, or at a whole document of JSON. False means that it holds nothing to hide."""
        if self.own or any(key[:_SHORTEST_KEY] in text for key in self.keys + _remembered):
            return True
        return bool(_SIGN_OF_A_NAME.search(text.lower()) or (SIGN_OF_A_SHAPE.search(text) and SHAPE.search(text)))

    def knowing(self, keys: Iterable[str]) -> "Redactor":
        """One that also hides these."""
        more = _spellings(keys)
        return replace(self, keys=tuple(dict.fromkeys(self.keys + more))) if more else self


def key_redactor(*more_keys: str) -> Redactor:
    """Hides the credentials of the environment, `more_keys`, and what is one by its shape or its name."""
    return Redactor(_spellings([*keys_among(os.environ), *more_keys]))


def keys_among(variables: Mapping[str, str]) -> Iterator[str]:
    for name in filter(may_name_credential, variables):
        value = variables[name].strip()
        is_password = is_token_like(value) and is_credential_parameter(name, value) and name != "PWD"
        if is_password or name.endswith(("_API_KEY", "_AUTH_TOKEN")):
            yield value


def remember_keys(keys: Iterable[str]) -> None:
    """Hide these in all that this process writes from now on. A report is written far from the request with the key."""
    global _remembered
    if new := [key for key in _spellings(keys) if key not in _remembered]:
        _remembered = (*_remembered, *new)[-_MOST_REMEMBERED:]


def named_in(text: str) -> list[str]:
    """The values that a text gives a credential's name, as in `password="..."`, a header line or a URL."""
    return [text[start:end] for start, end in _named_spans(text)] if _SIGN_OF_A_NAME.search(text.lower()) else []


def url_without_login(url: str) -> str:
    """The URL less its user name, password and loopback secret."""
    url = re.sub(rf"/{LOOPBACK_PREFIX}\w+", "", url)
    return re.sub(r"^(\w+://)[^/?#]*@", r"\1", url)


def url_without_keys(url: str) -> str:
    """For a provider's URL, or one in a message. No query parameter that might hold a key is kept."""
    parts = urlsplit(url_without_login(url))
    query = "&".join(pair for pair in parts.query.split("&") if not _might_hold_key(pair))
    return key_redactor()(urlunsplit(parts._replace(query=query)))


def _might_hold_key(pair: str) -> bool:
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
