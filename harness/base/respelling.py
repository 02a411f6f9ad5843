r"""Respell a pattern of `re` so that the `regex` package, which can be stopped, finds the same.

The two read `{id}`, `[[:alpha:]]`, `\w` and the case of letters differently. So `re` parses the pattern and says which
characters each part of it takes, and `regex` gets only explicit ranges, groups and repeats.
"""

import re
import sys
from bisect import bisect_right
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

Blocks = frozenset[int]
"""Stretches of Unicode. Ranges are spelled only for those that a text uses, since all of them would be slow."""

_BLOCK_STARTS = [*range(0, 0x3401, 0x100), *range(0xD800, sys.maxunicode + 2, 0x100)]  # Han and Hangul are one block
_FIRST_BLOCK = frozenset([0])
_CATEGORIES = {"DIGIT": r"\d", "NOT_DIGIT": r"\D", "SPACE": r"\s", "NOT_SPACE": r"\S", "WORD": r"\w", "NOT_WORD": r"\W"}
_REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}


def blocks_of(text: str) -> Blocks:
    if text.isascii():
        return _FIRST_BLOCK
    return _FIRST_BLOCK | {bisect_right(_BLOCK_STARTS, ord(character)) - 1 for character in set(text)}


def respelled(pattern: re.Pattern[str], blocks: Blocks) -> str:
    return _sequence(_parser.parse(pattern.pattern, pattern.flags), pattern.flags, blocks)


def _sequence(nodes: Any, flags: int, blocks: Blocks) -> str:
    return "".join(_node(kind.name, value, flags, blocks) for kind, value in nodes)


def _node(kind: str, value: Any, flags: int, blocks: Blocks) -> str:
    def inner(nodes: Any) -> str:
        return _sequence(nodes, flags, blocks)

    match kind, value:
        case "LITERAL", _ if not flags & re.IGNORECASE:
            return _escaped(value)
        case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN", _:
            return _ranges(_class(kind, value), flags, blocks)
        case "AT", _:
            return _anchor(value.name, flags, blocks)
        case "BRANCH", (_, branches):
            return f"(?:{'|'.join(map(inner, branches))})"
        case "SUBPATTERN", (group, added, removed, nodes):
            outer = flags & ~re.ASCII if added & re.UNICODE else flags
            return f"({'' if group else '?:'}{_sequence(nodes, (outer | added) & ~removed, blocks)})"
        case _, (least, most, nodes) if kind in _REPEATS:
            return f"(?:{inner(nodes)}){{{least},{'' if most == _parser.MAXREPEAT else most}}}{_REPEATS[kind]}"
        case "ATOMIC_GROUP", _:
            return f"(?>{inner(value)})"
        case "ASSERT" | "ASSERT_NOT", (direction, nodes):
            return f"(?{'<' if direction < 0 else ''}{'=' if kind == 'ASSERT' else '!'}{inner(nodes)})"
        case "GROUPREF", _:
            return rf"(?{'i' if flags & re.IGNORECASE else ''}:\g<{value}>)"
        case "GROUPREF_EXISTS", (group, yes, no):
            return f"(?({group}){inner(yes)}|{inner(no or [])})"
        case "FAILURE", _:
            return "(?!)"
    raise re.error(f"{kind} is not supported")


def _anchor(name: str, flags: int, blocks: Blocks) -> str:
    word = _ranges(r"\w", flags & re.ASCII, blocks)
    not_if_empty = "" if re.search(r"\B", "") else r"(?!\A\Z)"  # it depends on the version of Python
    return {
        "AT_BEGINNING": "(?m:^)" if flags & re.MULTILINE else r"\A",
        "AT_BEGINNING_STRING": r"\A",
        "AT_END": "(?m:$)" if flags & re.MULTILINE else "$",
        "AT_END_STRING": r"\Z",
        "AT_BOUNDARY": f"(?(?<={word})(?!{word})|(?={word}))",
        "AT_NON_BOUNDARY": f"(?(?<={word})(?={word})|(?!{word})){not_if_empty}",
    }[name]


def _class(kind: str, value: Any) -> str:
    """A node that takes one character, or a member of a set, in the syntax of `re`."""
    match kind:
        case "ANY":
            return "."
        case "IN":
            return f"[{''.join(_class(member.name, detail) for member, detail in value)}]"
        case "NOT_LITERAL":
            return f"[^{_escaped(value)}]"
        case "NEGATE":
            return "^"
        case "RANGE":
            return "-".join(map(_escaped, value))
        case "CATEGORY":
            return _CATEGORIES[value.name.removeprefix("CATEGORY_")]
    return _escaped(value)


@lru_cache(maxsize=4096)
def _ranges(character_class: str, flags: int, blocks: Blocks) -> str:
    runs = re.findall(f"{character_class}+", _alphabet(blocks), flags & (re.ASCII | re.DOTALL | re.IGNORECASE))
    ranges = "".join(f"{_escaped(ord(run[0]))}-{_escaped(ord(run[-1]))}" for run in runs)
    return f"[{ranges}]" if ranges else "(?!)"


@lru_cache(maxsize=16)
def _alphabet(blocks: Blocks) -> str:
    return "".join(chr(code) for block in sorted(blocks) for code in range(*_BLOCK_STARTS[block : block + 2]))


def _escaped(code: int) -> str:
    return rf"\U{code:08x}"
