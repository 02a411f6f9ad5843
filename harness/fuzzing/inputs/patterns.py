"""Text that matches a schema's `pattern`."""

import re
from contextlib import suppress
from functools import lru_cache

import regex
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from harness.base.schemas import BadSchema, compile_pattern
from harness.fuzzing.inputs.sampling import sample

_PROPERTY_RANGES = {"Lu": "A-Z", "Ll": "a-z", "L": "A-Za-z", "N": "0-9", "Han": "一-龥", "P": "!,", "Z": " ", "S": "+"}
_CLASS_OR_ESCAPE = re.compile(r"\[(?:\\.|[^\]\\])*\]|\\p\{[\w=]+\}|\\.")
_UNICODE_PROPERTY = re.compile(r"\\p\{(?:\w+=)?(\w+)\}")
_NAMED_GROUP = re.compile(r"\(\?<(?=\w)")


@lru_cache(maxsize=1024)
def pattern_strategy(pattern: str) -> st.SearchStrategy[str]:
    """Text that is likely to match. It is printable ASCII where it can be, since engines disagree about the rest."""
    try:
        translated = compile_pattern(pattern).compiled.pattern
    except regex.error as error:
        raise BadSchema(f"the pattern {pattern!r} is not a regular expression: {error}") from None
    # Hypothesis reads the syntax of Python's `re`.
    translated = _CLASS_OR_ESCAPE.sub(_without_unicode_properties, translated)
    translated = _NAMED_GROUP.sub("(?P<", translated)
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


def _without_unicode_properties(token: re.Match[str]) -> str:
    r"""`re` has no `\p{L}`, so a range of each property's characters stands for all of them."""
    text = _UNICODE_PROPERTY.sub(_range_for, token[0])
    is_outside_a_class = token[0].startswith(r"\p{")
    return f"[{text}]" if is_outside_a_class else text


def _range_for(unicode_property: re.Match[str]) -> str:
    name = unicode_property[1]
    general_category = name[0]
    return _PROPERTY_RANGES.get(name) or _PROPERTY_RANGES.get(general_category, "a-z")
