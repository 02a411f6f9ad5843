"""Regular expressions that others wrote, under a time limit. Some take years on a sentence that does not match."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from harness.base.errors import UsageError
from harness.base.respelling import Blocks, blocks_of, respelled
from harness.base.text import clip

_SECONDS = 1
_CHARACTERS_FOR_A_SECOND_MORE = 1_000_000


class PatternTimeout(UsageError):
    """Whether the pattern matches is not known. The message leaves the text out, since it may be a secret."""


@dataclass(frozen=True, slots=True)
class LimitedPattern:
    """Its methods are those of `re.Pattern`, and raise PatternTimeout."""

    pattern: str
    compiled: Any = field(repr=False)
    """By `re` or by the `regex` package. It always runs in the latter, which can be stopped."""

    def search(self, text: str) -> re.Match[str] | None:
        found: re.Match[str] | None = self._limited(self._for(text).search, text)
        return found

    def finditer(self, text: str) -> list[re.Match[str]]:
        found: list[re.Match[str]] = self._limited(lambda **given: list(self._for(text).finditer(**given)), text)
        return found

    def sub(self, replacement: str | Callable[[re.Match[str]], str], text: str) -> str:
        replaced: str = self._limited(lambda **given: self._for(text).sub(replacement, **given), text)
        return replaced

    def _for(self, text: str) -> Any:
        return _stoppable(self.compiled, blocks_of(text)) if isinstance(self.compiled, re.Pattern) else self.compiled

    def _limited(self, method: Callable[..., Any], text: str) -> Any:
        seconds = _SECONDS + len(text) // _CHARACTERS_FOR_A_SECOND_MORE
        try:
            return method(string=text, timeout=seconds)
        except TimeoutError:
            raise PatternTimeout(
                f"the pattern /{clip(self.pattern)}/ was stopped at its time limit of {seconds} s, on a text of "
                f"{len(text):,} characters; rewrite it so that its repeated parts cannot match the same text"
            ) from None


def python_pattern(pattern: str | re.Pattern[str], flags: int = 0) -> LimitedPattern:
    """It means what it means to `re`. Raises `re.error`."""
    checked = re.compile(pattern, flags)
    if not isinstance(checked.pattern, str):
        raise re.error("it is for bytes, not for text")
    return LimitedPattern(checked.pattern, checked)


@lru_cache(maxsize=1024)
def _stoppable(pattern: re.Pattern[str], blocks: Blocks) -> Any:
    import regex

    return regex.compile(respelled(pattern, blocks), regex.VERSION0)
