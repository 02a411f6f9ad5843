"""The values that are known to be credentials, and are hidden wherever they occur."""

import re
from collections import defaultdict
from collections.abc import Iterable
from os.path import commonprefix
from urllib.parse import quote

from harness.base.redaction.marks import REDACTED, Credential
from harness.base.redaction.shapes import is_token_like

_LONG_ENOUGH = 12  # local servers take words such as "ollama" or "unused", which also occur in ordinary text
_ENDING = 8
"""No key is shorter."""
_FEW = 100
_BESIDE_A_CUT = re.compile(r"(?<![\w-])[\w-]{8,}+(?=\.\.\.)|(?<=\.\.\.)[\w-]{8,}+")
"""What is left of a word where pytest has taken the middle out of a long value."""


def _can_be_told_from_text(credential: Credential) -> bool:
    value, certainty = credential
    return certainty != "possible" and (is_token_like(value) or (len(value) >= _LONG_ENOUGH and REDACTED not in value))


class Keys:
    def __init__(self, credentials: Iterable[Credential] = ()) -> None:
        self.credentials = list(filter(_can_be_told_from_text, dict.fromkeys(credentials)))
        self._marks: dict[str, str] = {}
        for one in sorted(self.credentials, key=lambda one: one.certainty == "sure"):
            self._marks[one.value] = self._marks[quote(one.value, safe="", errors="replace")] = one.mark
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for key in self._marks:
            self._by_ending[key[-_ENDING:]].append(key)

    def hidden_in(self, text: str) -> str:
        if not self._marks:
            return text
        found = [key for key in self._candidates(text) if key in text]
        for key in sorted(found, key=lambda key: (-len(key), key)):  # one key may begin with another
            text = text.replace(key, self._marks[key])
        return self._without_pieces(text) if "..." in text else text

    def _candidates(self, text: str) -> Iterable[str]:
        """Among many keys, it is quicker to look up each stretch of the text."""
        if len(self._marks) <= _FEW:
            return self._marks
        endings = self._by_ending.keys() & {text[start : start + _ENDING] for start in range(len(text))}
        return [key for ending in endings for key in self._by_ending[ending]]

    def _without_pieces(self, text: str) -> str:
        """A message may have cut a key short."""
        for key in self._marks:
            start = -1
            while (start := text.find(key[:_LONG_ENOUGH], start + 1)) >= 0:
                end = start + len(commonprefix([key, text[start : start + len(key)]]))  # noqa: RUF071
                if text.startswith("...", end):
                    text = text[:start] + REDACTED + text[end:]
        return _BESIDE_A_CUT.sub(lambda found: REDACTED if self._is_piece(found[0]) else found[0], text)

    def _is_piece(self, word: str) -> bool:
        return is_token_like(word) and any(word in key for key in self._marks)


_remembered = Keys()


def remember_keys(keys: Iterable[str]) -> None:
    """Hide these sure credentials in all that this process shows from now on, though not in cassettes.

    A report is written far from the request with the key.
    """
    global _remembered
    known = _remembered.credentials
    if new := [one for one in map(Credential, keys) if one not in known and _can_be_told_from_text(one)]:
        _remembered = Keys([*known, *new][-_FEW:])


def remembered() -> Keys:
    return _remembered
