"""A typo gives no word, as `refnud`, or the wrong number, as `refunds`. Any other word may name another tool."""

from collections.abc import Iterable
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from harness.base.words import words_of

_NAMESPACE_ENDS = ("__", ".", "/", ":")


class Likeness(IntEnum):
    DISTINCT = 0
    DOUBTFUL = 1
    PLURAL = 2
    MISSPELT = 3


class NearMiss(NamedTuple):
    meant: str
    is_typo: bool
    """False where the name may be meant as it is written."""
    is_plural: bool = False
    """Whether the slip is only between singular and plural."""


def near_miss(name: str, known: Iterable[str]) -> NearMiss | None:
    """The known name that an unknown one most likely stands for."""
    nearest = max(sorted(known), key=lambda other: _likeness(name, other), default=None)
    if nearest is None or _likeness(name, nearest) is Likeness.DISTINCT:
        return None
    likeness = _likeness(name, nearest)
    return NearMiss(nearest, is_typo=likeness >= Likeness.PLURAL, is_plural=likeness is Likeness.PLURAL)


@lru_cache(maxsize=16384)
def _likeness(name: str, other: str) -> Likeness:
    written, right = words_of(name), words_of(other)
    if written and "".join(written) == "".join(right):  # getOrder for get_order
        return Likeness.MISSPELT
    if sorted(written) == sorted(right) or _lacks_namespace(name, other) or _lacks_namespace(other, name):
        return Likeness.DOUBTFUL
    if len(written) == len(right):
        return min(_word_likeness(one, another) for one, another in zip(written, right, strict=True) if one != another)
    has_a_word_more = set(written) < set(right) or set(right) < set(written)
    if has_a_word_more or all(map(_is_word, written)):
        return Likeness.DISTINCT
    return _word_likeness("".join(written), "".join(right))  # the slip is at a separator, as in ge_torder


def _lacks_namespace(name: str, other: str) -> bool:
    return other.endswith(tuple(end + name for end in _NAMESPACE_ENDS))


def _word_likeness(written: str, right: str) -> Likeness:
    if _digits(written) != _digits(right):  # search_v1 and search_v2
        return Likeness.DISTINCT
    if written in _singulars(right) or right in _singulars(written):
        return Likeness.PLURAL
    slips, length = _slips(written, right), max(len(written), len(right))
    if slips > 2 or length < 2:
        return Likeness.DISTINCT
    is_swap = slips == 1 and sorted(written) == sorted(right)
    is_other_letter = slips == 1 and len(written) == len(right) and not is_swap
    if _is_word(written):
        return Likeness.DOUBTFUL if slips == 1 and not is_other_letter else Likeness.DISTINCT
    # The list of words is short. So a slip is only certain where it would seldom give a word that the list lacks.
    if slips == 2:
        if length < 6 or written[:2] != right[:2]:
            return Likeness.DISTINCT
        is_certain = length >= 8 and written[-2:] == right[-2:] and _is_word(right)
    elif is_other_letter:
        is_certain = length >= 6 or (length == 5 and written[0] == right[0])
    elif written in (f"{right}d", f"{right}r") and right.endswith("e"):  # invoiced, scheduler
        is_certain = False
    else:
        is_certain = length >= 4 or (length == 3 and _is_word(right))
    return Likeness.MISSPELT if is_certain else Likeness.DOUBTFUL


def _slips(one: str, other: str, most: int = 2) -> int:
    """How many letters were added, dropped, replaced or swapped. It stops counting at one more than `most`."""
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    if one == other:
        return 0
    if most == 0 or abs(len(one) - len(other)) > most:
        return most + 1
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[:2][::-1]:
        rests.append((one[2:], other[2:]))
    return 1 + min(_slips(*rest, most - 1) for rest in rests)


def _digits(word: str) -> list[str]:
    return [character for character in word if character.isdigit()]


def _singulars(word: str) -> list[str]:
    if word.endswith("ies"):
        return [word[:-1], f"{word[:-3]}y"]
    if word.endswith(("ses", "xes", "ches", "shes")):
        return [word[:-1], word[:-2]]
    return [word[:-1]] if word.endswith("s") and not word.endswith(("ss", "us")) else []


def _is_word(word: str) -> bool:
    return word in _common_words() or not _common_words().isdisjoint(_singulars(word))


@cache
def _common_words() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("common_words.txt").read_text(encoding="utf-8").split())
