"""How often a call really ran: never, or more often than is safe."""

from collections.abc import Iterator

from harness.base.failures import is_transient
from harness.base.text import clip, count
from harness.checks.findings import Cause, Finding
from harness.checks.matching import describe
from harness.checks.outcomes import may_come_from_a_cache, never_started
from harness.checks.returned import result_of
from harness.checks.rule import rule
from harness.checks.rules.arguments import problem_with
from harness.checks.rules.pretence import pretence_in
from harness.checks.runs.arguments import identity_of
from harness.checks.runs.assignment import has_failed
from harness.checks.status import is_under_way
from harness.checks.trace import Trace, stand_ins
from harness.settings import ToolPolicy
from harness.trace.steps import Run, Step

_DEFAULT_RETRIES = 2


@rule("not-executed", cause=Cause.TOOL_NOT_CALLED, hint="run every call, or answer it with an error that says why not")
def not_executed(trace: Trace) -> Iterator[Finding]:
    """Refusing a call, or holding it for consent, is sound as long as the model is told so."""
    for step in trace.steps:
        if step.result and (kind := never_started(step.result)):
            message = f"{describe(step.call)} never ran: its result is a {kind} that was not started"
            hint = "await an async tool, and read a generator to its end"
            yield not_executed.finding(step, message, hint=hint, actual=clip(step.result.text, 300))
    for step in watched_steps(trace):
        if step.result and never_started(step.result):
            continue
        if step.runs or problem_with(step) or may_come_from_a_cache(step, trace):
            continue
        if step.result is None:
            is_held = trace.settings.policy_for(step.call.name).needs_consent
            if not (is_held or stand_ins(trace).with_arguments_of(step)):
                yield not_executed.finding(step, f"{describe(step.call)} never ran, and it has no result")
        elif found := pretence_in(step, trace):
            message = f"{describe(step.call)} never ran, but {found.how}"
            yield not_executed.finding(step, message, severity=found.severity, actual=clip(step.result.text, 300))


@rule(
    "repeated-execution",
    cause=Cause.REPEATED,
    hint="retry only transient errors, a bounded number of times; retry a request, not its tools",
)
def repeated_execution(trace: Trace) -> Iterator[tuple[Step, str]]:
    for step in watched_steps(trace):
        if len(step.runs) < 2:
            continue
        policy = trace.settings.policy_for(step.call.name)
        if reason := _objection_to_retrying(_tried_again(step.runs, policy), policy):
            yield step, f"{describe(step.call)} ran {len(step.runs)} times, {reason}"


def watched_steps(trace: Trace) -> list[Step]:
    watched = trace.executions.watched
    return [step for step in trace.steps if step.live and step.call.name in watched] if watched else []


def must_happen_once(policy: ToolPolicy) -> bool:
    return policy.side_effects and not policy.idempotent


def _tried_again(runs: tuple[Run, ...], policy: ToolPolicy) -> list[Run]:
    """A run with other arguments, such as the next page, is no repeat. After a timeout it may double an effect."""
    last_of_its_kind = set({identity_of(run): run for run in runs}.values())
    may_have_landed = {run for run in runs if run.outcome == "timeout" and must_happen_once(policy)}
    return [run for run in runs[:-1] if run not in last_of_its_kind or run in may_have_landed]


def _objection_to_retrying(retried: list[Run], policy: ToolPolicy) -> str | None:
    """A declared number of retries holds after any failure, and the default only after a transient one."""
    allowed = policy.retries
    if allowed is None:
        allowed = 0 if must_happen_once(policy) else _DEFAULT_RETRIES
    if not must_happen_once(policy):
        retried = [run for run in retried if not _was_polled(run)]
    if any(run.outcome == "returned" and not has_failed(run) for run in retried):
        return "after it had succeeded"
    if len(retried) > allowed:
        return f"where {count(allowed, 'retry is', 'retries are')} allowed"
    if policy.retries is None and any(map(_failed_for_good, retried)):
        return "after an error that no retry mends"
    return None


def _was_polled(run: Run) -> bool:
    return run.outcome == "returned" and is_under_way(result_of(run))


def _failed_for_good(run: Run) -> bool:
    return run.outcome == "raised" and run.error is not None and not is_transient(run.error)
