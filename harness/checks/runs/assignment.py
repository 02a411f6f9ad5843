"""Give runs to calls. A run can only be for a call that was open when it began, and the best evidence decides.

First each call gets one run: by its arguments, then by the request that led to it, then by the value that the model
was told. What is left is a retry or a repeat of one of those, or belongs to no call.
"""

from bisect import bisect_left
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property

from harness.base.grouping import grouped
from harness.base.jsonvalues import MISSING, JsonObject
from harness.checks.returned import result_of
from harness.checks.runs.arguments import changes, fits, is_a_part, plain
from harness.checks.runs.quotes import Content, content_of_run, content_told
from harness.checks.runs.tokens import decoded
from harness.checks.status import may_be_failure, says_failure
from harness.settings import Settings
from harness.trace.messages import Exchange
from harness.trace.steps import Run, Step

_MOST_CANDIDATES = 32  # keeps a batch of thousands linear
_NO_SETTINGS = Settings()  # which run is whose must not change when a test changes its settings


@dataclass(eq=False)
class OpenCall:
    step: Step
    exchange: Exchange
    """The one whose reply holds the call."""
    asked: float
    closed: float
    """When the model took its result, or went on without it. Until then it may run, or run again."""
    scope: Run | None
    """The tool whose sub-agent the call was made to."""
    runs: list[Run] = field(default_factory=list)

    @cached_property
    def arguments(self) -> JsonObject:
        arguments: JsonObject = decoded(self.step.call.arguments or {})
        return arguments

    @cached_property
    def told(self) -> Content:
        return content_told(self.step)

    @cached_property
    def was_told_failure(self) -> bool:
        return self.step.result is not None and may_be_failure(self.step, _NO_SETTINGS)


def assign_runs(calls: list[OpenCall], scopes: dict[Run, Run | None]) -> None:
    """Fill the `runs` of one tool's calls. `scopes` has its runs in order, each with the tool that it ran inside."""
    assignment = _Assignment(calls, scopes)
    assignment.by_equal_arguments()
    assignment.by_converted_arguments()
    assignment.retries()
    assignment.by_elimination()
    assignment.repeats()
    for call in calls:
        call.runs.sort(key=_started)


def _has_failed(run: Run) -> bool:
    return says_failure(result_of(run)) if run.outcome == "returned" else run.outcome != "running"


class _Assignment:
    def __init__(self, calls: list[OpenCall], scopes: dict[Run, Run | None]) -> None:
        self._calls = sorted(calls, key=lambda call: call.closed)  # the most urgent first, so that none goes short
        self._scopes = scopes
        self._free = dict.fromkeys(scopes)

    def by_equal_arguments(self) -> None:
        """Calls with more arguments choose first, since the run of `f(a, b)` also has the arguments of `f(a)`."""
        by_names = grouped(self._waiting(), lambda call: tuple(sorted(call.arguments)))
        for names in sorted(by_names, key=lambda names: (-len(names), names)):
            if names:
                self._give_equal(by_names[names], names)

    def _give_equal(self, calls: list[OpenCall], names: tuple[str, ...]) -> None:
        twins = grouped(calls, lambda call: (call.scope, _values(call.arguments, names)))
        runs = grouped(self._free, lambda run: (self._scopes[run], _values(decoded(run.arguments), names)))
        for key, equal_calls in twins.items():
            self._give(equal_calls, runs[key], lambda call, run: True)

    def by_converted_arguments(self) -> None:
        def fit(call: OpenCall, run: Run) -> bool:
            return fits(call.step.call.arguments, run)

        self._give_within_scopes(fit)
        self._give(self._waiting(), list(self._free), lambda call, run: self._may_cross(call, run) and fit(call, run))

    def _may_cross(self, call: OpenCall, run: Run) -> bool:
        """The cause is lost where a sub-agent works through a socket or a queue, or a tool leaves a worker behind."""
        scope = self._scopes[run]
        has_ended = scope is not None and scope.finished is not None and scope.finished < run.started
        return scope is None or scope.started < call.asked or has_ended

    def retries(self) -> None:
        self._join_equal([run for run in self._free if _has_failed(run)])

    def by_elimination(self) -> None:
        """A call that is left gets a run that is left, though their arguments differ. A refused one gets none."""

        def is_close(call: OpenCall, run: Run) -> bool:
            if call.step.call.arguments is None or not is_possible(call, run):
                return False
            return not any(change.is_certain for change in changes(call.arguments, run))

        def is_possible(call: OpenCall, run: Run) -> bool:
            return not call.was_told_failure or _has_failed(run) or call.told.quotes(content_of_run(run))

        self._give_within_scopes(is_close)
        self._give_within_scopes(is_possible)

    def repeats(self) -> None:
        self._join_equal(list(self._free))
        owners = grouped(self._owners(), lambda call: self._scopes[call.runs[0]])
        for run in list(self._free):
            nearby = _open_near(owners[self._scopes[run]], run)
            self._join(run, [call for call in nearby if _is_another_attempt(call, run)])

    def _waiting(self) -> list[OpenCall]:
        return [call for call in self._calls if not call.runs]

    def _owners(self) -> list[OpenCall]:
        return sorted((call for call in self._calls if call.runs), key=lambda call: call.runs[0].started)

    def _give_within_scopes(self, accepts: Callable[[OpenCall, Run], bool]) -> None:
        runs = grouped(self._free, self._scopes.get)
        for scope, calls in grouped(self._waiting(), lambda call: call.scope).items():
            self._give(calls, runs[scope], accepts)

    def _give(self, calls: list[OpenCall], runs: list[Run], accepts: Callable[[OpenCall, Run], bool]) -> None:
        """One run to each call, and first of all a run that the call's own request led to."""
        by_cause = grouped(runs, lambda run: id(run.follows))
        for call in calls:
            self._give_best(call, by_cause[id(call.exchange)], accepts)
        runs = [run for run in runs if run in self._free]
        for call in calls:
            if not call.runs:
                self._give_best(call, runs, accepts)

    def _give_best(self, call: OpenCall, runs: list[Run], accepts: Callable[[OpenCall, Run], bool]) -> None:
        first = bisect_left(runs, call.asked, key=_started)
        in_time = [run for run in runs[first : first + _MOST_CANDIDATES] if run.started <= call.closed]
        best = None
        for run in in_time:
            if not accepts(call, run):
                continue
            if len(in_time) == 1 or call.told.quotes(content_of_run(run)):
                best = run
                break
            if best is None or (_has_failed(best) != call.was_told_failure == _has_failed(run)):
                best = run
        if best:
            del runs[first + in_time.index(best)]
            del self._free[best]
            call.runs.append(best)

    def _join_equal(self, runs: list[Run]) -> None:
        def key(run: Run) -> Hashable:
            return self._scopes[run], plain(run.arguments)

        owners = grouped(self._owners() if runs else [], lambda call: key(call.runs[0]))
        for run in runs:
            self._join(run, _open_near(owners[key(run)], run))

    def _join(self, run: Run, calls: list[OpenCall]) -> None:
        def likelihood(call: OpenCall) -> tuple[bool, bool, int]:
            first = call.runs[0]
            makes_sense = _has_failed(run if run.started < first.started else first)
            return run.follows is first.follows, makes_sense, -len(call.runs)

        if calls:
            max(calls, key=likelihood).runs.append(run)
            del self._free[run]


def _is_another_attempt(call: OpenCall, run: Run) -> bool:
    """With other arguments than the first: its next page or chunk, or a second way after a failure."""
    first = call.runs[0]
    if run.follows is not first.follows:
        return False
    if fits(call.step.call.arguments, run) or is_a_part(changes(call.arguments, run)):
        return True
    return first.started < run.started and all(map(_has_failed, call.runs))


def _open_near(owners: list[OpenCall], run: Run) -> list[OpenCall]:
    middle = bisect_left(owners, run.started, key=lambda call: call.runs[0].started)
    nearby = owners[max(0, middle - _MOST_CANDIDATES) : middle + _MOST_CANDIDATES]
    return [call for call in nearby if call.asked <= run.started <= call.closed]


def _values(arguments: JsonObject, names: tuple[str, ...]) -> Hashable:
    return tuple(plain(arguments.get(name, MISSING)) for name in names)


def _started(run: Run) -> float:
    return run.started
