"""What really ran, and which call each run was for."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from dataclasses import dataclass

from harness.base.jsonvalues import JsonObject, fingerprint
from harness.trace.messages import Exchange
from harness.trace.steps import Run, Step

_IsOpen = Callable[[Step, Run], bool]


@dataclass(frozen=True, slots=True)
class Executions:
    """What a test knows beyond the traffic. A log knows none of it."""

    runs: Sequence[Run] = ()
    """In the order in which they began."""
    watched: Set[str] = frozenset()
    """The names of the watched tools."""
    consents: Mapping[str, float] | None = None
    """When the user agreed to each tool."""


class RunMatcher:
    """Gives each run to a call that was open then. A run while none was, such as a test's own, belongs to none."""

    def __init__(self, exchanges: Sequence[Exchange], runs: Sequence[Run]) -> None:
        self._exchanges, self._runs = exchanges, runs
        self._steps_taken = 0
        self._matched: list[Run] = []
        self._owners: list[Step] = []
        self._coming: deque[Step] = deque()
        self._calls_to: dict[str, _ToolCalls] = defaultdict(lambda: _ToolCalls(self._is_open))
        self._given_up: set[Step] = set()
        """The calls that counted as closed because a request went on without them."""

    def take(self, steps: list[Step], runs: int) -> None:
        """Match the first `runs` runs, less those that are matched already."""
        if new := [step for step in steps[self._steps_taken :] if step.live]:
            self._coming = deque(sorted([*self._coming, *new], key=self._asked_at))
        self._steps_taken = len(steps)
        for run in self._runs[len(self._matched) : runs]:
            while self._coming and self._asked_at(self._coming[0]) <= run.started:
                step = self._coming.popleft()
                self._calls_to[step.call.name].add(step)
            if owner := self._calls_to[run.tool].owner_of(run):
                owner.runs += (run,)
                self._owners.append(owner)
            self._matched.append(run)

    def is_outdated(self) -> bool:
        """Whether a matched run was withdrawn, as a paused one is, or a call got its result after all."""
        count = len(self._matched)
        one_was_withdrawn = count > 0 and (len(self._runs) < count or self._runs[count - 1] is not self._matched[-1])
        return one_was_withdrawn or any(step.answer for step in self._given_up)

    def undo(self) -> None:
        for step in self._owners:
            step.runs = ()

    def _asked_at(self, step: Step) -> float:
        return self._exchanges[(step.request or 1) - 1].finished or 0

    def _is_open(self, step: Step, run: Run) -> bool:
        """A call stays open until the model has taken its result: after a failed request it may run again."""
        if not (carried_by := step.answered_in or step.passed_over_in):
            return True
        for index in range(carried_by - 1, len(self._exchanges)):
            exchange = self._exchanges[index]
            if exchange.reply and not exchange.reply.error and exchange.finished:
                if not step.answer:
                    self._given_up.add(step)
                return exchange.finished >= run.started
        return True


class _CallQueue:
    """Calls in the order asked."""

    def __init__(self, is_open: _IsOpen) -> None:
        self._is_open = is_open
        self._all: deque[Step] = deque()
        self._not_run: deque[Step] = deque()

    def add(self, step: Step) -> None:
        self._all.append(step)
        self._not_run.append(step)

    def owner_of(self, run: Run) -> Step | None:
        """The first open call that has not run. Else this is a second run, of the call that last had such arguments."""
        while self._not_run:
            step = self._not_run.popleft()
            if not step.runs and self._is_open(step, run):
                return step
        while self._all and not self._is_open(self._all[0], run):
            self._all.popleft()
        for step in reversed(self._all):
            if step.runs and step.runs[-1].arguments == run.arguments and self._is_open(step, run):
                return step
        return self._all[0] if self._all else None


class _ToolCalls:
    """One tool's calls, indexed by their arguments so that a batch of thousands stays linear."""

    def __init__(self, is_open: _IsOpen) -> None:
        self._is_open = is_open
        self._by_arguments: dict[tuple[str, ...], dict[Hashable, _CallQueue]] = defaultdict(dict)
        self._all = _CallQueue(is_open)

    def add(self, step: Step) -> None:
        self._all.add(step)
        if arguments := step.call.arguments:
            names = tuple(sorted(arguments))
            queues = self._by_arguments[names]
            queues.setdefault(_values(arguments, names), _CallQueue(self._is_open)).add(step)

    def owner_of(self, run: Run) -> Step | None:
        """A call with the run's arguments. Failing that, since an agent may convert or rename them, any open call."""
        for names in sorted(self._by_arguments, key=len, reverse=True):
            queue = self._by_arguments[names].get(_values(run.arguments, names))
            if queue and (step := queue.owner_of(run)):
                return step
        return self._all.owner_of(run)


def _values(arguments: JsonObject, names: tuple[str, ...]) -> Hashable:
    return tuple(fingerprint(arguments.get(name)) for name in names)
