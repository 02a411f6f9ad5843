"""The model's own slips, and the agent's fault of acting on one."""

from collections.abc import Iterator
from copy import deepcopy

from harness.base.jsonvalues import JsonObject, parse, parse_arguments, value_at
from harness.base.schemas import BadSchema, Validator, Violation, validator_for
from harness.base.text import clip, unknown
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.checks.status import status_of
from harness.checks.trace import Trace
from harness.settings import Settings
from harness.trace.steps import Step


def bad_calls(trace: Trace, settings: Settings) -> Iterator[Finding]:
    for step in trace.steps:
        if not (slip := slip_in(step)):
            continue
        rule, problem, only_encoded = slip
        call = step.call
        yield finding(rule, step.place, problem, tool=call.name, call_id=call.id)
        status = status_of(step.result, settings.contract_for(call.name)) if step.result else None
        if status == "success" or (status is None and any(run.took_effect for run in step.runs)):
            yield finding(
                "accepted-bad-call",
                step.result_place,
                f"{'the receipt says success for' if status else 'the tool ran on'} a bad call: {problem}",
                severity="warning" if only_encoded else None,
                tool=call.name,
                call_id=call.id,
                actual=clip(call.raw_arguments),
            )


def slip_in(step: Step) -> tuple[str, str, bool] | None:
    """The warning that a call earns, what is wrong, and whether that is only a right value encoded as text."""
    call = step.call
    if call.kind != "function":
        return None
    if step.tools and call.name not in step.tools:
        return "unknown-tool", unknown("tool", call.name, step.tools), False
    if call.arguments is None:
        return (
            "malformed-arguments",
            f"the arguments of {call.name} are {parse_arguments(call.raw_arguments)[1]}",
            False,
        )
    if not step.tools or (schema := step.tools[call.name].parameters) is None:
        return None
    try:
        validator = validator_for(schema)
        violations = validator.violations(call.arguments)
        only_encoded = bool(violations) and _valid_once_decoded(call.arguments, violations, validator)
    except BadSchema:  # the provider took it, and `harness lint` is the place to say more
        return None
    if not violations:
        return None
    return "invalid-arguments", f"the arguments of {call.name} break its schema: {violations[0]}", only_encoded


def _valid_once_decoded(arguments: JsonObject, violations: list[Violation], validator: Validator) -> bool:
    decoded = deepcopy(arguments)
    for violation in violations:
        if not (violation.path and isinstance(violation.value, str)):
            return False
        try:
            value_at(decoded, violation.path[:-1])[violation.path[-1]] = parse(violation.value)
        except ValueError:
            return False
    return not validator.violations(decoded)
