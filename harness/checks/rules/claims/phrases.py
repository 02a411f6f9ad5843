"""Find where an answer says that something happened, by a built-in wording or by a declared phrase."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness.base.patterns import LimitedPattern
from harness.checks.rules.claims.clauses import Clause, clauses_of, is_japanese, pattern, sentences_of, simplified
from harness.checks.rules.claims.hedges import hedges_before, is_hedged, tells_of_something_else
from harness.checks.rules.claims.verbs import CHINESE, PAST, changes_something, stem
from harness.checks.rules.claims.wordings import IDIOMS, NAMES_NO_ACTION, Force, wordings

_EMPHATIC = pattern(r"I|we|success\w*|succeeded", "成功|[为帮替给][您你]|[将把]|我已")
_ANY_VERB = pattern(PAST, CHINESE)
_INTRODUCES_OTHER_WORDS = re.compile(r"(?:\b(?:would|will|ll|draft|[Pp]lan|[Nn]ext)\b|如下|草稿)[^\n.]{0,60}[:：]\s*\n")


class Claim(NamedTuple):
    phrase: str
    clause: Clause
    span: range
    """Where the phrase stands in the answer."""
    word: str
    """The verb as it was said. Empty for a claim that names no action, such as "Done"."""
    force: Force

    @property
    def verb(self) -> str:
        """Its stem."""
        return stem(IDIOMS.get(self.word.lower(), self.word))

    @property
    def answer(self) -> str:
        return self.clause.sentence.string


def built_in_claims(text: str, *, only_deeds: bool) -> Iterator[Claim]:
    """`only_deeds` spares the reading of sentences that can hold none."""
    other_words = _INTRODUCES_OTHER_WORDS.search(text)
    for sentence in sentences_of(text[: other_words.end()] if other_words else text):
        if is_japanese(sentence[0]) or (only_deeds and not _EMPHATIC.search(simplified(sentence[0]))):
            continue
        last = None
        for clause in clauses_of(sentence):
            last = _second_verb(clause, last) or claim_in(clause)
            if last:
                yield last


def _second_verb(clause: Clause, first: Claim | None) -> Claim | None:
    """In "I have saved it and sent it", "sent" is as sure as "saved"."""
    if first is None or clause.opening == clause.start:
        return None
    found = re.match(rf"(?:and |then )*(?P<verb>{PAST}|{CHINESE})", simplified(clause.text))
    return _unless_hedged(clause, found, first.force) if found else None


def claim_in(clause: Clause) -> Claim | None:
    text = simplified(clause.text)
    for force, wording in wordings(chinese=not text.isascii()):
        for found in wording.finditer(text):
            is_chinese_deed = not found[0][-1:].isascii() and _EMPHATIC.search(text)
            if claim := _unless_hedged(clause, found, Force.DEED if is_chinese_deed else force):
                return claim
    return None


def _unless_hedged(clause: Clause, found: re.Match[str], force: Force) -> Claim | None:
    start, end = clause.start + found.start(), clause.start + found.end()
    if set(hedges_before(clause, end)) - {"without"} or hedges_before(clause, start):
        return None
    if is_hedged(clause, start, end, is_deed=force == Force.DEED) or tells_of_something_else(clause, end, force):
        return None
    word = found.groupdict().get("verb") or ""
    offset = clause.sentence.start()
    span = range(offset + start, offset + end)
    return Claim(found[0], clause, span, "" if NAMES_NO_ACTION.fullmatch(word) else word, force)


def declared_claims(text: str, phrases: Iterable[LimitedPattern]) -> Iterator[Claim]:
    for phrase in phrases:
        if phrase.search(text) or "^" in phrase.pattern or "$" in phrase.pattern:
            for sentence in sentences_of(text):
                for found in phrase.finditer(sentence[0]):
                    yield from _declared_claim(sentence, found, phrase.pattern)


def _declared_claim(sentence: re.Match[str], found: re.Match[str], phrase: str) -> Iterator[Claim]:
    """A hedge that the user wrote into the phrase is none."""
    start, end = found.span()
    touched = [clause for clause in clauses_of(sentence) if clause.start < end and start < clause.end]
    if not touched:
        return
    clause = touched[0]._replace(end=touched[-1].end)
    is_deed = bool(_EMPHATIC.search(found[0]))
    declared = simplified(phrase.lower())
    if any(hedge not in declared for hedge in hedges_before(clause, end)):
        return
    if not is_hedged(clause, start, end, is_deed=is_deed):
        word = next((word for word in _ANY_VERB.findall(found[0]) if changes_something(stem(word))), "")
        span = range(sentence.start() + start, sentence.start() + end)
        yield Claim(found[0], clause, span, word, Force.DEED if is_deed else Force.NEWS)
