"""The forms of a verb, and the kinds of action that it names."""

import re
import tomllib
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from harness.base.words import words_of

_IRREGULAR = """begin began begun, bind bound, bring brought, broadcast broadcast, build built, buy bought, choose chose
chosen, cut cut, do did done, draw drew drawn, feed fed, find found, forget forgot forgotten, freeze froze frozen, get
got, give gave given, hide hid hidden, hold held, leave left, lend lent, light lit, make made, pay paid, put put, quit
quit, run ran run, sell sold, send sent, set set, shut shut, spend spent, spin spun, split split, take took taken, tear
tore torn, tell told, throw threw thrown, wake woke woken, withdraw withdrew withdrawn, write wrote written,
agree agreed, free freed"""
_BASE_OF = {
    prefix + form: prefix + base
    for base, *forms in map(str.split, _IRREGULAR.split(","))
    for form in forms
    for prefix in ("", "re", "un", "over")
}
_IRREGULAR_PASTS = "|".join(form for verb in _IRREGULAR.split(",") for form in verb.split()[1:])
PAST = rf"(?:re-|un-)?(?:[a-z]+[a-df-z]ed|(?:re|un|over)?(?:{_IRREGULAR_PASTS}))\b"
"""A pattern for the past tense or participle of any English verb."""

_ENDINGS = (
    r"(?<=\w\w)(?:(?<!e)ed|(?<=\w{3})ing|(?<!s)s)$",
    r"(?<=\w{4})(?:ion|ment|al|ing)$",
    r"(?<=\w\w)e$",
    r"(?<=\w{4})at$",
)


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """What the forms of a word share: "cancel", "cancelled" and "cancellation", or "write" and "wrote"."""
    word = word.lower().replace("-", "")
    word = re.sub(r"(?<=\w{4})iz", "is", _BASE_OF.get(word, word))
    for ending in _ENDINGS:
        word = re.sub(ending, "", word)
    word = re.sub(r"(?<=\w\w)([a-z])\1$", r"\1", word)
    return re.sub("y$", "i", word)


def stems_in(text: str) -> list[str]:
    """In order. Chinese has no spaces, so there each two neighbouring characters count as a word."""
    words = words_of(text)
    return [
        stem(word) if word.isascii() or len(word) > 1 else word + following
        for word, following in zip(words, [*words[1:], ""], strict=False)
    ]


def _by_verb(table: dict[str, str]) -> dict[str, frozenset[str]]:
    kinds = defaultdict(set)
    for kind, verbs in table.items():
        for verb in verbs.split():
            kinds[stem(verb)].add(kind)
    return {verb: frozenset(names) for verb, names in kinds.items()}


_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_KINDS, _ONLY_IN_ANSWERS = _by_verb(_TABLES["kinds"]), _by_verb(_TABLES["only_in_answers"])
READ, RUN = "read", "run"
CHINESE = "|".join(sorted((verb for verb in _KINDS if not verb.isascii()), key=len, reverse=True))
"""A pattern for the Chinese verbs."""


def kinds_of(verb: str) -> frozenset[str]:
    """For a stem. To resend is to send, and to undo one thing is like undoing another."""
    if verb in _KINDS:
        return _KINDS[verb]
    if verb.startswith("re") and verb[2:] in _KINDS:
        return _KINDS[verb[2:]]
    if verb.startswith("un") and verb[2:] in _KINDS:
        return frozenset(["delete", "restore"])
    return frozenset()


def kinds_reported_by(verb: str) -> frozenset[str]:
    return kinds_of(verb) | _ONLY_IN_ANSWERS.get(verb, frozenset())


def changes_something(verb: str) -> bool:
    """Whether it is known to name an effect. One may say "I checked" or "I ran it" of a call that failed."""
    return bool(kinds_reported_by(verb) - {READ, RUN})
