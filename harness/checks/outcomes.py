"""What really became of a call. A watched tool's runs decide, and a result's words count only where there are none."""

import re

from harness.checks.returned import deciding_run, result_of
from harness.checks.status import status_of, step_status
from harness.checks.trace import Trace, run_index
from harness.settings.contracts import FAILURES, Status
from harness.trace.messages import Result
from harness.trace.steps import Run, Step

_NOT_STARTED = re.compile(r"""(?:[^<\n]{0,80}["':] ?)?<(?:async_)?(coroutine|generator) object \S+ at 0x\w+>\W*""")


def outcome_of(step: Step, trace: Trace) -> Status | None:
    """None where nothing says how the call ended. A tool that raised or never ran did not succeed."""
    told = step_status(step, trace.settings)
    if step.runs:
        run = deciding_run(step)
        if run.outcome != "returned" and (fallback := run_index(trace).fallback_for(step)):
            run = fallback
        return outcome_of_run(run, trace) or told
    if step.result and never_started(step.result):
        return "failed"
    if not (step.live and step.result and step.call.name in trace.executions.watched):
        return told
    if deferred := run_index(trace).deferred_run_of(step):
        return outcome_of_run(deferred, trace) or "success"
    if told not in (None, "success") or may_come_from_a_cache(step, trace):
        return told
    return "failed"


def never_started(result: Result) -> str | None:
    """The kind of object, where the result is only the repr of a coroutine or a generator."""
    found = _NOT_STARTED.fullmatch(result.text) if " object " in result.text[:120] else None
    return found[1] if found else None


def may_come_from_a_cache(step: Step, trace: Trace) -> bool:
    """Whether a call that has no run of its own may rightly have a result all the same."""
    if step.call.name in trace.executions.cached:
        return True
    equal_runs = run_index(trace).with_arguments_of(step)
    return any(run.outcome == "returned" and outcome_of_run(run, trace) not in FAILURES for run in equal_runs)


def watched_steps(trace: Trace) -> list[Step]:
    watched = trace.executions.watched
    return [step for step in trace.steps if step.live and step.call.name in watched] if watched else []


def outcome_of_run(run: Run, trace: Trace) -> Status | None:
    if run.outcome == "returned":
        return status_of_value(run, trace)
    return "failed" if run.outcome == "raised" else "timeout"


def status_of_value(run: Run, trace: Trace) -> Status | None:
    """What the tool's own value says, also where a timeout kept it from the agent."""
    return status_of(result_of(run), trace.settings.contract_for(run.tool), run.tool)
