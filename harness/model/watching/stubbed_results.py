"""A stub that holds one result for each run of a tool, and gives a run the one that was meant for its arguments."""

import dataclasses
import threading
import typing
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject, equal
from harness.checks.returned import describe_run
from harness.checks.runs.arguments import fits
from harness.trace.steps import Run


class StubbedResult(NamedTuple):
    arguments: JsonObject
    value: Json = None
    error: BaseException | None = None


class StubbedResults:
    def __init__(self, results: Sequence[StubbedResult]) -> None:
        self._unused = list(results)
        self._used: list[StubbedResult] = []
        self._lock = threading.Lock()

    def for_run(self, run: Run, original: Callable[..., Any]) -> Any:
        """A value or an exception. A run that is tried again gets the same again, unless there is a later one."""
        with self._lock:
            meant = _meant_for(run, self._unused) or _meant_for(run, self._used[::-1])
            result = meant or next(iter(self._unused), None)
            if result is None:
                return UsageError(f"{describe_run(run)} has no stubbed result")
            self._unused = [other for other in self._unused if other is not result]
            self._used.append(result)
        return result.error or _as_annotated(deepcopy(result.value), original)


def _meant_for(run: Run, results: list[StubbedResult]) -> StubbedResult | None:
    """The agent may have converted the arguments, so where none are equal, those that fit will do."""
    same = (result for result in results if equal(run.defaults | result.arguments, run.arguments))
    fitting = (result for result in results if fits(result.arguments, run))
    return next(same, None) or next(fitting, None)


def _as_annotated(value: Json, function: Callable[..., Any]) -> Any:
    """A tool that returns a dataclass or a pydantic model has callers that count on one."""
    with suppress(Exception):  # an annotation may name anything, and the value need not fit it
        annotation = typing.get_type_hints(function)["return"]
        if _names_a_record(annotation):
            from pydantic import TypeAdapter

            return TypeAdapter(annotation).validate_python(value)
    return value


def _names_a_record(annotation: Any) -> bool:
    is_a_record = dataclasses.is_dataclass(annotation) or hasattr(annotation, "model_validate")
    return is_a_record or any(map(_names_a_record, typing.get_args(annotation)))
