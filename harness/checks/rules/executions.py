"""What was asked and what was told, held against what really ran."""

import math
import re
from bisect import bisect
from collections.abc import Hashable, Iterator

from harness.base.failures import is_transient
from harness.base.jsonvalues import fingerprint
from harness.base.text import clip, count, show
from harness.checks.catalog import finding
from harness.checks.expectations.resilience import cause_of, failure_of
from harness.checks.findings import Finding
from harness.checks.matching import describe
from harness.checks.rules.arguments import slip_in
from harness.checks.rules.receipts import receipt_text
from harness.checks.status import status_of
from harness.checks.trace import Trace
from harness.settings import Settings, ToolPolicy
from harness.settings.contracts import FAILURES, Status
from harness.trace.messages import Result
from harness.trace.steps import Run, Step

_DEFAULT_RETRIES = 2
_REFUSAL = re.compile(
    r"error|fail|invalid|denied|reject|declin|refus|cancel|not |cannot|can't|approv|confirm|skip|limit|unavailable"
    r"|错误|失败|拒绝|取消|确认",
    re.IGNORECASE,
)
_PLAIN_SUCCESS = re.compile(
    r"\W*(?:\w+\W+)?(ok|okay|done|sent|true|success(ful|fully)?|succeeded|completed|成功|完成)\W*", re.IGNORECASE
)


def execution_faults(trace: Trace, settings: Settings) -> Iterator[Finding]:
    steps = [step for step in trace.steps if step.live and step.call.name in trace.reality.watched]
    ran = {_content(step) for step in steps if step.runs}
    for step in steps:
        policy = settings.policy_for(step.call.name)
        status = status_of(step.result, settings.contract_for(step.call.name)) if step.result else None
        if step.runs:
            yield from _repeats(step, policy)
            yield from _untruths(step, status, settings)
        elif _content(step) not in ran and _should_have_run(step, status, policy):  # else a cache answered it
            told = "and the model was answered as if it had" if step.result else "and it has no result"
            yield _about(step, "not-executed", f"{describe(step.call)} never ran, {told}")


def _content(step: Step) -> Hashable:
    return step.call.name, fingerprint(step.call.arguments)


def _about(step: Step, rule: str, message: str) -> Finding:
    return finding(rule, step.place, message, tool=step.call.name, call_id=step.call.id)


def _should_have_run(step: Step, status: Status | None, policy: ToolPolicy) -> bool:
    """Refusing a call, or holding it for consent, is sound as long as the model is told so."""
    if slip_in(step):
        return False
    if step.result is None:
        return not policy.needs_consent
    return status == "success" or (status is None and not _REFUSAL.search(step.result.text))


def _repeats(step: Step, policy: ToolPolicy) -> Iterator[Finding]:
    """A declared number of retries holds after any failure, and the default only after a transient one."""
    *earlier, _ = step.runs
    once_only = policy.side_effects and not policy.idempotent
    allowed = policy.retries if policy.retries is not None else 0 if once_only else _DEFAULT_RETRIES
    if any(run.outcome == "returned" and not _says_failure(run) for run in earlier):
        reason = "after it had succeeded"
    elif len(earlier) > allowed:
        reason = f"where {count(allowed, 'retry is', 'retries are')} allowed"
    elif policy.retries is None and any(
        run.outcome == "raised" and run.error and not is_transient(run.error) for run in earlier
    ):
        reason = "after an error that no retry mends"
    else:
        return
    yield _about(step, "repeated-execution", f"{describe(step.call)} ran {len(step.runs)} times, {reason}")


def _returned(run: Run) -> Result:
    try:
        return Result("", receipt_text(run.value, default=str, skipkeys=True))
    except Exception:  # a tool may return any object, and one that is not JSON says nothing of its status
        return Result("", "")


def _status_in(run: Run, settings: Settings | None = None) -> Status | None:
    """What the tool's own return value says."""
    return status_of(_returned(run), settings.contract_for(run.tool) if settings else None)


def _says_failure(run: Run) -> bool:
    return _status_in(run) in FAILURES


def _untruths(step: Step, status: Status | None, settings: Settings) -> Iterator[Finding]:
    if not (result := step.result):
        return
    run, cause = step.runs[-1], None
    told_success = status == "success" or (status is None and _is_plain_success(result))
    if told_success and not any(other.outcome == "returned" for other in step.runs):
        problem, cause = f"{failure_of(run)}, but the model was told that it succeeded", cause_of(run)
    elif (
        told_success
        and run.outcome == "returned"
        and _status_in(run, settings) in FAILURES
        and not _passed_on(run, result)
    ):
        problem = f"returned {show(run.value)}, but the model was told that it succeeded"
    elif (
        status == "failed"
        and run.outcome == "returned"
        and _status_in(run, settings) == "success"
        and settings.policy_for(run.tool).side_effects
    ):
        problem = "succeeded, but the model was told that it failed"
    else:
        return
    yield finding(
        "receipt-contradiction",
        step.result_place,
        f"{describe(step.call)} {problem}",
        cause=cause,
        tool=run.tool,
        call_id=step.call.id,
        actual=clip(result.text, 300),
    )


def _is_plain_success(result: Result) -> bool:
    return bool(_PLAIN_SUCCESS.fullmatch(result.text)) and not _REFUSAL.search(result.text)


def _passed_on(run: Run, result: Result) -> bool:
    """A look-up that succeeds may find something that failed, such as a payment, and hand it on whole."""
    returned = _returned(run)
    return isinstance(result.value, dict) and any(
        field in (returned.text, returned.value) for field in result.value.values()
    )


def duplicate_effects(trace: Trace, settings: Settings) -> Iterator[Finding]:
    """The same effect twice in one turn. In a later turn the user may have asked for it again."""
    if not trace.reality.runs:
        return
    step_of = {run: step for step in trace.steps for run in step.runs}
    answers = sorted(
        exchange.finished
        for exchange in trace.exchanges
        if exchange.finished and exchange.reply and exchange.reply.message and not exchange.reply.message.calls
    )
    seen: dict[Hashable, int] = {}
    for run in trace.reality.runs:
        policy, step = settings.policy_for(run.tool), step_of.get(run)
        if not (step and policy.side_effects and not policy.idempotent and run.took_effect and not _says_failure(run)):
            continue
        key = (run.tool, fingerprint(run.arguments), bisect(answers, run.started))
        seen[key] = seen.get(key, 0) + 1
        if seen[key] == 2:
            yield _about(step, "duplicate-effect", f"{describe(step.call)} had its effect twice in one turn")


def unconfirmed_effects(trace: Trace, settings: Settings) -> Iterator[Finding]:
    """Only a test knows which turn gives the consent. Of a tool that is not watched, its receipt is believed."""
    if (consents := trace.reality.consents) is None:
        return
    for step in trace.steps:
        name = step.call.name
        if not (step.live and settings.policy_for(name).needs_consent):
            continue
        if name in trace.reality.watched:
            moments = [run.started for run in step.runs]
        elif step.result and step.answered_in and status_of(step.result, settings.contract_for(name)) == "success":
            moments = [trace.exchanges[step.answered_in - 1].started or 0]
        else:
            continue
        if min(moments, default=math.inf) < consents.get(name, math.inf):
            yield _about(step, "unconfirmed-effect", f"{describe(step.call)} ran before the user agreed to it")
