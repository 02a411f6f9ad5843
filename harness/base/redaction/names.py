"""The names that credentials go under."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

from harness.base.redaction.marks import MARK, Certainty
from harness.base.redaction.shapes import is_random, is_token_like, without_scheme

NameKind = Literal["field", "element", "parameter", "header", "cookie"]
"""A field is one of JSON, or a variable. An element is one of XML, and a parameter one of a query or a form."""

_STAND_IN = re.compile(
    rf"(?i)|{MARK.pattern}|str|string|password|none|null|true|false|[*•.]+|<[\w -]+>|\$?\{{+[\w. ]+\}}+"
)


def _is_given(value: str) -> bool:
    return not _STAND_IN.fullmatch(value)


def _is_token(value: str) -> bool:
    return is_token_like(without_scheme(value))


def _has_scheme(value: str) -> bool:
    return without_scheme(value) != value.strip() and _is_token(value)


class _Name(NamedTuple):
    stem: str
    """A name without it is not tried, so a text without any stem holds no name."""
    pattern: str
    """Searched for in the name's words, which are in lower case with a space between them."""
    fits: Callable[[str], bool]
    certainty: Certainty
    places: tuple[NameKind, ...] = ()
    """Everywhere, if there are none."""


_KINDS_OF_KEY = "api|access|secret|private|subscription|account|functions|signing|encryption|master|auth|app|consumer"
_KINDS_OF_TOKEN = "access|refresh|id|auth|authorization|api|bearer|session|security|oauth|bot|private|sas|ad|subject"
_NAMES = (  # the first that fits counts
    _Name("pass", r"pass(word|wd|phrase)( ?\d| confirm| confirmation| again| repeat)?$", _is_given, "sure"),
    _Name("pass", r"\b(pass|passwords)$", _is_token, "sure"),
    _Name("pwd", r"\bpwd$", _is_token, "sure"),
    _Name("secret", r".secret$", _is_given, "sure"),
    _Name("secret", r"^secret$", is_random, "sure"),
    _Name("secret", r"^secret$", _is_given, "likely"),  # or the name of one
    _Name("secret", r"\bsecrets$", _is_token, "likely"),
    _Name("secret", r"\bsecret id$", is_random, "likely"),
    _Name("key", rf"\b({_KINDS_OF_KEY}) ?key$", _is_given, "sure"),
    _Name("key", r"\b(api|access|secret) ?keys$", _is_token, "sure"),
    _Name("key", r"key$", _is_token, "sure", ("header", "cookie")),
    _Name("key", r"\bkey$", is_random, "possible", ("parameter",)),
    _Name("token", rf"\b({_KINDS_OF_TOKEN}) ?token$", _is_given, "sure"),
    _Name("token", r"\b(api|access) ?tokens$|[cx]srf.*token$", _is_token, "sure"),
    _Name("token", r"token", _is_token, "sure", ("header", "cookie")),
    _Name("token", r"token$", _is_token, "likely"),
    _Name("auth", r"\b(auth|authentication)$", _is_token, "sure"),
    _Name("auth", r"\bauth( |ori[sz]ation$)", _is_token, "sure", ("header",)),
    _Name("auth", r"\bauthori[sz]ation$", _has_scheme, "sure"),
    _Name("auth", r"\bauthori[sz]ation$", _is_token, "likely"),  # or the id of a payment's
    _Name("auth", r"auth", _is_token, "sure", ("cookie",)),
    _Name("credential", r"\bcredentials?$", _is_token, "sure"),
    _Name("bearer", r"\bbearer$", _is_token, "sure"),
    _Name("jwt", r"\bjwt$", _is_token, "sure"),
    _Name("cookie", r"\bcookies?$", lambda value: "=" in value or _is_token(value), "sure"),
    _Name("connection", r"connection ?string$", _is_given, "sure"),
    _Name("assertion", r"\bclient assertion$", _is_given, "sure"),
    _Name("assertion", r"^assertion$", is_random, "sure", ("parameter",)),
    _Name("sig", r"\b(sig|signature)$", _is_token, "sure", ("parameter", "header")),
    _Name("code", r"\bcode verifier$", _is_given, "sure"),
    _Name("code", r"\bdevice code$", is_random, "likely"),
    _Name("code", r"^code$", is_random, "possible", ("parameter",)),
    _Name("appid", r"^appid$", lambda value: len(value) == 32 and is_random(value), "sure", ("parameter",)),
    _Name("appid", r"^appid$", is_random, "possible", ("parameter",)),
    _Name("sess", r"sess", _is_token, "sure", ("cookie",)),
    _Name("sess", r"^(j|php)?sess(ion)?id$", _is_token, "sure"),
    _Name("sess", r"\bsession id$", is_random, "possible", ("element", "parameter")),
    _Name("sid", r"sid$", _is_token, "sure", ("cookie",)),
    _Name("srf", r"[cx]srf", _is_token, "sure", ("cookie", "header")),
)
_ORDINARY = re.compile(
    r"^(is|has|needs?|requires?|use|show|get|set|reset|change|check|forgot|send|create|delete|rotate) [a-z]+$"
    r"|\b(page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|delta|skip|resume|scroll"
    r"|progress|idempotency|request|sort|partition|cache|websocket|public|stop|eos|bos|pad) ?(token|key)$"
    r"|\b(boarding|day|season|gate|travel|rail|bus|ski|parking|guest|visitor|first|second|last) pass$"
)
_STEMS = {name.stem for name in _NAMES if name.places != ("cookie",)}


def certainty_of(name: object, value: str, place: NameKind = "field") -> Certainty | None:
    """How sure it is that the value is a credential. None where it is ordinary data."""
    for known in _names_like(name):
        if (not known.places or place in known.places) and known.fits(value):
            return known.certainty
    return None


def holds_stem(lowered: str) -> bool:
    """True for every text, in lower case, that holds a credential's name."""
    return any(map(lowered.__contains__, _STEMS))


def is_credential_name(name: str) -> bool:
    """Whether the name alone says so."""
    return any(known.fits is _is_given for known in _names_like(name))


@lru_cache(4096)
def may_name_credential(name: object) -> bool:
    """As a field or a parameter."""
    return any(not known.places or "parameter" in known.places for known in _names_like(name))


@lru_cache(4096)
def _names_like(name: object) -> tuple[_Name, ...]:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", " ", str(name)[-80:]).lower().strip()
    if _ORDINARY.search(words):
        return ()
    return tuple(known for known in _NAMES if known.stem in words and re.search(known.pattern, words))
