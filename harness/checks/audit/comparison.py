"""When two accounts of one call say the same thing, though each wraps it in its own way."""

import json
from collections.abc import Callable

from harness.base.jsonvalues import MISSING, Json, JsonObject, equal
from harness.base.secrets import key_redactor
from harness.checks.audit.records import decoded
from harness.checks.status import status_of
from harness.checks.volatile import without_times
from harness.settings.contracts import FAILURES, Contract
from harness.trace.steps import Step

_PAYLOADS = ("data", "result")


def told_values(step: Step, declared: Contract | None) -> JsonObject:
    """What the model's traffic says of a call, under a record's field names. What it does not say is left out."""
    values: JsonObject = {"tool_name": step.call.name}
    if step.call.arguments is not None:
        values["arguments"] = step.call.arguments
    if not step.result:
        return values
    status, contract = status_of(step.result, declared), declared or Contract()
    if status in ("pending", "running"):  # the call went on after the model was told
        return values | {"waiting": status}
    if status:
        values |= {"status": status, "any_failure": contract.status_in(step.receipt) is None}
    if status not in FAILURES:
        payloads = [contract.read(step.receipt, name) for name in _PAYLOADS] if status else []
        values["result"] = next((payload for payload in payloads if payload is not MISSING), step.receipt)
        values["is_prose"] = isinstance(step.receipt, str)
    return values


def _same_status(first: JsonObject, other: JsonObject) -> bool:
    """A result such as "Error: no answer" does not say which kind of failure it was."""
    both_failed = first["status"] in FAILURES and other["status"] in FAILURES
    return first["status"] == other["status"] or (both_failed and bool(first.get("any_failure")))


def _same_arguments(first: JsonObject, other: JsonObject) -> bool:
    """A record may hold more than the model sent, such as defaults."""
    asked, recorded = first["arguments"], other["arguments"]
    if isinstance(asked, dict) and isinstance(recorded, dict):
        recorded = {name: value for name, value in recorded.items() if name in asked}
    return _same(asked, recorded)


def _same_result(first: JsonObject, other: JsonObject) -> bool:
    """Either side may be the tool's own value, or an envelope around it."""
    told, recorded = decoded(first["result"]), decoded(other["result"])
    if first.get("is_prose") and not isinstance(recorded, str):
        return True  # the agent put the value into words, and words cannot be compared with data
    if isinstance(recorded, dict) and "status" in recorded and "error" in recorded:  # a whole receipt was recorded
        inners = [inner for inner in _unwrapped(recorded) if inner is not None]
        if any(_same(one, inner) for one in _unwrapped(told) for inner in inners):
            return True
    return (
        _same(without_times(told), without_times(recorded))
        or any(_same(inner, recorded) for inner in _unwrapped(told))
        or any(_same(told, inner) for inner in _unwrapped(recorded))
    )


def _unwrapped(value: Json) -> list[Json]:
    if not isinstance(value, dict):
        return []
    return [decoded(value[name]) for name in (*_PAYLOADS, "output", "content", "value") if name in value]


def _same(one: Json, other: Json) -> bool:
    """A key that one side has redacted is no difference."""
    if equal(one, other):
        return True
    redact = key_redactor()
    return redact(json.dumps(one, sort_keys=True)) == redact(json.dumps(other, sort_keys=True))


AGREEMENTS: dict[str, Callable[[JsonObject, JsonObject], bool]] = {
    "tool_name": lambda first, other: first["tool_name"] == other["tool_name"],
    "arguments": _same_arguments,
    "status": _same_status,
    "result": _same_result,
    "trace_id": lambda first, other: first["trace_id"] == other["trace_id"],
}
