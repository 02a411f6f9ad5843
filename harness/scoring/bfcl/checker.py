"""How BFCL judges a whole answer."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import clip, count, show
from harness.checks.matching import CallsMatch, Reason, describe_all
from harness.scoring.bfcl.values import OPTIONAL, has_right_type, is_allowed
from harness.scoring.records import Grade
from harness.trace.messages import Call

ANY_TOOL = "(any tool)"


class BfclCall(NamedTuple):
    """One expected call: its function, and the allowed values of each parameter."""

    name: str
    parameters: JsonObject
    values: dict[str, list[Json]]


class _BfclFailure(NamedTuple):
    reason: Reason
    message: str
    path: str = ""


@dataclass(slots=True)
class BfclAnswer:
    calls: Sequence[BfclCall] | None
    """None where any call is right, as in the relevance category."""
    dotted: Mapping[str, str]
    """From a name as providers see it, with underscores, to the name in the file."""

    def grade(self, calls: Sequence[Call]) -> Grade:
        decoded = [_decoded(call) for call in calls]
        called = tuple(self.dotted.get(call.name, call.name) for call in calls)
        if self.calls:
            expected = tuple(allowed.name for allowed in self.calls)
            failure = _batch_failure(self.calls, called, decoded)
        else:
            if None in decoded:  # to BFCL, an answer that it cannot decode holds no call
                called = ()
            expected, failure = self._relevance(called, has_calls=bool(calls))
        right_tools = sorted(expected) == sorted(called)
        if failure is None:
            return Grade(CallsMatch(passed=True), right_tools, expected, called)
        match = CallsMatch(
            passed=False,
            reason=failure.reason,
            message=failure.message,
            path=failure.path,
            expected=str(self),
            actual=describe_all(calls),
        )
        return Grade(match, right_tools, expected, called)

    def _relevance(self, called: tuple[str, ...], has_calls: bool) -> tuple[tuple[str, ...], _BfclFailure | None]:
        """The expected tools and the failure, where all that counts is whether a tool was called."""
        if self.calls is not None:
            return (), _NEEDLESS if called else None
        if called:
            return called, None
        return (ANY_TOOL,), _MALFORMED if has_calls else _NO_CALL

    def __str__(self) -> str:
        if not self.calls:
            return "any call" if self.calls is None else "no call"
        return ", ".join(f"{allowed.name}({clip(_show_values(allowed.values))})" for allowed in self.calls)


_NO_CALL = _BfclFailure(Reason.NO_CALL, "no tool was called")
_NEEDLESS = _BfclFailure(Reason.NEEDLESS_CALL, "a tool was called where no call was expected")
_MALFORMED = _BfclFailure(Reason.MALFORMED_ARGUMENTS, "the arguments of a call are not a JSON object")


def _show_values(values: dict[str, list[Json]]) -> str:
    return ", ".join(f"{key}={' | '.join(map(show, allowed))}" for key, allowed in values.items())


def _decoded(call: Call) -> JsonObject | None:
    """Unlike the native matcher, BFCL refuses empty text and takes NaN."""
    try:
        arguments = json.loads(call.raw_arguments)
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def _batch_failure(expected: Sequence[BfclCall], names: Sequence[str], decoded: list[Json]) -> _BfclFailure | None:
    """Each expected call claims the first free call that passes, and never gives it back."""
    if not names:
        return _NO_CALL
    if None in decoded:
        return _MALFORMED
    if len(names) != len(expected):
        reason = Reason.MISSING_CALL if len(names) < len(expected) else Reason.EXTRA_CALL
        return _BfclFailure(reason, f"{count(len(names), 'call')} made, {len(expected)} expected")
    wanted, made = Counter(allowed.name for allowed in expected), Counter(names)
    if wanted != made:
        message = f"{min(made - wanted)} was called where {min(wanted - made)} was expected"
        return _BfclFailure(Reason.WRONG_TOOL, message)
    free = list(range(len(names)))
    for allowed in expected:
        failures = {index: _call_failure(allowed, decoded[index]) for index in free if names[index] == allowed.name}
        claimed = next((index for index, failure in failures.items() if failure is None), None)
        if claimed is None:
            return next(iter(failures.values()))
        free.remove(claimed)
    return None


def _call_failure(allowed: BfclCall, arguments: JsonObject) -> _BfclFailure | None:
    def failure(reason: Reason, key: str, problem: str) -> _BfclFailure:
        return _BfclFailure(reason, f"{allowed.name}: {key} {problem}", key)

    declared = allowed.parameters.get("properties", {})
    for key in allowed.parameters.get("required", ()):
        if key not in arguments:
            return failure(Reason.INVALID_ARGUMENTS, key, "is required")
    for key, value in arguments.items():
        if key not in declared or key not in allowed.values:
            return failure(Reason.WRONG_VALUE if key in declared else Reason.INVALID_ARGUMENTS, key, "is not expected")
        if not has_right_type(value, declared[key], allowed.values[key]):
            return failure(Reason.INVALID_ARGUMENTS, key, f"is {show(value)}, which has the wrong type")
        if not is_allowed(value, declared[key], allowed.values[key]):
            return failure(Reason.WRONG_VALUE, key, f"is {show(value)}, expected one of {show(allowed.values[key])}")
    for key, values in allowed.values.items():
        if key not in arguments and OPTIONAL not in values:
            return failure(Reason.WRONG_VALUE, key, f"is (absent), expected one of {show(values)}")
    return None
