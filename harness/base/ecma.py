r"""Read a pattern of JSON Schema, whose dialect is ECMA-262, into tokens in the syntax of the `regex` package.

An engine for ECMA-262 itself would be simpler, but none for Python can be stopped at a time limit. Nor would one take
what real schemas mix: `[\w-.]` of the old syntax, `\p{L}` of the Unicode one, and `(?P<name>...)`, `(?i)` or `\Z` from
Python and Rust. Whatever ECMA-262 gives no useful meaning is left for `regex` to read.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

TokenKind = Literal["set", "lookaround", "backreference", "word boundary", "other"]

_ESCAPE = r"""\\(?:
    [pPN]\{[^}]*\} | [pP][CLMNPSZ] | [ux]\{[0-9a-fA-F]+\} | [kg]<\w+> | c[A-Za-z] | [0-9]{1,3}
    | u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}
    | x[0-9a-fA-F]{2} | u[0-9a-fA-F]{4} | U[0-9a-fA-F]{8} | .
)"""
_POSIX_CLASS = r"\[:\^?[a-z]+:\]"
# `[]` and `[^]` are whole classes, except where a `]` is left over, as in Python's `[^]]` and `[][]`.
_LEADING_BRACKET = r"\](?=\[\]|(?:\\.|[^\[\]\\])*\])"
_CLASS = rf"\[\^?(?:{_LEADING_BRACKET})?(?:{_POSIX_CLASS}|\\.|[^\]\\])*+\]"
_GROUP_OPENING = r"\(\?(?: \#[^)]*\) | P=\w+\) | \(\w+\) | <?[=!] | [a-z]*(?:-[a-z]+)?[:)] | P?<\w+> )"
_COUNT = r"\{(?:[0-9]+,?[0-9]*|,[0-9]+)\}"
_TOKEN = re.compile(f"{_ESCAPE} | {_CLASS} | {_GROUP_OPENING} | {_COUNT} | .", re.VERBOSE | re.DOTALL)
_MEMBER = re.compile(rf"{_ESCAPE} | {_POSIX_CLASS} | .", re.VERBOSE | re.DOTALL)
_CAPTURE = re.compile(r"\((?:\?P?<(\w+)>)?")
_REFERENCE = re.compile(r"\\([1-9][0-9]?)|\\k<(\w+)>")
_LOOKBEHIND = "<"
"""Stands among the names of groups. A look-behind is matched from right to left, so a later group may be set."""
_FLAGS = re.compile(r"\(\?([a-z]*)-?([a-z]*)[:)]")

_LINE_ENDS = r"\n\r\u2028\u2029"
_WORD = "[0-9A-Z_a-z]"
_RANGES = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\w": "0-9A-Z_a-z",
    r"\W": r"\x00-/:-@\[-\^`{-\U0010ffff",
    r"\s": r"\t-\r\x20\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff",
    r"\S": r"\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff"
    r"\u3001-\ufefe\uff00-\U0010ffff",
}
_NOT_WORD_IN_ANY_CASE = r"\x00-/:-@\[-\^`{-\u012f\u0132-\u017e\u0180-\u2129\u212b-\U0010ffff"
"""Without the four letters, such as the Kelvin sign, whose other case is in ASCII."""
BOUNDARIES = {
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
}
_ESCAPES_OF_OTHER_DIALECTS = {rf"\{letter}" for letter in "AZGKRXahmM"}


class Token(NamedTuple):
    text: str
    kind: TokenKind = "other"
    """A set takes any one of several characters."""


class _Part(NamedTuple):
    """A token as it was written."""

    text: str
    flags: set[str]
    inside: set[str]
    """The numbers and names of the groups around it."""


def tokens_of(pattern: str) -> Iterator[Token]:
    """A pattern that is not valid gives tokens that are not valid either."""
    parts = list(_parts_of(pattern))
    groups = {name for part in parts for name in part.inside}
    closed: set[str] = set()
    previous = _Part("", set(), set())
    for part in parts:
        closed |= previous.inside - part.inside
        if reference := _REFERENCE.fullmatch(part.text):
            group = reference[1] or reference[2]
            may_be_set = group in closed or (_LOOKBEHIND in part.inside and group not in part.inside)
            yield Token(_backreference(group) if may_be_set or group not in groups else "(?:)", "backreference")
        elif previous.text in ("^", "$") and part.text in ("*", "+", "?"):
            yield Token(f"(?:{part.text})")  # there is nothing to repeat, and `regex` would overlook that
        else:
            yield _token(part.text, part.flags)
        previous = part


def _parts_of(pattern: str) -> Iterator[_Part]:
    levels = [_Part("", set(), set())]
    position = captures = 0
    while found := _TOKEN.match(pattern, position):
        text, position = found[0], found.end()
        _, flags, inside = levels[-1]
        if text == "#" and "x" in flags:
            position += len(pattern[position:].partition("\n")[0])
            continue
        if changed := _FLAGS.fullmatch(text):
            flags = (flags | set(changed[1])) - set(changed[2])
        if text in ("(?<=", "(?<!"):
            inside = inside | {_LOOKBEHIND}
        elif capture := _CAPTURE.fullmatch(text):
            captures += 1
            inside = inside | {str(captures), capture[1] or str(captures)}
        part = _Part(text, flags, inside)
        if text.startswith("(?(") or (text.startswith("(") and not text.endswith(")")):
            levels.append(part)
        elif text == ")" and len(levels) > 1:
            levels.pop()
        else:
            levels[-1] = part
        yield part


def _backreference(group: str) -> str:
    """A group that took no part in the match counts as empty."""
    return rf"(?({group})\{group})" if group.isdecimal() else f"(?({group})(?P={group}))"


def _token(text: str, flags: set[str]) -> Token:
    if text in BOUNDARIES:
        return Token(BOUNDARIES[text], "word boundary")
    if text in ("(?=", "(?!", "(?<=", "(?<!"):
        return Token(text, "lookaround")
    if text.startswith("(?P="):
        return Token(text, "backreference")
    if text.startswith("[") and text != "[":
        return Token(_class(text, flags), "set")
    if _is_set(text):
        return Token(_class(f"[{text}]", flags), "set")
    if text == ".":
        return Token(_class("[^]", flags) if "s" in flags else f"[^{_LINE_ENDS}]", "set")
    if text == "^" and "m" in flags:
        return Token(f"(?<![^{_LINE_ENDS}])")
    if text == "$" and "m" in flags:
        return Token(f"(?![^{_LINE_ENDS}])")
    if text in ("$", r"\z"):
        return Token(r"\Z")
    if text.startswith("(?<"):
        return Token(f"(?P{text[2:]}")
    if text == "{":  # to `regex`, a bare {id} asks for a fuzzy match
        return Token(r"\{")
    is_character = text.startswith("\\") and text not in _ESCAPES_OF_OTHER_DIALECTS
    return Token(_character(text) if is_character else text)


def _is_set(member: str) -> bool:
    return member in _RANGES or (member.startswith((r"\p", r"\P", "[:")) and len(member) > 2)


def _class(text: str, flags: set[str]) -> str:
    is_negated = text.startswith("[^")
    members = _MEMBER.findall(text[2:-1] if is_negated else text[1:-1])
    if not members:
        return r"[\x00-\U0010ffff]" if is_negated else r"[^\x00-\U0010ffff]"
    parts = []
    while members:
        is_span = len(members) >= 3 and members[1] == "-"
        taken, members = (members[:3], members[3:]) if is_span else (members[:1], members[1:])
        if is_span and not any(map(_is_set, taken)):
            parts.append(f"{_member(taken[0], flags)}-{_member(taken[2], flags)}")
        else:  # beside a set, as in `[\w-.]`, a hyphen is only a hyphen
            parts += [_member(each, flags) for each in taken]
    return f"[{'^' if is_negated else ''}{''.join(parts)}]"


def _member(text: str, flags: set[str]) -> str:
    if text == r"\W" and "i" in flags:
        return _NOT_WORD_IN_ANY_CASE
    if _is_set(text):
        return _RANGES.get(text, text)
    return _character(text) if text.startswith("\\") else re.escape(text)


def _character(escape: str) -> str:
    r"""An escape for one character. One without a meaning, such as `\_` or `\e`, is the character itself."""
    letter, rest = escape[1:2], escape[2:]
    if letter in ("u", "x") and rest.startswith("{"):
        return rf"\U{int(rest[1:-1], 16):08x}"
    if letter == "u" and "\\" in rest:
        return bytes.fromhex(rest.replace(r"\u", "")).decode("utf-16-be")
    if letter == "c" and rest:
        return rf"\x{ord(rest) % 32:02x}"
    if rest or not letter or letter in "abfnrtv01234567":
        return escape
    return re.escape(letter)
