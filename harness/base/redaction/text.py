"""Hide credentials in a text."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

from harness.base.redaction.keys import Keys, remembered
from harness.base.redaction.marks import Certainty, Credential
from harness.base.redaction.names import certainty_of, holds_stem, may_name_credential
from harness.base.redaction.shapes import is_token_like, without_shapes

PLACEHOLDER_KEY = "harness-placeholder"
"""SDKs refuse to start without a key, even for a replay."""

_NAMED = re.compile(
    r"""(?<![\w-])(?P<dashes>--)?(?P<name>(?i:(?:api|access|secret|private|auth)[ ](?=key|token))?[A-Za-z_][\w-]{1,80}+)
    (?:   (?:\\*["'])?\]?[ ]*[:=][ ]*(?P<quote>\\*["'])(?=(?P<quoted>(?:(?!(?P=quote))[^\n]){1,8192}+))
        | =(?=(?P<parameter>[^\s"'`\\&;,<>()\[\]{}]++)(?![(\[]))
        | [*`]*:\**[ ]+[*`]*(?=(?:(?i:basic|token)[ ])?(?P<plain>[^\s"'`\\,;<>()\[\]{}]++)(?![(\[]))
        | >(?=(?P<element>[^<>\n]++)</)
        | (?=[ ][^<>\n]{1,300}+(?<!/)>(?P<element_with_attributes>[^<>\n]++)</(?:\w+:)?(?P=name)>)
        | "\r\n\r\n(?=(?P<part>[^\r\n]++)\r\n--)
        | (?<=[Bb]earer)[ ](?=(?P<bearer>[\w.~+/=-]++))
        | (?(dashes)[ ]'?(?=(?P<flag>[^\s"'\\-][^\s"'\\]*+))|(?!))
    )""",
    re.VERBOSE | re.ASCII,
)
_LOGINS = {
    "://": re.compile(r"""://[^\s/:@"']*+:([^\s/@"']++)@"""),
    "curl": re.compile(r"""\bcurl\b(?s:.){0,500}?\s(?:-u ?|--user[ =])\\?["']?[^\s:"']*:([^\s"'\\$][^\s"'\\]*)"""),
    "mysql": re.compile(r"""\bmysql\w* .{0,200}?(?<= )-p['"]?([^\s"'\\$]{4,})"""),
    "machine": re.compile(r"\bmachine \S+\s+login \S+\s+password ([^\s\"\\]+)"),
}
"""Passwords that are known by where they stand, each under a word that its text must hold."""
_SHORT = 1000
_CODE = re.compile(r"[A-Za-z_.]+")
_BASE_URL_ENDINGS = ("_BASE_URL", "_API_BASE")


@dataclass(frozen=True, slots=True)
class Redactor:
    """Called with a text, it gives the text without its secrets."""

    keys: Keys = field(default_factory=Keys)
    own: Callable[[str], str] | None = None
    """The user's redaction."""
    by_name: bool = True
    remembers: bool = False
    """Whether it also hides the keys that this process has met, which depend on what ran before."""

    def __call__(self, text: str) -> str:
        if self.own:
            text = self.own(text)
        if len(text) < 8:
            return text
        if self.by_name and may_hold_name(text):
            text = self._without_named(text)
        return self._without_known(text)

    def may_change(self, text: str) -> bool:
        """A quick look at a text, or at a whole document of JSON. False means that it holds nothing to hide."""
        return bool(self.own) or may_hold_name(text) or self._without_known(text) != text

    def knowing(self, credentials: Iterable[Credential]) -> "Redactor":
        """One that also hides these."""
        more = list(credentials)
        return replace(self, keys=Keys([*self.keys.credentials, *more])) if more else self

    def mark_for(self, credential: Credential) -> str:
        """A doubtful name may hold a value that is a sure credential on other grounds."""
        value, certainty = credential
        if certainty != "sure" and (hidden := self._without_known(value)) != value:
            return hidden
        return credential.mark

    def _without_known(self, text: str) -> str:
        text = self.keys.hidden_in(without_shapes(text))
        return remembered().hidden_in(text) if self.remembers else text

    def _without_named(self, text: str) -> str:
        pieces, position = [], 0
        for start, end, credential in _named_spans(text):
            if start >= position:
                pieces += [text[position:start], self.mark_for(credential)]
                position = end
        return "".join([*pieces, text[position:]])


def key_redactor(*more_keys: str, remembers: bool = True) -> Redactor:
    """Hides the credentials of the environment, `more_keys`, and what is one by its shape or its name."""
    return Redactor(_as_keys((*keys_among(os.environ), *more_keys)), remembers=remembers)


def keys_among(variables: Mapping[str, str]) -> Iterator[str]:
    for name in filter(_may_hold_key, variables):
        value = variables[name].strip()
        if name.endswith(_BASE_URL_ENDINGS):
            yield from (found.value for found in named_in(value) if is_token_like(found.value))
        is_password = is_token_like(value) and certainty_of(name, value, "parameter") and name != "PWD"
        if is_password or name.endswith(("_API_KEY", "_AUTH_TOKEN")):
            yield value


def may_hold_name(text: str) -> bool:
    """True for every text in which a credential would be found by its name or its place."""
    return _holds_sign(text) if len(text) > _SHORT else _short_text_holds_sign(text)


def named_in(text: str) -> list[Credential]:
    """The values that a text gives a credential's name, as in `password="..."`, a header line or a URL."""
    return [credential for _, _, credential in _named_spans(text)]


def _holds_sign(text: str) -> bool:
    lowered = text.lower()
    return holds_stem(lowered) or "mcp" in lowered or any(map(lowered.__contains__, _LOGINS))


_short_text_holds_sign = lru_cache(4096)(_holds_sign)


@lru_cache(64)
def _as_keys(keys: tuple[str, ...]) -> Keys:
    return Keys(map(Credential, keys))


@lru_cache(1024)
def _may_hold_key(variable: str) -> bool:
    return may_name_credential(variable) or variable.endswith(_BASE_URL_ENDINGS)


@lru_cache(256)  # each request of a conversation repeats the texts of the one before
def _named_spans(text: str) -> list[tuple[int, int, Credential]]:
    spans = []
    for found in _NAMED.finditer(text):
        if not may_name_credential(found["name"]):
            continue
        form = str(found.lastgroup)
        is_in_query = form == "parameter" and text.endswith(("?", "&", "&amp;"), 0, found.start())
        value = unquote_plus(found[form]) if is_in_query else found[form]
        if is_in_query and " " in value:  # a plus sign in base64 that nobody escaped
            value = unquote(found[form])
        if certainty := _certainty("query" if is_in_query else form, found["name"], value):
            spans.append((*found.span(form), Credential(value, certainty)))
    for word, pattern in _LOGINS.items():
        logins = pattern.finditer(text) if word in text else ()
        spans += [(*one.span(1), Credential(unquote(one[1]))) for one in logins if certainty_of("password", one[1])]
    return sorted(spans)


def _certainty(form: str, name: str, value: str) -> Certainty | None:
    if form == "query":
        return certainty_of(name, value, "parameter")
    if form.startswith("element"):
        return certainty_of(name, value, "element")
    if form in ("quoted", "part", "bearer"):
        return certainty_of(name, value)
    # Without quotes it may be prose or source code, as in `password: required` and `token=self.token`.
    if not is_token_like(value) or _CODE.fullmatch(value):
        return None
    return certainty_of(name, value, "header" if name.lower().endswith("authorization") else "field")
