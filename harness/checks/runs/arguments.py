"""The arguments of a run, held against those of its call. An agent may convert, rename, pack and add to them."""

import re
import unicodedata
from collections.abc import Hashable, Iterator
from contextlib import suppress
from datetime import datetime
from math import isclose
from typing import Literal, NamedTuple

from harness.base.jsonvalues import MISSING, Json, JsonObject, fingerprint
from harness.base.snapshots import has_opaque
from harness.base.words import words_of
from harness.checks.runs.tokens import decoded, leaves_of, phrase, tokens_of
from harness.trace.steps import Run

Fit = Literal["same", "doubtful", "different"]

_TRUTH = {"true": 1, "yes": 1, "on": 1, "y": 1, "false": 0, "no": 0, "off": 0, "n": 0}
_NUMBER = re.compile(r"\s*[$€£¥#]?\s*([+-]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)\s*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_PER_ATTEMPT = re.compile(r"idempotency|(?:trace|span|correlation|call)_?id|nonce|attempt|^now$", re.IGNORECASE)
_SHORTEST_PHONE = 7
_SHORTEST_SENTENCE = 4


class Change(NamedTuple):
    name: str
    asked: Json
    ran: Json
    is_certain: bool
    """False where a conversion could explain it, such as a city turned into its code."""
    is_default: bool
    """Whether the argument was left out, so that the tool used its own default."""


def changes(asked: JsonObject, run: Run) -> list[Change]:
    """Each argument of the call that the tool did not get."""
    return list(_changes(decoded(asked), decoded(run.arguments), run.defaults))


def fits(asked: JsonObject | None, run: Run) -> bool:
    return asked is not None and not changes(asked, run)


def identity_of(run: Run) -> Hashable:
    """The same for two runs that do the same. A fresh id or time for each attempt makes no difference."""
    return fingerprint({name: value for name, value in run.arguments.items() if not _PER_ATTEMPT.search(name)})


def plain(value: Json) -> Hashable:
    """A dictionary key that is the same for a value and its commonest conversions, such as "5" and 5."""
    if isinstance(value, dict):
        return frozenset((key, plain(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(plain, value))
    number = _as_number(value)
    return number if number is not None else str(value).strip().casefold()


def _changes(asked: JsonObject, ran: JsonObject, defaults: JsonObject) -> Iterator[Change]:
    for name, value in asked.items():
        got = _value_for(name, ran)
        if got is MISSING or (fit := _fit(value, got)) == "same":
            continue
        is_default = name in defaults
        added = [ran[other] for other in ran.keys() - asked.keys() - defaults.keys()]
        may_be_elsewhere = is_default and any(plain(leaf) == plain(value) for _, leaf in leaves_of(added))
        yield Change(name, value, got, fit == "different" and not may_be_elsewhere, is_default)


def _value_for(name: str, ran: JsonObject) -> Json:
    """By its own name, in another spelling, or packed with the others into one object."""
    if name in ran:
        return ran[name]
    words = words_of(name)
    for fields in (ran, *(value for value in ran.values() if isinstance(value, dict))):
        for other, value in fields.items():
            if words_of(other) == words:
                return value
    return MISSING


def _holds(whole: Json, part: Json) -> bool:
    if has_opaque(whole) or any(plain(leaf) == plain(part) for _, leaf in leaves_of(whole)):
        return True
    is_text = not isinstance(part, int | float)
    return is_text and phrase(_values_as_tokens(part)) in phrase(_values_as_tokens(whole))


def _values_as_tokens(value: Json) -> list[str]:
    return [token for _, leaf in leaves_of(value) for token in tokens_of(leaf)]


def _fit(asked: Json, ran: Json) -> Fit:
    if asked in (None, "", [], {}) or plain(asked) == plain(ran):
        return "same"
    if isinstance(asked, dict) and isinstance(ran, dict):
        found = list(_changes(asked, ran, {}))
        if any(change.is_certain for change in found):
            return "different"
        return "doubtful" if found or not ran else "same"
    if isinstance(asked, list) and isinstance(ran, list):
        return _fit_of_lists(asked, ran)
    if _is_nothing(ran):
        return "same" if _is_nothing(asked) or not asked else "different"
    if isinstance(asked, dict | list) or isinstance(ran, dict | list) or has_opaque(ran):
        return "same" if _holds(ran, asked) else "doubtful"
    asked_number, ran_number = _as_number(asked), _as_number(ran)
    if asked_number is not None and ran_number is not None and not _is_same_phone(asked, ran):
        return _fit_of_numbers(asked_number, ran_number)
    return _fit_of_texts(str(asked), str(ran))


def _is_nothing(value: Json) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in ("", "none", "null"))


def _fit_of_lists(asked: list[Json], ran: list[Json]) -> Fit:
    """An agent may sort a list, and take out its duplicates."""
    if has_opaque(ran):
        return "same"
    present = set(map(plain, ran))
    if not (missing := [item for item in asked if plain(item) not in present]):
        return "same"
    if len(asked) == len(ran) and all(_fit(*pair) == "same" for pair in zip(asked, ran, strict=True)):
        return "same"
    worst: Fit = "same"
    for item in missing[:20]:
        found = {_fit(item, other) for other in ran}
        if "same" not in found:
            if "doubtful" not in found:
                return "different"
            worst = "doubtful"
    return worst


def _as_number(value: Json) -> float | None:
    if isinstance(value, int | float):
        return value
    if not isinstance(value, str):
        return None
    if len(value) < 100 and (found := _NUMBER.fullmatch(value)):
        digits = found[1].replace(",", "")
        return float(digits) if "." in digits else int(digits)
    return _TRUTH.get(value.strip().lower())


def _fit_of_numbers(asked: float, ran: float) -> Fit:
    if abs(asked - ran) >= 1:
        return "different"
    if isclose(asked, ran) or any(round(asked, places) == ran for places in range(2, 10)):
        return "same"
    return "doubtful" if ran in (round(asked), round(asked, 1)) else "different"


def _is_same_phone(asked: Json, ran: Json) -> bool:
    """Whether the digits of one are those of the other, with a country code or without a leading zero."""
    if not (isinstance(asked, str) and isinstance(ran, str)) or re.search(r"[^\d\s().+-]", asked + ran):
        return False
    short, long = sorted((re.sub(r"\D", "", text).lstrip("0") for text in (asked, ran)), key=len)
    return len(short) >= _SHORTEST_PHONE and long.endswith(short)


def _fit_of_texts(asked: str, ran: str) -> Fit:
    if _DATE.match(asked) and _DATE.match(ran):
        with suppress(ValueError):
            return _fit_of_dates(asked, ran)
    asked_tokens, ran_tokens = tokens_of(asked), tokens_of(ran)
    was_added_to = phrase(asked_tokens) in phrase(ran_tokens)
    if was_added_to or _letters_and_digits(asked) == _letters_and_digits(ran) or _is_same_phone(asked, ran):
        return "same"
    shared = len(set(asked_tokens) & set(ran_tokens))
    was_edited = len(asked_tokens) >= _SHORTEST_SENTENCE and " " in asked and 2 * shared >= len(set(asked_tokens))
    was_shortened = phrase(ran_tokens) in phrase(asked_tokens)
    if was_edited or was_shortened or _kind(asked) != _kind(ran) or _abbreviates(asked, ran):
        return "doubtful"
    return "different"


def _fit_of_dates(asked: str, ran: str) -> Fit:
    first, second = datetime.fromisoformat(asked), datetime.fromisoformat(ran)
    if _DATE.fullmatch(asked) or _DATE.fullmatch(ran):
        if first.date() == second.date():
            return "same"
    elif first == second or first.replace(tzinfo=None) == second.replace(tzinfo=None):
        return "same"
    gained_a_zone = (first.tzinfo is None) != (second.tzinfo is None)
    apart = abs(first.replace(tzinfo=None) - second.replace(tzinfo=None))
    return "doubtful" if gained_a_zone and not apart.days else "different"


def _letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _kind(text: str) -> Hashable:
    """A look-up or a conversion tends to change this, and a mix-up does not."""
    if "@" in text:
        return "address"
    if _DATE.match(text):
        return "date"
    is_code = text.isupper() or (" " not in text and any(map(str.isdigit, text)))
    has_han = any("\u3400" <= letter <= "\u9fff" for letter in text)
    return is_code, any(map(str.isalpha, text)), has_han, is_code and any(map(str.isdigit, text))


def _abbreviates(first: str, second: str) -> bool:
    """As "kg" does "kilogram". Digits are never left out."""
    short, long = sorted((first.casefold(), second.casefold()), key=len)
    rest = iter(long)
    is_words = not any(map(str.isdigit, long))
    return is_words and short[:1] == long[:1] and all(letter in rest for letter in short)
