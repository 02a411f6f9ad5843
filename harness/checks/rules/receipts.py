"""A result keeps its contract, and does not contradict itself."""

import dataclasses
import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.base.schemas import BadSchema
from harness.base.text import clip, show
from harness.checks.catalog import finding
from harness.checks.findings import CheckFailed, Finding, require
from harness.checks.status import is_plain_data, status_of
from harness.checks.trace import Trace
from harness.settings import Settings
from harness.settings.contracts import FAILURES, Contract
from harness.trace.messages import Call, Result
from harness.trace.steps import Place

_NO_CONTRACT = Contract()


def broken_receipts(trace: Trace, settings: Settings) -> Iterator[Finding]:
    for step in trace.steps:
        if not (result := step.result):
            continue
        contract = settings.contract_for(step.call.name)
        if contract or ('"status"' in result.text and not is_plain_data(result)):
            yield from receipt_findings((step.echo or step).call, result, contract, step.result_place)


def receipt_findings(call: Call, result: Result, contract: Contract | None, place: Place | str) -> Iterator[Finding]:
    """A call with an empty id or name is not compared with the receipt's."""
    subject = f"the receipt of {call.name}" if call.name else "the receipt"
    where: dict[str, Any] = {"tool": call.name or None, "call_id": call.id or None}
    if contract and (faults := list(_shape_faults(call, result, contract))):
        message = f"{subject} breaks its contract: {'; '.join(faults)}"
        yield finding("receipt-shape", place, message, actual=clip(result.text, 300), **where)
    if isinstance(result.value, dict) and (contradiction := _contradiction(result, contract)):
        yield finding(
            "receipt-contradiction", place, f"{subject} {contradiction}", actual=clip(result.text, 300), **where
        )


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
        raise CheckFailed([finding("receipt-shape", "", f"the receipt cannot be sent as JSON: {error}")]) from None
    require(receipt_findings(call, result, declared, ""))


def receipt_text(receipt: Any, **options: Any) -> str:
    """As an agent would send it. The options are those of `json.dumps`."""
    if isinstance(receipt, str):
        return receipt
    if method := getattr(receipt, "model_dump_json", None) or getattr(receipt, "to_json", None):
        return str(method())
    if dataclasses.is_dataclass(receipt) and not isinstance(receipt, type):
        receipt = dataclasses.asdict(receipt)
    return json.dumps(receipt, ensure_ascii=False, **options)


def _contradiction(result: Result, declared: Contract | None) -> str | None:
    contract = declared or _NO_CONTRACT
    status, error = contract.status_in(result.value), contract.read(result.value, "error")
    word = show(contract.read(result.value, "status")) if status else ""
    if status == "success" and result.is_error:
        return f"says {word}, but is flagged as an error"
    if status == "success" and error is not MISSING and error:
        return f"says {word}, but carries an error"
    if status == "success" and "task_id" in contract.required and _is_failure(contract.read(result.value, "result")):
        return f"says {word}, but passes on a worker's failure"
    if status in ("failed", "timeout") and error is not MISSING and not error:
        return f"says {word}, but its error is empty"
    return None


def _is_failure(value: Json) -> bool:
    return value is not MISSING and status_of(Result("", receipt_text(value))) in FAILURES


def _shape_faults(call: Call, result: Result, contract: Contract) -> Iterator[str]:
    receipt = result.value
    if contract.max_bytes and (size := len(result.text.encode(errors="replace"))) > contract.max_bytes:
        yield f"it has {size:,} bytes, and the limit is {contract.max_bytes:,}"
    if contract.required and not isinstance(receipt, dict):
        yield "it is not a JSON object"
        return
    try:
        yield from map(str, contract.schema.violations(receipt)[:3] if contract.schema else ())
    except BadSchema as error:
        raise UsageError(f"contract.schema: {error}") from None
    values = {name: contract.read(receipt, name) for name in contract.required}
    if missing := [contract.name_of(name) for name, value in values.items() if value is MISSING]:
        yield f"it lacks {', '.join(missing)}"
    values = {name: value for name, value in values.items() if value is not MISSING}
    for name, own in (("call_id", call.id), ("tool_name", call.name)):
        if own and values.get(name, own) != own:
            yield f"{contract.name_of(name)} is {show(values[name])}, but the call's is {show(own)}"
    yield from _status_faults(values, contract)
    yield from _time_faults(values, contract, receipt)


def _status_faults(values: JsonObject, contract: Contract) -> Iterator[str]:
    allowed = tuple(contract.statuses) or contract.allowed_statuses
    if allowed and "status" in values:
        status = values["status"]
        if (status if isinstance(status, str) else json.dumps(status)) not in (*allowed, *contract.allowed_statuses):
            yield f"{contract.name_of('status')} is {show(status)}, not one of {', '.join(allowed)}"
    if contract.error_fields and (error := values.get("error")):
        absent = (None, "")
        if not isinstance(error, dict) or any(error.get(name) in absent for name in contract.error_fields):
            yield f"{contract.name_of('error')} must be an object with {' and '.join(contract.error_fields)}"


def _time_faults(values: JsonObject, contract: Contract, receipt: Json) -> Iterator[str]:
    if not contract.allowed_statuses:  # only the presets say what these fields mean
        return
    for name, kind in (("retry_count", int), ("execute_time_ms", int | float)):
        if name in values and (isinstance(value := values[name], bool) or not isinstance(value, kind) or value < 0):
            yield f"{contract.name_of(name)} is {show(value)}, not a number from 0 up"
    moments = []
    unfinished = contract.status_in(receipt) in ("pending", "running", "canceled")
    for name in ("started_at", "finished_at"):
        if name not in values or (values[name] is None and unfinished):
            continue
        try:
            moments.append(datetime.fromisoformat(values[name]))
        except (TypeError, ValueError):
            yield f"{contract.name_of(name)} is {show(values[name])}, not an ISO 8601 time"
    if len(moments) == 2 and (moments[0].tzinfo is None) == (moments[1].tzinfo is None) and moments[1] < moments[0]:
        yield f"{contract.name_of('finished_at')} is before {contract.name_of('started_at')}"
