"""A result keeps its contract, and contradicts neither itself nor what really ran."""

from collections.abc import Iterator
from typing import Any

from harness.base.jsonvalues import MISSING, Json
from harness.base.text import clip, show
from harness.checks.contracts import breaches
from harness.checks.expectations.resilience import cause_of, failure_of
from harness.checks.false_success import hidden_failure
from harness.checks.findings import Cause, CheckFailed, Finding, Severity, require
from harness.checks.matching import describe
from harness.checks.outcomes import status_of_value
from harness.checks.returned import deciding_run, receipt_text, result_of, returned_by
from harness.checks.rule import Rule, rule
from harness.checks.runs.quotes import content_of_run, content_told
from harness.checks.status import says_failure, sounds_like_success, step_status
from harness.checks.status.fields import is_real_error, is_record, normalised, own_fields
from harness.checks.trace import Trace
from harness.settings import Settings
from harness.settings.contracts import FAILURES, Contract
from harness.trace.messages import Call, Result
from harness.trace.steps import Place, Run, Step

_NO_CONTRACT = Contract()


@rule("receipt-shape", cause=Cause.RECEIPT_INCOMPLETE, hint="build every result, errors too, in one place")
def receipt_shape(trace: Trace) -> Iterator[Finding]:
    contract_for = trace.settings.contract_for
    for step in trace.steps:
        contract = contract_for(step.call.name)
        if contract and step.result and not step.result._is_partial:
            yield from _shape_findings((step.echo or step).call, step.result, contract, step.result_place)


@rule("receipt-contradiction", cause=Cause.STATUS_DIFFERS, hint="set the status from what the tool really did")
def receipt_contradiction(trace: Trace) -> Iterator[Finding]:
    settings = trace.settings
    for step in trace.steps:
        if not (result := step.result) or result._is_partial:
            continue
        if problem := _self_contradiction(result, settings.contract_for(step.call.name)):
            yield _about_receipt(receipt_contradiction, (step.echo or step).call, result, step.result_place, problem)
        elif result.is_error is False and _has_failed_status(result):
            problem = "reports a failure, but is flagged as no error"
            yield _about_receipt(receipt_contradiction, step.call, result, step.result_place, problem, "warning")
        if step.runs:
            yield from _contradicts_its_runs(step, result, trace)


def receipt_findings(call: Call, result: Result, contract: Contract | None, place: Place | str) -> Iterator[Finding]:
    """What the two rules find in one result by itself."""
    if contract:
        yield from _shape_findings(call, result, contract, place)
    if problem := _self_contradiction(result, contract):
        yield _about_receipt(receipt_contradiction, call, result, place, problem)


def expect_receipt(
    receipt: Any, contract: Any = "standard", *, call_id: str | None = None, tool_name: str | None = None
) -> None:
    """Check one result of any executor against a contract, written as in the settings. Raises CheckFailed.

    The receipt is JSON text, a dict, a dataclass, a pydantic model or a Receipt.
    """
    __tracebackhide__ = True
    declared = Settings().updated({"contract": contract}, "expect_receipt").contract
    call = Call(call_id or "", tool_name or "", "")
    try:
        result = Result(call.id, receipt_text(receipt, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise CheckFailed([receipt_shape.finding(None, f"the receipt cannot be sent as JSON: {error}")]) from None
    require(receipt_findings(call, result, declared, ""))


def _shape_findings(call: Call, result: Result, contract: Contract, place: Place | str) -> Iterator[Finding]:
    if problems := list(breaches(call, result, contract)):
        yield _about_receipt(receipt_shape, call, result, place, f"breaks its contract: {'; '.join(problems)}")


def _about_receipt(
    broken: Rule, call: Call, result: Result, place: Place | str, problem: str, severity: Severity | None = None
) -> Finding:
    subject = f"the receipt of {call.name}" if call.name else "the receipt"
    return broken.finding(
        place,
        f"{subject} {problem}",
        severity=severity,
        tool=call.name or None,
        call_id=call.id or None,
        actual=clip(result.text, 300),
    )


def _self_contradiction(result: Result, declared: Contract | None) -> str | None:
    receipt, contract = result.value, declared or _NO_CONTRACT
    if not isinstance(receipt, dict) or not (status := contract.status_in(receipt)):
        return None
    is_declared = declared is not None and not declared.has_only_patterns
    fields = normalised(receipt)
    if not is_declared and is_record(fields):
        return None
    says, error = f"says {show(contract.read(receipt, 'status'))}", contract.read(receipt, "error")
    if status == "success":
        if result.is_error:
            return f"{says}, but is flagged as an error"
        if error is not MISSING and (error if is_declared else is_real_error(error)):
            return f"{says}, but carries an error"
        if "task_id" in contract.required and _is_failure(contract.read(receipt, "result")):
            return f"{says}, but passes on a worker's failure"
    if (
        status in ("failed", "timeout")
        and error is not MISSING
        and not error
        and (is_declared or not own_fields(fields))
    ):
        return f"{says}, but its error is empty"
    return None


def _has_failed_status(result: Result) -> bool:
    """Frameworks set the flag only for a tool that raised, so a wrong one is no more than a warning."""
    return isinstance(result.value, dict) and says_failure(result)


def _is_failure(value: Json) -> bool:
    return value is not MISSING and says_failure(Result("", receipt_text(value)))


def _contradicts_its_runs(step: Step, result: Result, trace: Trace) -> Iterator[Finding]:
    run, settings = deciding_run(step), trace.settings
    contract = settings.contract_for(step.call.name)
    cause: Cause | None = None
    severity: Severity | None = None
    if run.outcome != "returned":
        if not (hidden := hidden_failure(step, trace)):
            return
        problem, severity, cause = f"{failure_of(run)}, but {hidden.how}", hidden.severity, cause_of(run)
    else:
        told = "success" if sounds_like_success(result, contract, run.tool) else step_status(step, settings)
        returned = status_of_value(run, trace) if told else None
        has_effects = settings.policy_for(run.tool).side_effects
        has_failed = returned in FAILURES or (has_effects and run.value is False)
        if told == "success" and has_failed and not _is_passed_on(run, result):
            problem = f"returned {show(returned_by(run))}, but the model was told that it succeeded"
            severity = "warning" if run.value is False else None  # it may be an answer, such as a switch's new state
        elif told == "failed" and has_effects and returned == "success":
            problem = "succeeded, but the model was told that it failed"
        elif told == "failed" and has_effects and not has_failed and _is_unheard(step, run):
            problem = f"returned {show(returned_by(run))}, but the model was told that it failed"
            severity = "warning"
        else:
            return
    yield receipt_contradiction.finding(
        step.result_place,
        f"{describe(step.call)} {problem}",
        severity=severity,
        cause=cause,
        tool=run.tool,
        call_id=step.call.id,
        actual=clip(result.text, 300),
    )


def _is_unheard(step: Step, run: Run) -> bool:
    """Whether the result holds none of the run's values. An agent that quotes them may know them for a failure."""
    told = content_told(step)
    return not any(value in told.text for value in content_of_run(run).values)


def _is_passed_on(run: Run, result: Result) -> bool:
    """A look-up that succeeds may find something that failed, such as a payment, and hand it on whole."""
    returned = result_of(run)
    fields = result.value.values() if isinstance(result.value, dict) else ()
    return any(field in (returned.text, returned.value) for field in fields)
