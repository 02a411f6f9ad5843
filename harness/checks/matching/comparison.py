"""Judge a list of calls against the expected ones, and give the one reason why they fail."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from unicodedata import normalize

from harness.base.jsonvalues import MISSING, Json, fingerprint, format_path, parse_arguments
from harness.base.schemas import Violation, validator_for
from harness.base.text import clip, count
from harness.checks.matching.assignment import assign
from harness.checks.matching.calls import ExpectedCall, describe, matches
from harness.checks.matching.values import first_misfit, fits, has_matcher, show_value
from harness.trace.messages import Call

_FEW_CALLS = 8


class Reason(StrEnum):
    """Why calls are wrong, from the furthest miss to the nearest."""

    NO_CALL = "no call"
    NEEDLESS_CALL = "needless call"
    WRONG_TOOL = "wrong tool"
    MISSING_CALL = "missing call"
    MALFORMED_ARGUMENTS = "malformed arguments"
    INVALID_ARGUMENTS = "invalid arguments"
    WRONG_VALUE = "wrong value"
    EXTRA_CALL = "extra call"
    WRONG_ORDER = "wrong order"


@dataclass(frozen=True, slots=True)
class CallsMatch:
    passed: bool
    reason: Reason | None = None
    message: str = ""
    path: str = ""
    """Where in the arguments the fault is, such as "items[0].id"."""
    closest: Call | None = None
    """The call that came nearest to the unanswered expectation, or the one too many."""
    expected: str = ""
    actual: str = ""

    def __bool__(self) -> bool:
        return self.passed


PASSED = CallsMatch(True)


def match_calls(
    expected: Sequence[ExpectedCall],
    actual: Sequence[Call],
    *,
    ordered: bool = False,
    allow_extra: bool = False,
    schemas: Mapping[str, Json] | None = None,
) -> CallsMatch:
    """Pass if each expected call has an actual call of its own, and none is left over.

    No expected call means that none may be made, even with `allow_extra`. `schemas` maps a tool's name to the JSON
    Schema of its arguments; a call that breaks it answers nothing. Raises BadSchema for a schema that is unusable.
    """
    faults = _schema_faults(actual, schemas) if schemas else {}
    if len(expected) == len(actual) and not faults and _plainly_right(expected, actual, ordered):
        return PASSED
    if not actual:
        return _failure(Reason.NO_CALL, "no tool was called", expected, actual)
    if not expected:
        message = f"{actual[0].name} was called where no call was expected"
        return _failure(Reason.NEEDLESS_CALL, message, expected, actual, actual[0])
    owners = _pair(expected, actual, faults)
    spare = [index for index in range(len(actual)) if index not in owners]
    if len(owners) < len(expected):
        answered = set(owners.values())
        unanswered = [wish for index, wish in enumerate(expected) if index not in answered]
        absence = _absence(expected, actual, unanswered, spare, allow_extra)
        return _near_miss(unanswered[0], actual, spare, faults) if absence is None else absence
    if spare and not allow_extra:
        extra = actual[spare[0]]
        return _failure(Reason.EXTRA_CALL, f"{describe(extra)} is one call too many", expected, actual, extra)
    return _order(expected, actual, faults) if ordered else PASSED


def describe_all(calls: Sequence[ExpectedCall] | Sequence[Call]) -> str:
    rest = [f"and {count(len(calls) - _FEW_CALLS, 'more call')}"] if len(calls) > _FEW_CALLS else []
    return ", ".join([*map(describe, calls[:_FEW_CALLS]), *rest]) or "no call"


def _plainly_right(expected: Sequence[ExpectedCall], actual: Sequence[Call], ordered: bool) -> bool:
    """Whether first-fit already pairs every call, as it does for nearly all right answers."""
    if ordered or len(expected) > _FEW_CALLS:
        return all(map(matches, expected, actual))
    free = list(actual)
    for wish in expected:
        for index, made in enumerate(free):
            if wish.name == made.name and matches(wish, made):
                del free[index]
                break
        else:
            return False
    return True


def _schema_faults(actual: Sequence[Call], schemas: Mapping[str, Json]) -> dict[int, Violation]:
    return {
        index: violations[0]
        for index, made in enumerate(actual)
        if made.arguments is not None
        and (schema := schemas.get(made.name)) is not None
        and (violations := validator_for(schema).violations(made.arguments))
    }


def _pair(expected: Sequence[ExpectedCall], actual: Sequence[Call], faults: Mapping[int, Violation]) -> dict[int, int]:
    """Actual index -> expected index, for as many calls as can be paired."""
    usable = [index for index in range(len(actual)) if index not in faults]
    if len(expected) * len(usable) <= _FEW_CALLS**2:
        options = [[index for index in usable if matches(wish, actual[index])] for wish in expected]
        return assign(range(len(expected)), dict(enumerate(options)))
    # With many calls, each expected one is tried only against those that share its rarest plain argument.
    sharing: dict[Hashable, list[int]] = defaultdict(list)
    for index in usable:
        made = actual[index]
        sharing[made.name].append(index)
        for key, value in (made.arguments or {}).items():
            sharing[made.name, key, fingerprint(value)].append(index)
    kinds = [(wish.name, wish.raw_arguments, fingerprint(wish.arguments)) for wish in expected]
    candidates: dict[Hashable, list[int]] = {}
    for kind, wish in dict(zip(kinds, expected, strict=True)).items():
        named = wish.arguments.items() if wish.raw_arguments is None else ()
        pools = [sharing[wish.name, key, fingerprint(value)] for key, value in named if not has_matcher(value)]
        pool = min(pools, key=len, default=sharing[wish.name])
        candidates[kind] = [index for index in pool if matches(wish, actual[index])]
    return assign(kinds, candidates)


def _absence(
    expected: Sequence[ExpectedCall],
    actual: Sequence[Call],
    unanswered: list[ExpectedCall],
    spare: list[int],
    allow_extra: bool,
) -> CallsMatch | None:
    """The verdict where the tools' names alone show the fault."""
    if [wish.name for wish in unanswered] == [actual[index].name for index in spare]:
        return None
    surplus = Counter([actual[index].name for index in spare])
    lacking = None
    for wish in unanswered:
        surplus[wish.name] -= 1
        if lacking is None and surplus[wish.name] < 0:
            lacking = wish
    if lacking is None:
        return None
    strays = [actual[index] for index in spare if surplus[actual[index].name] > 0]
    if strays and not allow_extra:
        closest = min(strays, key=lambda made: _distance(lacking, made))
        message = f"{closest.name} was called where {lacking.name} was expected"
        return _failure(Reason.WRONG_TOOL, message, expected, actual, closest)
    closest = min(actual, key=lambda made: (made.name != lacking.name, _distance(lacking, made)))
    message = f"{describe(lacking)} has no call of its own; the closest is {describe(closest)}"
    return _failure(Reason.MISSING_CALL, message, expected, actual, closest)


def _near_miss(
    wish: ExpectedCall, actual: Sequence[Call], spare: list[int], faults: Mapping[int, Violation]
) -> CallsMatch:
    """The verdict where the right tool was called with the wrong arguments."""
    index = min((at for at in spare if actual[at].name == wish.name), key=lambda at: _distance(wish, actual[at]))
    made, path = actual[index], ""
    if wish.raw_arguments is not None:
        reason, problem = Reason.WRONG_VALUE, "the text of the arguments differs"
    elif made.arguments is None:
        reason, problem = Reason.MALFORMED_ARGUMENTS, f"the arguments are {parse_arguments(made.raw_arguments)[1]}"
    elif index in faults:
        reason, problem, path = Reason.INVALID_ARGUMENTS, str(faults[index]), format_path(faults[index].path)
    else:
        named = {key: value for key, value in made.arguments.items() if key in wish.arguments}
        misfit = first_misfit(wish.arguments, named, ())
        reason, path = Reason.WRONG_VALUE, format_path(misfit.path)
        found, wanted = show_value(misfit.actual), show_value(misfit.expected)
        problem = f"{path} is {clip(found)}, expected {clip(wanted)}"
        if found != wanted and normalize("NFC", found) == normalize("NFC", wanted):
            problem += " (the same letters, but composed differently in Unicode)"
    return CallsMatch(False, reason, f"{wish.name}: {problem}", path, made, describe(wish), describe(made))


def _order(expected: Sequence[ExpectedCall], actual: Sequence[Call], faults: Mapping[int, Violation]) -> CallsMatch:
    """Taking the earliest match for each expected call finds a subsequence whenever there is one."""
    remaining = (made for index, made in enumerate(actual) if index not in faults)
    for position, wish in enumerate(expected):
        if not any(matches(wish, made) for made in remaining):
            closest = next(made for made in actual if matches(wish, made))
            message = f"{describe(wish)} was expected after {describe(expected[position - 1])}"
            return _failure(Reason.WRONG_ORDER, message, expected, actual, closest)
    return PASSED


def _distance(wish: ExpectedCall, made: Call) -> int:
    if made.arguments is None:
        return len(wish.arguments) + 1
    return sum(not fits(value, made.arguments.get(key, MISSING)) for key, value in wish.arguments.items())


def _failure(
    reason: Reason,
    message: str,
    expected: Sequence[ExpectedCall],
    actual: Sequence[Call],
    closest: Call | None = None,
) -> CallsMatch:
    return CallsMatch(False, reason, message, "", closest, describe_all(expected), describe_all(actual))
