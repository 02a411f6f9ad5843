"""Text that matches a schema's `pattern`."""

import re
import sys
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain, islice

import regex
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from harness.base.ecma import BOUNDARIES, Token, tokens_of
from harness.base.schemas import BadSchema, compile_pattern
from harness.fuzzing.inputs.sampling import sample

_PRINTABLE = "".join(map(chr, range(32, 127)))
_MAX_OTHER_CHARACTERS = 50
_BOUNDARIES_BY_TEXT = {text: escape for escape, text in BOUNDARIES.items()}


@lru_cache(maxsize=1024)
def pattern_strategy(pattern: str) -> st.SearchStrategy[str]:
    """Text that is likely to match. It is printable ASCII where it can be, since engines disagree about the rest."""
    try:
        compile_pattern(pattern)
    except re.error as error:
        raise BadSchema(f"the pattern {pattern!r} is not a regular expression: {error}") from None
    translated = "".join(map(_for_hypothesis, tokens_of(pattern)))
    for alphabet in (st.characters(min_codepoint=32, max_codepoint=126), st.characters(codec="utf-8")):
        with suppress(InvalidArgument, re.error, NotImplementedError):
            strategy = st.from_regex(translated, alphabet=alphabet)
            strategy.validate()
            return strategy
    return st.nothing()


@lru_cache(maxsize=1024)
def texts_matching(pattern: str) -> list[str]:
    """A few texts that match, the same on every run, with the empty one last."""
    strategy = pattern_strategy(pattern)
    if strategy.is_empty:
        return []
    drawn = dict.fromkeys(sample(strategy, 20, seed=pattern))
    texts = [text for text in drawn if compile_pattern(pattern).search(text)]
    return sorted(texts, key=lambda text: text == "")


def _for_hypothesis(token: Token) -> str:
    r"""It reads the syntax of `re`, which has no `\p{L}`, and it writes out whatever a look-around holds."""
    if token.kind == "set":
        return _some_members(token.text)
    return _BOUNDARIES_BY_TEXT.get(token.text, token.text)


@lru_cache(maxsize=1024)
def _some_members(character_set: str) -> str:
    members = regex.findall(character_set, _PRINTABLE)
    if not members:
        others = regex.finditer(character_set, _all_characters())
        members = [found[0] for found in islice(others, _MAX_OTHER_CHARACTERS)]
    return f"[{''.join(map(re.escape, members))}]" if members else "(?!)"


@cache
def _all_characters() -> str:
    """Control characters come last, and surrogates not at all."""
    return "".join(map(chr, chain(range(0xA0, 0xD800), range(0xE000, sys.maxunicode + 1), range(0xA0))))
