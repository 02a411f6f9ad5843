"""Runs that may answer for a call though they are not its own: a cached one, a deferred one, or a fallback."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import inf

from harness.checks.runs.arguments import fits, plain
from harness.checks.runs.quotes import content_of_run, content_told
from harness.checks.runs.tokens import decoded
from harness.trace.messages import Exchange
from harness.trace.steps import Run, Step

_MOST_CANDIDATES = 64


class RunIndex:
    """Finds runs by tool and arguments, in a test of any length."""

    def __init__(self, runs: Sequence[Run], steps: list[Step], exchanges: Sequence[Exchange]) -> None:
        self._runs, self._exchanges = list(runs), exchanges
        self.step_of = {run: step for step in steps for run in step.runs}
        self._of_tool: dict[str, list[Run]] = defaultdict(list)
        self._with_argument: dict[Hashable, list[Run]] = defaultdict(list)
        for run in self._runs:
            self._of_tool[run.tool].append(run)
            for name, value in decoded(run.arguments).items():
                self._with_argument[run.tool, name, plain(value)].append(run)

    def with_arguments_of(self, step: Step) -> list[Run]:
        """Some of those that the call could have led to, at any time."""
        tool, asked = step.call.name, step.call.arguments
        lists = [self._with_argument.get((tool, name, plain(value))) for name, value in decoded(asked or {}).items()]
        candidates = min(filter(None, lists), key=len, default=self._of_tool[tool])
        return [run for run in candidates[-_MOST_CANDIDATES:] if fits(asked, run)]

    def between(self, start: float, end: float) -> list[Run]:
        """The first few runs that began in that time."""
        first = bisect_left(self._runs, start, key=lambda run: run.started)
        return [run for run in self._runs[first : first + _MOST_CANDIDATES] if run.started < end]

    def deferred_run_of(self, step: Step) -> Run | None:
        """A run of no call that came after the result, as when a person has approved the call by then."""
        told_at = self._exchanges[step.answered_in - 1].started if step.answered_in else None
        later = (run for run in self.with_arguments_of(step) if told_at and run.started > told_at)
        return next((run for run in later if run not in self.step_of), None)

    def fallback_for(self, step: Step) -> Run | None:
        """A run of no call that began after this call's own, and whose value the model was told."""
        told, own = content_told(step), step.runs[0]
        for run in self.between(own.started, inf):
            is_spare = run not in self.step_of and run.parent is own.parent
            if is_spare and run.outcome == "returned" and told.quotes(content_of_run(run)):
                return run
        return None
