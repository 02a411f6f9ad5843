"""Tie the runs of a transcript to their calls, and find the tools whose every run has a complete span."""

from collections import defaultdict
from math import inf

from harness.base.jsonvalues import MISSING
from harness.checks.runs.arguments import fits
from harness.sources.protocol import Transcript
from harness.sources.spans.content.tool_spans import SpanRun
from harness.trace.assembler import Assembler
from harness.trace.messages import Exchange
from harness.trace.steps import Step

_MOST_CANDIDATES = 64


def with_runs_tied(transcript: Transcript) -> Transcript:
    """The Trace gives runs to calls by their times and arguments. So these are filled in from what a span's id says."""
    exchanges = transcript.exchanges
    if not all(exchange.started for exchange in exchanges):
        for number, exchange in enumerate(exchanges, 1):
            exchange.started = exchange.finished = float(number)
    runs = [run for run in transcript.runs if isinstance(run, SpanRun)]
    if not runs:
        return transcript
    steps = Assembler(exchanges).catch_up().steps
    calls, kept = _LoggedCalls(steps, exchanges), []
    doubtful = {step.call.name for step in steps if step.call._is_partial or (step.result and step.result._is_partial)}
    span_names: dict[str, str] = {}
    for run in runs:
        step = calls.take_for(run)
        is_whole = run.has_arguments and (run.failure is not None or run.value is not MISSING)
        is_in_time = step is not None and run.started <= _time_open(step, exchanges)[1]
        if not (is_in_time and is_whole) or span_names.setdefault(run.tool, run.span_name) != run.span_name:
            doubtful.add(run.tool)
        if step:
            _tie(run, step, exchanges)
        if step or (is_whole and not calls.has(run.tool)):  # else its call is in a span that is missing
            _set_outcome(run, step)
            kept.append(run)
    doubtful |= {step.call.name for step in steps if step.live and step not in calls.taken}
    watched = {run.tool for run in kept} - doubtful
    return transcript._replace(runs=sorted(kept, key=lambda run: run.started), watched=frozenset(watched))


class _LoggedCalls:
    def __init__(self, steps: list[Step], exchanges: list[Exchange]) -> None:
        self.taken: set[Step] = set()
        self._exchanges = exchanges
        self._by_name: dict[str, list[Step]] = defaultdict(list)
        self._by_id: dict[tuple[str, str], list[Step]] = defaultdict(list)
        for step in steps:
            self._by_name[step.call.name].append(step)
            self._by_id[step.call.name, step.call.id].append(step)

    def has(self, tool: str) -> bool:
        return tool in self._by_name

    def take_for(self, run: SpanRun) -> Step | None:
        """By its id, or else among the calls that were open when it began."""
        named = [step for step in self._by_id[run.tool, run.call_id] if step.live] if run.call_id else []
        candidates = named or [step for step in self._by_name.get(run.tool, ()) if self._may_own(step, run)]
        if named:  # a later run of the same id is of another conversation, unless it is the only one
            candidates = [step for step in named if step not in self.taken or self._was_open(step, run)]
        elif run.has_arguments:
            fitting = [step for step in candidates[-_MOST_CANDIDATES:] if fits(step.call.arguments, run)]
            candidates = fitting or [step for step in candidates if step not in self.taken]
        elif len(candidates) > 1 and run.failure:
            return None  # nothing tells which of them failed
        if not candidates:
            return None
        step = max(candidates, key=lambda step: (self._was_open(step, run), step not in self.taken))
        self.taken.add(step)
        return step

    def _may_own(self, step: Step, run: SpanRun) -> bool:
        return step.live and not (run.call_id and step.call.id) and (not run.started or self._was_open(step, run))

    def _was_open(self, step: Step, run: SpanRun) -> bool:
        asked, closed = _time_open(step, self._exchanges)
        return asked <= run.started <= closed


def _time_open(step: Step, exchanges: list[Exchange]) -> tuple[float, float]:
    """From the start of the request that got the call, to that of the request that went on from it."""
    went_on_in = step.answered_in or step.passed_over_in
    asked = exchanges[(step.request or 1) - 1].started or 0
    return asked, max(asked, exchanges[went_on_in - 1].started or 0) if went_on_in else inf


def _tie(run: SpanRun, step: Step, exchanges: list[Exchange]) -> None:
    """A request's span may stay open while its tools run, and a tool's may have been timed by another clock."""
    exchange = run.follows = exchanges[(step.request or 1) - 1]
    asked, closed = _time_open(step, exchanges)
    if not asked <= run.started <= closed:
        run.finished = asked + (run.finished or run.started) - run.started
        run.started = asked
    exchange.finished = min(exchange.finished or inf, run.started)
    if not run.has_arguments or step.call._is_partial:
        run.arguments = step.call.arguments or {}


def _set_outcome(run: SpanRun, step: Step | None) -> None:
    """Where the span does not hold the value, what the model was told is all that is known of it."""
    if run.failure:
        run.outcome, run.error, run.value = "raised", run.failure.as_exception(), None
        return
    run.outcome, run.took_effect = "returned", True
    if run.value is MISSING:
        run.value = step.receipt if step else None
