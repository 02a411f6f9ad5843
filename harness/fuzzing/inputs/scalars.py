"""Strings and numbers at and just beyond the limits of a shape. They are candidates, which `Shape.broken_by` checks."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from harness.base.jsonvalues import Json, JsonObject
from harness.fuzzing.inputs.patterns import texts_matching
from harness.fuzzing.inputs.shapes import Shape

MAX_LENGTH = 100_000
MAX_SAFE_INTEGER = 2**53 - 1
"""The largest integer that every JSON parser reads exactly."""

_RANGE_KEYWORDS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")

TEXTS = ["a", "", " ", "订单查询", "🙂👍🏽", "0", 'Café O\'Neil "x" a/b\\c\n\t<&> 100% {x}', "long " * 200]
_UUID = "3f2b8c1e-9d4a-4e6b-8a7c-5d1e0f2a3b4c"
FORMATS = {
    "date": ["2026-08-27", "2024-02-29", "1970-01-01"],
    "date-time": ["2026-08-27T12:30:00Z", "2024-02-29T23:59:59.999+08:00", "1970-01-01T00:00:00-05:00"],
    "time": ["12:30:00Z", "23:59:59.999+08:00", "00:00:00Z"],
    "duration": ["P1D", "PT0S", "P1DT2H30M"],
    "email": ["a@example.com", "first.last+tag@example.com"],
    "idn-email": ["a@example.com"],
    "uuid": [_UUID, _UUID.upper()],
    "uuid4": [_UUID],
    "byte": ["YQ==", ""],
    "base64": ["YQ==", ""],
    "regex": ["a", "^[a-z]+$"],
    "json-pointer": ["", "/fuzz/0"],
    "relative-json-pointer": ["0"],
    "uri-template": ["{a}"],
}
_NEAR_MISSES = {
    "date": ["2026-02-30", "27/08/2026"],
    "date-time": ["2026-08-27T25:00:00Z"],
    "time": ["25:00:00Z"],
    "email": ["a.example.com"],
    "uuid": [_UUID[:-1]],
    "regex": ["("],
}
_EXAMPLE_IN_DESCRIPTION = re.compile(
    r"""(?:e\.g\.|example|such as|例如|如)[,:：]? *['"`]?([A-Za-z0-9][\w:/+-]*)(?![\w:/+-]|\.\w)""", re.A
)


def texts_for(keywords: JsonObject) -> list[str]:
    """Ordinary text first, then unusual text, then text of the least and the greatest length allowed."""
    texts = FORMATS.get(keywords.get("format", ""), TEXTS)
    if "pattern" in keywords:
        matching = texts_matching(keywords["pattern"])
        texts = [*matching[:4], *texts, *matching[4:]]
    quoted = _EXAMPLE_IN_DESCRIPTION.findall(str(keywords.get("description", "")))
    from_description = [text for text in quoted if not text.isalpha()]  # a plain word is more likely prose than an id
    at_limits: list[str] = []
    for keyword in ("minLength", "maxLength"):
        if keyword in keywords:
            for text in texts[:5]:
                at_limits += _resized(text, keywords[keyword])
    return [*from_description, *texts[:1], *at_limits[:1], *texts[1:], *at_limits]


def _resized(text: str, length: int) -> Iterator[str]:
    """The text cut or stretched at its end, its start and its middle. One of those tends to keep a pattern matching."""
    if not 0 <= length <= MAX_LENGTH:
        return
    text = text or "a"
    growth = int(length) - len(text)
    for position in (len(text) - 1, 0, len(text) // 2):
        if growth >= 0:
            yield text[:position] + text[position] * growth + text[position:]
        else:
            excess = -growth
            cut_from = max(position + 1 - excess, 0)
            yield text[:cut_from] + text[cut_from + excess :]


def texts_beyond(keyword: str, limit: Json, text: str) -> list[str]:
    """Near misses of a valid text, which may break this keyword."""
    if keyword == "minLength":
        return list(_resized(text, int(limit) - 1))
    if keyword == "maxLength":
        return list(_resized(text, int(limit) + 1))
    if keyword == "format":
        return [*_NEAR_MISSES.get(str(limit), []), "some text", f"{text} {{x}}"]
    return [f"{text}!", f"!{text}", text.swapcase(), text[:-1], f"{text[:-1]}!", text + text[-1:], "", "x", "0"]


class NumberRange(NamedTuple):
    """The numbers of a shape: from `low` to `high` inclusive, and multiples of `step` if it has one."""

    low: Fraction
    high: Fraction
    step: Fraction | None

    def nearest(self, target: Fraction) -> Fraction:
        target = min(max(target, self.low), self.high)
        return round(target / self.step) * self.step if self.step else target


def range_of(shape: Shape) -> NumberRange:
    given = {key: Fraction(str(value)) for key, value in shape.keywords.items() if key in _RANGE_KEYWORDS}
    step = given.get("multipleOf")
    if shape.type == "integer":
        step = Fraction(step.numerator if step else 1)
    low, high = _bounds(given, _default_limit(shape, step))
    past_exclusive_bound = step or min(Fraction(1, 1000), (high - low) / 4)
    if step:
        low, high = math.ceil(low / step) * step, math.floor(high / step) * step
    if low == given.get("exclusiveMinimum"):
        low += past_exclusive_bound
    if high == given.get("exclusiveMaximum"):
        high -= past_exclusive_bound
    return NumberRange(low, high, step)


def _default_limit(shape: Shape, step: Fraction | None) -> Fraction:
    """How far from zero numbers go where the schema sets no bound."""
    if shape.keywords.get("format") == "int32":
        return Fraction(2**31 - 1)
    if step and step % 1:
        return Fraction(10**12)  # a float must have digits left for the fraction
    return Fraction(MAX_SAFE_INTEGER)


def _bounds(given: dict[str, Fraction], limit: Fraction) -> tuple[Fraction, Fraction]:
    """A missing bound is `limit` away from zero, or from the other bound if that is further out itself."""
    lows = [given[key] for key in ("minimum", "exclusiveMinimum") if key in given]
    highs = [given[key] for key in ("maximum", "exclusiveMaximum") if key in given]
    if lows:
        low = max(lows)
    elif highs and min(highs) <= -limit:
        low = min(highs) - limit
    else:
        low = -limit
    if highs:
        return low, min(highs)
    return low, (limit if low < limit else low + limit)


def as_number(value: Fraction) -> int | float:
    return int(value) if value.denominator == 1 else float(value)


def numbers_for(shape: Shape) -> list[int | float]:
    allowed = range_of(shape)
    targets = [*map(Fraction, ("1", "0", "-1", "2", "0.5", "19.99")), allowed.low, allowed.high]
    return [as_number(allowed.nearest(target)) for target in targets]


def numbers_beyond(keyword: str, shape: Shape, value: float) -> list[int | float]:
    """Near misses of a valid number: at and just past a bound, or between two steps of `multipleOf`."""
    limit, allowed = Fraction(str(shape.keywords[keyword])), range_of(shape)
    if keyword == "multipleOf":
        offset = 1 if shape.type == "integer" else limit / 2
        return [as_number(Fraction(str(value)) + offset), as_number(Fraction(str(value)) - offset)]
    if keyword in ("maximum", "exclusiveMaximum"):
        direction, last_allowed = 1, allowed.high
    else:
        direction, last_allowed = -1, allowed.low
    if allowed.step:
        return [as_number(last_allowed + direction * allowed.step)]
    return [as_number(limit), as_number(limit + Fraction(direction, 1000)), as_number(limit + direction)]
