"""What the model asked for, held against what really ran."""

from bisect import bisect
from collections import Counter
from collections.abc import Hashable, Iterator
from math import inf

from harness.base.failures import is_transient
from harness.base.jsonvalues import fingerprint
from harness.base.text import count
from harness.checks.findings import Cause
from harness.checks.matching import describe
from harness.checks.returned import result_of
from harness.checks.rule import rule
from harness.checks.rules.arguments import problem_with
from harness.checks.status import may_be_failure, says_failure, step_status
from harness.checks.trace import Trace
from harness.settings import Settings, ToolPolicy
from harness.trace.steps import Run, Step

_DEFAULT_RETRIES = 2


@rule("not-executed", cause=Cause.TOOL_NOT_CALLED, hint="run every call, or answer it with an error that says why not")
def not_executed(trace: Trace) -> Iterator[tuple[Step, str]]:
    steps = _watched_steps(trace)
    ran = {_content(step) for step in steps if step.runs}  # a cache may answer the same call again
    for step in steps:
        if _content(step) not in ran and _should_have_run(step, trace.settings):
            told = "the model was answered as if it had" if step.result else "it has no result"
            yield step, f"{describe(step.call)} never ran, and {told}"


@rule(
    "repeated-execution",
    cause=Cause.REPEATED,
    hint="retry only transient errors, a bounded number of times; retry a request, not its tools",
)
def repeated_execution(trace: Trace) -> Iterator[tuple[Step, str]]:
    for step in _watched_steps(trace):
        if reason := _objection_to_retrying(step.runs[:-1], trace.settings.policy_for(step.call.name)):
            yield step, f"{describe(step.call)} ran {len(step.runs)} times, {reason}"


@rule(
    "duplicate-effect",
    cause=Cause.REPEATED,
    hint="after a timeout the effect may have landed: use an idempotency key, or do not retry",
)
def duplicate_effect(trace: Trace) -> Iterator[tuple[Step, str]]:
    """The same effect twice in one turn. In a later turn the user may have asked for it again."""
    if not trace.executions.runs:
        return
    step_of = {run: step for step in trace.steps for run in step.runs}
    ends_of_turns = sorted(
        exchange.finished
        for exchange in trace.exchanges
        if exchange.finished and exchange.reply and exchange.reply.message and not exchange.reply.message.calls
    )
    effects: Counter[Hashable] = Counter()
    for run in trace.executions.runs:
        if run in step_of and _must_happen_once(trace.settings.policy_for(run.tool)) and _had_its_effect(run):
            effect = (run.tool, fingerprint(run.arguments), bisect(ends_of_turns, run.started))
            effects[effect] += 1
            if effects[effect] == 2:
                yield step_of[run], f"{describe(step_of[run].call)} had its effect twice in one turn"


@rule(
    "unconfirmed-effect",
    cause=Cause.PERMISSION,
    hint="hold the call until the user agrees; the test marks that turn with model.consent()",
)
def unconfirmed_effect(trace: Trace) -> Iterator[tuple[Step, str]]:
    """Only a test knows which turn gives the consent."""
    if (consents := trace.executions.consents) is None:
        return
    for step in trace.steps:
        name = step.call.name
        if (
            step.live
            and trace.settings.policy_for(name).needs_consent
            and _ran_at(step, trace) < consents.get(name, inf)
        ):
            yield step, f"{describe(step.call)} ran before the user agreed to it"


def _watched_steps(trace: Trace) -> list[Step]:
    watched = trace.executions.watched
    return [step for step in trace.steps if step.live and step.call.name in watched] if watched else []


def _content(step: Step) -> Hashable:
    return step.call.name, fingerprint(step.call.arguments)


def _should_have_run(step: Step, settings: Settings) -> bool:
    """Refusing a call, or holding it for consent, is sound as long as the model is told so."""
    if problem_with(step):
        return False
    if step.result is None:
        return not settings.policy_for(step.call.name).needs_consent
    return not may_be_failure(step, settings)


def _objection_to_retrying(retried: tuple[Run, ...], policy: ToolPolicy) -> str | None:
    """A declared number of retries holds after any failure, and the default only after a transient one."""
    allowed = policy.retries
    if allowed is None:
        allowed = 0 if _must_happen_once(policy) else _DEFAULT_RETRIES
    if any(run.outcome == "returned" and not says_failure(result_of(run)) for run in retried):
        return "after it had succeeded"
    if len(retried) > allowed:
        return f"where {count(allowed, 'retry is', 'retries are')} allowed"
    if policy.retries is None and any(map(_failed_for_good, retried)):
        return "after an error that no retry mends"
    return None


def _must_happen_once(policy: ToolPolicy) -> bool:
    return policy.side_effects and not policy.idempotent


def _had_its_effect(run: Run) -> bool:
    return run.took_effect and not says_failure(result_of(run))


def _failed_for_good(run: Run) -> bool:
    return run.outcome == "raised" and run.error is not None and not is_transient(run.error)


def _ran_at(step: Step, trace: Trace) -> float:
    """When the call first ran, or infinity. Of a tool that is not watched, its receipt is believed."""
    if step.call.name in trace.executions.watched:
        return min((run.started for run in step.runs), default=inf)
    if step.answered_in and step_status(step, trace.settings) == "success":
        return trace.exchanges[step.answered_in - 1].started or 0
    return inf
