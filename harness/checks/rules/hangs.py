"""Whether the agent stopped waiting for a tool that was made to hang."""

from collections.abc import Iterator
from math import inf

from harness.checks.findings import Finding
from harness.checks.returned import describe_run
from harness.checks.rules.endings import AGENT_HUNG
from harness.checks.status import is_under_way
from harness.checks.trace import Trace, exchange_at, run_index
from harness.trace.steps import Run, Step

_HINT = (
    "give the tool a shorter timeout than that, and after one do not wait for its thread, "
    "as the end of `with ThreadPoolExecutor()` does"
)


def is_given_up(run: Run, trace: Trace) -> bool:
    """A thread cannot be cancelled, so the sign of a timeout is that the call was answered without it."""
    step = _step_behind(run, trace)
    return bool(step and step.result and _answered_at(step, trace) > run.started and not is_under_way(step.result))


def waited_to_the_end(run: Run, seconds: float, trace: Trace) -> Iterator[Finding]:
    """For a hang that lasted to its end. The agent may have gone on meanwhile, to the model or to another try."""
    step = _step_behind(run, trace)
    if step:
        signs_of_life = [_answered_at(step, trace), *(other.started for other in step.runs)]
    else:
        signs_of_life = [exchange.started or 0 for exchange in trace.exchanges]
    if not any(run.started < moment < (run.finished or inf) for moment in signs_of_life):
        message = f"{describe_run(run)} hung, and the agent waited all of the {seconds:g} s"
        yield AGENT_HUNG.finding(step, message, hint=_HINT, tool=run.tool)


def _step_behind(run: Run, trace: Trace) -> Step | None:
    step = run_index(trace).step_of.get(run)
    return step or (_step_behind(run.parent, trace) if run.parent else None)


def _answered_at(step: Step, trace: Trace) -> float:
    return (exchange_at(trace, step.answered_in).started or 0) if step.answered_in else inf
