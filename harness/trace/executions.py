"""What really ran, and which call each run was for."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from harness.base.jsonvalues import JsonObject, fingerprint
from harness.settings.contracts import Contract
from harness.trace.messages import Exchange
from harness.trace.steps import Run, Step


@dataclass(frozen=True, slots=True)
class Reality:
    """What a test knows beyond the traffic. A log knows none of it."""

    runs: Sequence[Run] = ()
    watched: frozenset[str] = frozenset()
    consents: Mapping[str, float] | None = None
    """When the user agreed to each tool."""
    contract_for: Callable[[str], Contract | None] = field(default=lambda tool: None)


def attribute_runs(steps: list[Step], runs: Sequence[Run], exchanges: list[Exchange]) -> None:
    """Give each run to a call that was open then. A run while none was, such as a test's own, belongs to none."""
    closings = _closing_times(exchanges)
    coming = deque(sorted((step for step in steps if step.live), key=lambda step: _asked_at(step, exchanges)))
    open_calls: dict[str, _OpenCalls] = defaultdict(_OpenCalls)
    for run in runs:
        while coming and _asked_at(coming[0], exchanges) <= run.started:
            step = coming.popleft()
            carried_by = step.answered_in or step.passed_over_in
            open_calls[step.call.name].add(step, closings[carried_by - 1] if carried_by else math.inf)
        if owner := open_calls[run.tool].owner_of(run):
            owner.runs += (run,)


def _asked_at(step: Step, exchanges: list[Exchange]) -> float:
    return exchanges[(step.request or 1) - 1].finished or 0


def _closing_times(exchanges: list[Exchange]) -> list[float]:
    """A call stays open until the model has taken its result: a request that failed may be followed by a second run."""
    closings, later = [], math.inf
    for exchange in reversed(exchanges):
        if exchange.reply and not exchange.reply.error:
            later = exchange.finished or later
        closings.append(later)
    return closings[::-1]


class _Queue:
    """Calls in the order asked, each with its closing time."""

    def __init__(self) -> None:
        self._open: deque[tuple[Step, float]] = deque()
        self._not_run: deque[tuple[Step, float]] = deque()

    def add(self, step: Step, closing: float) -> None:
        self._open.append((step, closing))
        self._not_run.append((step, closing))

    def owner_of(self, run: Run) -> Step | None:
        """The first open call that has not run. Else this is a second run, of the call that last had such arguments."""
        while self._not_run:
            step, closing = self._not_run.popleft()
            if closing >= run.started and not step.runs:
                return step
        while self._open and self._open[0][1] < run.started:
            self._open.popleft()
        still_open = [step for step, closing in self._open if closing >= run.started]
        alike = (step for step in reversed(still_open) if step.runs and step.runs[-1].arguments == run.arguments)
        return next(alike, still_open[0] if still_open else None)


class _OpenCalls:
    """One tool's calls, indexed by their arguments so that a batch of thousands stays linear."""

    def __init__(self) -> None:
        self._by_arguments: dict[tuple[str, ...], dict[Hashable, _Queue]] = defaultdict(lambda: defaultdict(_Queue))
        self._all = _Queue()

    def add(self, step: Step, closing: float) -> None:
        self._all.add(step, closing)
        if arguments := step.call.arguments:
            names = tuple(sorted(arguments))
            self._by_arguments[names][_values(arguments, names)].add(step, closing)

    def owner_of(self, run: Run) -> Step | None:
        """A call with the run's arguments. Failing that, since an agent may convert or rename them, any open call."""
        for names in sorted(self._by_arguments, key=len, reverse=True):
            queue = self._by_arguments[names].get(_values(run.arguments, names))
            if queue and (step := queue.owner_of(run)):
                return step
        return self._all.owner_of(run)


def _values(arguments: JsonObject, names: tuple[str, ...]) -> Hashable:
    return tuple(fingerprint(arguments.get(name)) for name in names)
