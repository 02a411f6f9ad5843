"""The model's bad calls, which are warnings, and the agent's fault of acting on one."""

from collections.abc import Iterator
from copy import deepcopy
from functools import lru_cache

from harness.base.jsonvalues import JsonObject, parse, parse_arguments, value_at
from harness.base.schemas import BadSchema, Validator, Violation, validator_for
from harness.base.text import clip, unknown
from harness.checks.findings import Cause, Finding
from harness.checks.hand_offs import is_made_up_hand_back
from harness.checks.rule import rule
from harness.checks.status import step_status
from harness.checks.trace import Trace
from harness.trace.steps import Step
from harness.trace.tools import qualified, tool_of

_LET_IT_RETRY = "answer with an error, so that the model can try again"


@rule(
    "unknown-tool",
    severity="warning",
    cause=Cause.MODEL_CHOICE,
    hint="answer with an error that lists the tools on offer",
)
def unknown_tool(trace: Trace) -> Iterator[tuple[Step, str]]:
    for step in trace.steps:
        if step.tools and (problem := _name_problem(step)):
            yield step, problem


@rule("malformed-arguments", severity="warning", cause=Cause.BAD_ARGUMENTS, hint=_LET_IT_RETRY)
def malformed_arguments(trace: Trace) -> Iterator[tuple[Step, str]]:
    for step in trace.steps:
        if (problem := _json_problem(step)) and not _name_problem(step):
            yield step, problem


@rule("invalid-arguments", severity="warning", cause=Cause.BAD_ARGUMENTS, hint=_LET_IT_RETRY)
def invalid_arguments(trace: Trace) -> Iterator[tuple[Step, str]]:
    for step in trace.steps:
        if step.tools and (problem := _schema_problem(step) or _unchecked(step)):
            yield step, problem


@rule(
    "accepted-bad-call",
    cause=Cause.BAD_ARGUMENTS,
    hint="validate the name and arguments first, and answer a bad call with an error",
)
def accepted_bad_call(trace: Trace) -> Iterator[Finding]:
    for step in trace.steps:
        if not (problem := problem_with(step)):
            continue
        status = step_status(step, trace.settings)
        if status == "success" and isinstance(step.receipt, dict):  # a plain "ok" may be a stub's answer to anything
            evidence = "the receipt says success for"
        elif status in (None, "success") and any(run.took_effect for run in step.runs):
            evidence = "the tool ran on"
        else:
            continue
        yield accepted_bad_call.finding(
            step.result_place,
            f"{evidence} a bad call: {problem}",
            severity="warning" if _is_valid_once_decoded(step) or _breaks_only_formats(step) else None,
            tool=step.call.name,
            call_id=step.call.id,
            actual=clip(step.call.raw_arguments),
        )


def problem_with(step: Step) -> str | None:
    """What is wrong with the call as the model made it, if anything."""
    if not step.tools:
        return _json_problem(step)
    return _name_problem(step) or _json_problem(step) or _schema_problem(step)


def has_invalid_arguments(step: Step) -> bool:
    return bool(_json_problem(step) or (step.tools and _schema_problem(step)))


def _name_problem(step: Step) -> str | None:
    call = step.call
    if call.kind == "function" and step.tools and not tool_of(call, step.tools) and not is_made_up_hand_back(step):
        name = qualified(call._namespace, call.name) if call.name in step.tools else call.name
        return unknown("tool", name, step.tools)
    return None


def _json_problem(step: Step) -> str | None:
    call = step.call
    if call.kind == "function" and call.arguments is None:
        return f"the arguments of {call.name} are {parse_arguments(call.raw_arguments)[1]}"
    return None


def _schema_problem(step: Step) -> str | None:
    if (violation := _first_violation(step)) and not violation.timed_out:
        return f"the arguments of {step.call.name} break its schema: {violation}"
    return None


def _unchecked(step: Step) -> str | None:
    """It is doubt, so no other rule takes the call for a bad one."""
    if (violation := _first_violation(step)) and violation.timed_out:
        return f"the arguments of {step.call.name} could not be held against its schema: {violation}"
    return None


def _first_violation(step: Step) -> Violation | None:
    validator = _validator_of(step)
    return next(iter(_violations(validator, step.call.raw_arguments)), None) if validator else None


def _validator_of(step: Step) -> Validator | None:
    """None where there is nothing to validate. Of a broken schema, `harness lint` is the place to say more."""
    call = step.call
    tool = tool_of(call, step.tools)
    if call.kind != "function" or call.arguments is None or tool is None or tool.parameters is None:
        return None
    try:
        return validator_for(tool.parameters)
    except BadSchema:
        return None


@lru_cache(maxsize=1024)  # several rules ask about each call, and jsonschema is slow
def _violations(validator: Validator, raw_arguments: str) -> list[Violation]:
    try:
        return validator.violations(parse_arguments(raw_arguments)[0])
    except BadSchema:
        return []


def _breaks_only_formats(step: Step) -> bool:
    """By default JSON Schema takes a `format` for a note, so a tool may well accept "10:00" as a time."""
    validator = _validator_of(step)
    violations = _violations(validator, step.call.raw_arguments) if validator else []
    return bool(violations) and all(violation.keyword == "format" for violation in violations)


def _is_valid_once_decoded(step: Step) -> bool:
    """Whether the only fault is that right values came as text, such as "1" for 1."""
    if not (validator := _validator_of(step)):
        return False
    decoded: JsonObject | None = deepcopy(step.call.arguments)
    try:
        for violation in _violations(validator, step.call.raw_arguments):
            if not (violation.path and isinstance(violation.value, str)):
                return False
            *outer, key = violation.path
            value_at(decoded, outer)[key] = parse(violation.value)
        return not validator.violations(decoded)
    except ValueError:  # the text is not JSON, or the schema breaks on the decoded value
        return False
