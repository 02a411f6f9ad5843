"""The arguments of a run, held against those of its call. An agent may convert, rename, pack and add to them."""

import html
import posixpath
import re
import unicodedata
from collections.abc import Hashable, Iterator
from contextlib import suppress
from datetime import datetime
from math import isclose
from typing import Literal, NamedTuple
from urllib.parse import unquote

from harness.base.jsonvalues import MISSING, Json, JsonObject, fingerprint, leaves_of
from harness.base.snapshots import has_opaque
from harness.base.words import words_of
from harness.checks.runs.tokens import decoded, phrase, tokens_of
from harness.trace.steps import Run

Agreement = Literal["same", "doubtful", "different"]

_TRUTH = {"true": 1, "yes": 1, "on": 1, "y": 1, "false": 0, "no": 0, "off": 0, "n": 0}
_NUMBER = re.compile(r"\s*[$€£¥#]?\s*([+-]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)\s*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_PER_ATTEMPT = re.compile(r"idempotency|(?:trace|span|correlation|call)_?id|nonce|attempt|^now$", re.IGNORECASE)
_SEPARATORS = re.compile(r"[\s_#'\"`-]|[.!;/]$")
_MASKED = re.compile(r"redacted|\*{3}|x{4}|•{3}", re.IGNORECASE)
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
    if _is_unrelated(asked, run.arguments):
        return [Change("arguments", asked, run.arguments, is_certain=False, is_default=False)]
    return list(_changes(decoded(asked), decoded(run.arguments), run.defaults))


def fits(asked: JsonObject | None, run: Run) -> bool:
    return asked is not None and not changes(asked, run)


def is_a_part(found: list[Change]) -> bool:
    """Whether a run got some items of a list and all else as asked, as when an agent sends a long list in chunks."""
    if len(found) != 1 or not (isinstance(found[0].asked, list) and isinstance(found[0].ran, list)):
        return False
    return set(map(plain, found[0].ran)) <= set(map(plain, found[0].asked))


def are_all_the_parts(changes_by_run: list[list[Change]]) -> bool:
    parts = [found[0] for found in changes_by_run if is_a_part(found)]
    return bool(parts) and {plain(item) for part in parts for item in part.ran} == set(map(plain, parts[0].asked))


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


def _is_unrelated(asked: JsonObject, ran: JsonObject) -> bool:
    """Where the tool's parameters have other names, the values must be there."""
    if not (asked and ran) or any(_value_for(name, ran) is not MISSING for name in asked):
        return False
    got = decoded(ran)
    return not all(_is_nothing(value) or _holds(got, value) for value in decoded(asked).values())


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


def _fit(asked: Json, ran: Json) -> Agreement:
    if asked in (None, "", [], {}) or plain(asked) == plain(ran):
        return "same"
    if isinstance(asked, dict) and isinstance(ran, dict):
        found = list(_changes(asked, ran, {}))
        if any(change.is_certain for change in found):
            return "different"
        was_lost = any(_value_for(name, ran) is MISSING and not _holds(ran, asked[name]) for name in asked)
        return "doubtful" if found or was_lost else "same"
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


def _fit_of_lists(asked: list[Json], ran: list[Json]) -> Agreement:
    """An agent may sort a list, and take out its duplicates."""
    if has_opaque(ran):
        return "same"
    present = set(map(plain, ran))
    if not (missing := [item for item in asked if plain(item) not in present]):
        return "same"
    if len(asked) == len(ran) and all(_fit(*pair) == "same" for pair in zip(asked, ran, strict=True)):
        return "same"
    worst: Agreement = "same"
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


def _fit_of_numbers(asked: float, ran: float) -> Agreement:
    if asked % 1 and isclose(asked * 100, ran):  # an amount in cents
        return "doubtful"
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


def _fit_of_texts(asked: str, ran: str) -> Agreement:
    if _DATE.match(asked) and _DATE.match(ran):
        with suppress(ValueError):
            return _fit_of_dates(asked, ran)
    if _is_same_text(asked, html.unescape(unquote(ran))) or _is_same_text(asked, ran) or _is_same_phone(asked, ran):
        return "same"
    asked_tokens, ran_tokens = tokens_of(asked), tokens_of(ran)
    was_added_to = phrase(asked_tokens) in phrase(ran_tokens) or not asked_tokens
    if was_added_to or _letters_and_digits(asked) == _letters_and_digits(ran) or _MASKED.search(ran):
        return "doubtful"
    shared = len(set(asked_tokens) & set(ran_tokens))
    was_edited = len(asked_tokens) >= _SHORTEST_SENTENCE and " " in asked and 2 * shared >= len(set(asked_tokens))
    was_shortened = phrase(ran_tokens) in phrase(asked_tokens)
    if was_edited or was_shortened or _kind(asked) != _kind(ran) or _abbreviates(asked, ran):
        return "doubtful"
    return "different"


def _is_same_text(asked: str, ran: str) -> bool:
    """Apart from spelling, whole words around it, or the folder or scheme before it."""
    if _SEPARATORS.sub("", _unaccented(asked)) == _SEPARATORS.sub("", _unaccented(ran)):
        return True
    asked, ran = asked.strip().rstrip(";").casefold(), ran.casefold()
    if asked and re.search(rf"(?<!\S){re.escape(asked)}(?![^\s;])", ran):
        return True
    return posixpath.normpath(f"/{ran}").endswith("/" + posixpath.normpath(asked).removeprefix("~").lstrip("/"))


def _fit_of_dates(asked: str, ran: str) -> Agreement:
    first, second = datetime.fromisoformat(asked), datetime.fromisoformat(ran)
    gained_a_zone = (first.tzinfo is None) != (second.tzinfo is None)
    apart = abs(first.replace(tzinfo=None) - second.replace(tzinfo=None))
    if _DATE.fullmatch(asked) or _DATE.fullmatch(ran):
        if first.date() == second.date():
            return "same"
    elif first == second or (gained_a_zone and not apart):
        return "same"
    return "doubtful" if gained_a_zone and not apart.days else "different"


def _letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, _unaccented(text)))


def _unaccented(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).casefold()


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
