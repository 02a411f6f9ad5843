"""Strings and numbers at and beyond the edges of a shape. These only propose: `Shape.broken_by` decides."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from harness.base.jsonvalues import JsonObject
from harness.fuzzing.inputs.sampling import matches
from harness.fuzzing.inputs.shapes import Shape

MAX_LENGTH = 100_000
LARGEST = 2**53 - 1
"""The largest integer that every JSON parser reads exactly."""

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
_NEAR_FORMATS = {
    "date": ["2026-02-30", "27/08/2026"],
    "date-time": ["2026-08-27T25:00:00Z"],
    "time": ["25:00:00Z"],
    "email": ["a.example.com"],
    "uuid": [_UUID[:-1]],
    "regex": ["("],
}
_MENTIONED = re.compile(
    r"""(?:e\.g\.|example|such as|例如|如)[,:：]? *['"`]?([A-Za-z0-9][\w:/+-]*)(?![\w:/+-]|\.\w)""", re.A
)


def texts_for(keywords: JsonObject) -> list[str]:
    """Ordinary text first, then the odd, then text as short and as long as may be."""
    texts = FORMATS.get(keywords.get("format", ""), TEXTS)
    if "pattern" in keywords:
        found = matches(keywords["pattern"])
        texts = [*found[:4], *texts, *found[4:]]
    mentioned = [text for text in _MENTIONED.findall(str(keywords.get("description", ""))) if not text.isalpha()]
    lengths = [keywords[key] for key in ("minLength", "maxLength") if key in keywords]
    bounded = [fitted for length in lengths for text in texts[:5] for fitted in resized(text, length)]
    return [*mentioned, *texts[:1], *bounded[:1], *texts[1:], *bounded]


def resized(text: str, length: int) -> Iterator[str]:
    """The text cut or stretched at its end, its start or its middle, one of which tends to keep a pattern whole."""
    if not 0 <= length <= MAX_LENGTH:
        return
    text, gap = text or "a", int(length) - len(text or "a")
    for at in (len(text) - 1, 0, len(text) // 2):
        yield (
            text[:at] + text[at] * gap + text[at:]
            if gap >= 0
            else text[: max(at + 1 + gap, 0)] + text[max(at + 1, -gap) :]
        )


def texts_beyond(keyword: str, limit: object, text: str) -> list[str]:
    """Near misses of a valid text."""
    if keyword in ("minLength", "maxLength") and isinstance(limit, int | float):
        return list(resized(text, int(limit) + (1 if keyword == "maxLength" else -1)))
    if keyword == "format":
        return [*_NEAR_FORMATS.get(str(limit), []), "some text", f"{text} {{x}}"]
    return [f"{text}!", f"!{text}", text.swapcase(), text[:-1], f"{text[:-1]}!", text + text[-1:], "", "x", "0"]


class Span(NamedTuple):
    """The numbers of a shape: from `low` to `high` inclusive, and multiples of `step` if it has one."""

    low: Fraction
    high: Fraction
    step: Fraction | None

    def nearest(self, target: Fraction) -> Fraction:
        target = min(max(target, self.low), self.high)
        return round(target / self.step) * self.step if self.step else target


def span_of(shape: Shape) -> Span:
    given = {key: Fraction(str(value)) for key, value in shape.keywords.items() if key in _SPAN_KEYWORDS}
    step = given.get("multipleOf")
    if shape.type == "integer":
        step = Fraction(step.numerator if step else 1)
    largest = Fraction(
        2**31 - 1 if shape.keywords.get("format") == "int32" else 10**12 if step and step % 1 else LARGEST
    )
    lows = [given[key] for key in ("minimum", "exclusiveMinimum") if key in given]
    highs = [given[key] for key in ("maximum", "exclusiveMaximum") if key in given]
    low = max(lows, default=min([-largest, *(bound - largest for bound in highs if bound <= -largest)]))
    high = min(highs, default=largest if low < largest else low + largest)
    inward = step or min(Fraction(1, 1000), (high - low) / 4)
    if step:
        low, high = math.ceil(low / step) * step, math.floor(high / step) * step
    low += inward if low == given.get("exclusiveMinimum") else 0
    high -= inward if high == given.get("exclusiveMaximum") else 0
    return Span(low, high, step)


_SPAN_KEYWORDS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")


def as_number(value: Fraction) -> int | float:
    return int(value) if value.denominator == 1 else float(value)


def numbers_for(shape: Shape) -> list[int | float]:
    span = span_of(shape)
    targets = [*map(Fraction, ("1", "0", "-1", "2", "0.5", "19.99")), span.low, span.high]
    return [as_number(span.nearest(target)) for target in targets]


def numbers_beyond(keyword: str, shape: Shape, value: float) -> list[int | float]:
    """The bound itself, just past it, and one step past it; or, for `multipleOf`, between two steps."""
    limit, span = Fraction(str(shape.keywords[keyword])), span_of(shape)
    whole = shape.type == "integer"
    if keyword == "multipleOf":
        gap = 1 if whole else limit / 2
        found = [Fraction(str(value)) + gap, Fraction(str(value)) - gap]
    else:
        sign, edge = (1, span.high) if keyword.lower().endswith("maximum") else (-1, span.low)
        found = [edge + sign * span.step] if span.step else [limit, limit + Fraction(sign, 1000), limit + sign]
    return [as_number(number) for number in found]
