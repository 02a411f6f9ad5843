"""`match`: the matchers that come with the harness."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import MISSING, Json, fingerprint
from harness.base.patterns import PatternTimeout, python_pattern
from harness.base.schemas import BadSchema, validator_for
from harness.checks.matching.assignment import assign
from harness.checks.matching.values import Matcher, expected_value, fits, has_matcher, show_value

_ANY = Matcher(lambda _: True, "any value")
_ABSENT = Matcher(lambda _: False, "absent", accepts_absent=True)


class match:
    """Matchers, for use in place of an expected value at any depth: `call("pay", amount=match.approx(10, 0.5))`."""

    @staticmethod
    def any() -> Matcher:
        """Match any value, including null. The key must be there."""
        return _ANY

    @staticmethod
    def absent() -> Matcher:
        """Match a key that is left out. Null is a value, so it is not absent."""
        return _ABSENT

    @staticmethod
    def one_of(*options: Any) -> Matcher:
        """Match any of these values or matchers. With `match.absent()` among them, the key is optional."""
        if not options:
            raise UsageError("one_of needs at least one option")
        allowed = [expected_value(option) for option in options]
        return Matcher(
            lambda value: any(fits(option, value) for option in allowed),
            f"one of {', '.join(map(show_value, allowed))}",
            accepts_absent=any(fits(option, MISSING) for option in allowed),
        )

    @staticmethod
    def regex(pattern: str | re.Pattern[str]) -> Matcher:
        """Match text in which the pattern is found. Anchor it with ^ and $ to match the whole text."""
        try:
            compiled = python_pattern(pattern)
        except (re.error, TypeError, OverflowError) as error:
            raise UsageError(f"{pattern!r} is not a regular expression: {error}") from None
        return Matcher(
            lambda value: isinstance(value, str) and compiled.search(value) is not None,
            f"text matching /{compiled.pattern}/",
        )

    @staticmethod
    def ignore_case(text: str) -> Matcher:
        """Match this text in upper or lower case."""
        if not isinstance(text, str):
            raise UsageError(f"ignore_case needs text, not {show_value(text)}")
        folded = text.casefold()
        return Matcher(
            lambda value: isinstance(value, str) and value.casefold() == folded, f"{show_value(text)} in any case"
        )

    @staticmethod
    def approx(number: float, tolerance: float) -> Matcher:
        """Match a number at most `tolerance` away, in decimal arithmetic: 0.4 is within 0.1 of 0.3."""
        if not (_is_number(number) and _is_number(tolerance) and tolerance >= 0):
            raise UsageError(
                f"approx needs a number and a tolerance of 0 or more, not {show_value([number, tolerance])}"
            )
        centre, radius = Fraction(str(number)), Fraction(str(tolerance))
        return Matcher(
            lambda value: _is_number(value) and abs(Fraction(str(value)) - centre) <= radius,
            f"within {tolerance} of {number}",
        )

    @staticmethod
    def any_order(items: list[Any] | tuple[Any, ...]) -> Matcher:
        """Match a list of exactly these values or matchers, one to one, in any order."""
        if not isinstance(items, list | tuple):
            raise UsageError(f"any_order needs a list, not {show_value(items)}")
        wanted = expected_value(items)
        return Matcher(lambda value: _is_permutation(wanted, value), f"{show_value(wanted)} in any order")

    @staticmethod
    def schema(schema: Json) -> Matcher:
        """Match a value that this JSON Schema accepts."""

        def test(value: Json) -> bool:
            try:
                violations = validator_for(schema).violations(value)
            except BadSchema as error:
                raise UsageError(f"{show_value(schema)} is not a usable JSON Schema: {error}") from None
            if violations and violations[0].timed_out:
                raise PatternTimeout(violations[0].message)
            return not violations

        test(None)  # a bad schema is refused where it is written
        return Matcher(test, f"valid for {show_value(schema)}")

    @staticmethod
    def predicate(function: Callable[[Any], object], description: str | None = None) -> Matcher:
        """Match a value for which the function is true. A value that it cannot handle, as in "a" > 3, is no match."""
        if not callable(function):
            raise UsageError(f"predicate needs a function, not {show_value(function)}")

        def test(value: Json) -> bool:
            try:
                return bool(function(value))
            except (TypeError, ValueError, LookupError, AttributeError):
                return False

        return Matcher(test, description or f"accepted by {getattr(function, '__name__', function)}")


def _is_number(value: Json) -> bool:
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, int) and not isinstance(value, bool)


def _is_permutation(wanted: list[Json], value: Json) -> bool:
    if not isinstance(value, list) or len(value) != len(wanted):
        return False
    places = defaultdict(list)
    for index, item in enumerate(value):
        places[fingerprint(item)].append(index)
    kinds = [fingerprint(item) for item in wanted]
    candidates: dict[Hashable, list[int]] = {}
    for kind, item in dict(zip(kinds, wanted, strict=True)).items():
        pool = range(len(value)) if has_matcher(item) else places[kind]
        candidates[kind] = [index for index in pool if fits(item, value[index])]
    return len(assign(kinds, candidates)) == len(wanted)
