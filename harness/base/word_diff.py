"""The words in which two texts differ, marked as by `git diff --word-diff`."""

import re
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq

from harness.base.text import count

_TOKEN = re.compile(r"[\w$%@/+=-]+(?:[.,:'][\w$%@/+=-]+)*|\s+|.", re.ASCII | re.DOTALL)
"""A key or an address stays whole, so that redaction still knows it."""
_ACCENTED_WORD = re.compile(r"([A-Za-z]*[\u00c0-\u024f\u0370-\u052f][A-Za-z\u00c0-\u024f\u0370-\u052f]*)")
"""In other scripts each character is a word, since many have no spaces."""
_EDIT = re.compile(r"\[-.*?-\]|\{\+.*?\+\}")
_CONTEXT = 10
_LONGEST_EDIT = 60
"""Both in tokens, of which every other is a space."""
_LONGEST_WORD = 200
_MOST_PLACES = 5
_MOST_COMPARED_CLOSELY = 2000


def word_diff(old: str, new: str) -> str:
    """One line: each change, with a few words around it."""
    before, after = _tokens(old), _tokens(new)
    places = _places(before, after)
    if not places:
        return ""
    text, shown_to = "", 0
    for number, (old_start, old_end, new_start, new_end) in enumerate(places[:_MOST_PLACES]):
        text += _unchanged(before[shown_to:old_start], follows_edit=number > 0, precedes_edit=True)
        text += _marked("[-", before[old_start:old_end], "-]") + _marked("{+", after[new_start:new_end], "+}")
        shown_to = old_end
    if len(places) > _MOST_PLACES:
        text += f" ... and {count(len(places) - _MOST_PLACES, 'more change')}"
    else:
        text += _unchanged(before[shown_to:], follows_edit=True, precedes_edit=False)
    return text.replace("\n", "\\n").replace("\r", "\\r")


def edits_in(diff: str) -> str:
    """The same for one edit wherever it stands."""
    return "".join(_EDIT.findall(diff)) or diff


def _tokens(text: str) -> list[str]:
    parts = _ACCENTED_WORD.split(text)
    return [token for index, part in enumerate(parts) for token in ([part] if index % 2 else _TOKEN.findall(part))]


def _places(before: list[str], after: list[str]) -> list[tuple[int, int, int, int]]:
    """The start and the end of each change, on both sides. Two that only a space parts are one."""
    head = _shared_start(before, after)
    tail = _shared_start(before[head:][::-1], after[head:][::-1])
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _MOST_COMPARED_CLOSELY)
    places: list[tuple[int, int, int, int]] = []
    for tag, *offsets in matcher.get_opcodes():
        old_start, old_end, new_start, new_end = (head + offset for offset in offsets)
        if tag == "equal":
            continue
        if places and "".join(before[places[-1][1] : old_start]).isspace():
            old_start, _, new_start, _ = places.pop()
        places.append((old_start, old_end, new_start, new_end))
    return places


def _shared_start(before: list[str], after: list[str]) -> int:
    return sum(takewhile(bool, map(eq, before, after)))


def _unchanged(tokens: list[str], *, follows_edit: bool, precedes_edit: bool) -> str:
    if len(tokens) <= _CONTEXT * (follows_edit + precedes_edit):
        return _joined(tokens)
    start = _joined(tokens[:_CONTEXT]).rstrip() + " " if follows_edit else ""
    end = " " + _joined(tokens[-_CONTEXT:]).lstrip() if precedes_edit else ""
    return f"{start}...{end}"


def _marked(opening: str, tokens: list[str], closing: str) -> str:
    if len(tokens) > _LONGEST_EDIT:
        tokens = [*tokens[: _LONGEST_EDIT - _CONTEXT], " ... ", *tokens[-_CONTEXT:]]
    return f"{opening}{_joined(tokens)}{closing}" if tokens else ""


def _joined(tokens: list[str]) -> str:
    return "".join(token if len(token) <= _LONGEST_WORD else f"({len(token):,} characters)" for token in tokens)
