"""Regular expressions that others wrote, under a time limit. Some take years on a sentence that does not match."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from harness.base.errors import UsageError
from harness.base.text import clip

_SECONDS = 1
_CHARACTERS_FOR_A_SECOND_MORE = 1_000_000
_FLAGS = ("ASCII", "DOTALL", "IGNORECASE", "MULTILINE", "VERBOSE")


class PatternTimeout(UsageError):
    """Whether the pattern matches is not known. The message leaves the text out, since it may be a secret."""


@dataclass(frozen=True, slots=True)
class LimitedPattern:
    """Its methods are those of `re.Pattern`, and raise PatternTimeout."""

    pattern: str
    compiled: Any = field(repr=False)
    """By the `regex` package, which unlike `re` can be stopped."""

    def search(self, text: str) -> re.Match[str] | None:
        found: re.Match[str] | None = self._limited(self.compiled.search, text)
        return found

    def finditer(self, text: str) -> list[re.Match[str]]:
        found: list[re.Match[str]] = self._limited(lambda **given: list(self.compiled.finditer(**given)), text)
        return found

    def sub(self, replacement: str | Callable[[re.Match[str]], str], text: str) -> str:
        replaced: str = self._limited(lambda **given: self.compiled.sub(replacement, **given), text)
        return replaced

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
    """One in the syntax of `re`. Raises `re.error`."""
    import regex

    checked = re.compile(pattern, flags)
    if not isinstance(checked.pattern, str):
        raise re.error("it is for bytes, not for text")
    same_flags = sum(getattr(regex, name) for name in _FLAGS if checked.flags & getattr(re, name))
    try:
        return LimitedPattern(checked.pattern, regex.compile(checked.pattern, same_flags | regex.VERSION0))
    except regex.error as error:
        raise re.error(str(error), checked.pattern) from None
