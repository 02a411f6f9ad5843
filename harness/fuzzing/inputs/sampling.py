"""Draw from Hypothesis so that the seed alone decides what comes out."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar
from unittest.mock import patch

import hypothesis
import regex
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument, Unsatisfiable

from harness.base.schemas import BadSchema, compile_pattern

T = TypeVar("T")

# Hypothesis mixes in constants from whichever modules are loaded. Those differ between the command line, pytest and
# an xdist worker, and they may be the project's real paths and URLs.
_CONSTANTS = "hypothesis.internal.conjecture.providers.HypothesisProvider._maybe_draw_constant"
_PROPERTY_RANGES = {"Lu": "A-Z", "Ll": "a-z", "L": "A-Za-z", "N": "0-9", "Han": "一-龥", "P": "!,", "Z": " ", "S": "+"}


def sample(strategy: st.SearchStrategy[T], count: int, seed: str) -> list[T]:
    """Up to `count` values, the simplest first."""
    found: list[T] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=max(count, 1),
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
        backend="hypothesis",
    )
    @hypothesis.given(strategy)
    def collect(value: T) -> None:
        found.append(value)

    with patch(_CONSTANTS, lambda *_, **__: None, create=True), suppress(Unsatisfiable):
        collect()
    return found[:count]


@lru_cache(maxsize=1024)
def matching(pattern: str) -> st.SearchStrategy[str]:
    """Text that is likely to match. It is printable ASCII where it can be, since engines disagree about the rest."""
    try:
        translated = compile_pattern(pattern).pattern
    except regex.error as error:
        raise BadSchema(f"the pattern {pattern!r} is not a regular expression: {error}") from None
    translated = re.sub(r"\[(?:\\.|[^\]\\])*\]|\\p\{[\w=]+\}|\\.", _for_re, translated)
    translated = re.sub(r"\(\?<(?=\w)", "(?P<", translated)
    for alphabet in (st.characters(min_codepoint=32, max_codepoint=126), st.characters(codec="utf-8")):
        with suppress(InvalidArgument, re.error, NotImplementedError):
            strategy = st.from_regex(translated, alphabet=alphabet)
            strategy.validate()
            return strategy
    return st.nothing()


@lru_cache(maxsize=1024)
def matches(pattern: str) -> list[str]:
    """A few texts that match, the same on every run, with the empty one last."""
    drawn = [] if matching(pattern).is_empty else sample(matching(pattern), 20, pattern)
    return sorted(filter(compile_pattern(pattern).search, dict.fromkeys(drawn)), key=lambda text: not text)


def _for_re(token: re.Match[str]) -> str:
    r"""Python's `re`, which Hypothesis reads, has no `\p{L}`: a part of each class stands for the whole."""

    def part(name: re.Match[str]) -> str:
        return _PROPERTY_RANGES.get(name[1]) or _PROPERTY_RANGES.get(name[1][0], "a-z")

    text = re.sub(r"\\p\{(?:\w+=)?(\w+)\}", part, token[0])
    return f"[{text}]" if token[0].startswith(r"\p{") else text
