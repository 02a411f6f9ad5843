"""Hold one result against a receipt contract."""

import json
from collections.abc import Iterator
from datetime import datetime

from harness.base.errors import UsageError
from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.base.schemas import BadSchema
from harness.base.text import show
from harness.settings.contracts import Contract
from harness.trace.messages import Call, Result


def breaches(call: Call, result: Result, contract: Contract) -> Iterator[str]:
    """Each way in which the result breaks the contract. A call's empty id or name is not compared."""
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
    yield from _status_breaches(values, contract)
    yield from _time_breaches(values, contract, receipt)


def _status_breaches(values: JsonObject, contract: Contract) -> Iterator[str]:
    allowed = tuple(contract.statuses) or contract.allowed_statuses
    if allowed and "status" in values:
        status = values["status"]
        if (status if isinstance(status, str) else json.dumps(status)) not in (*allowed, *contract.allowed_statuses):
            yield f"{contract.name_of('status')} is {show(status)}, not one of {', '.join(allowed)}"
    if contract.error_fields and (error := values.get("error")):
        absent = (None, "")
        if not isinstance(error, dict) or any(error.get(name) in absent for name in contract.error_fields):
            yield f"{contract.name_of('error')} must be an object with {' and '.join(contract.error_fields)}"


def _time_breaches(values: JsonObject, contract: Contract, receipt: Json) -> Iterator[str]:
    if not contract.allowed_statuses:  # only the presets say what these fields mean
        return
    for name, kind in (("retry_count", int), ("execute_time_ms", int | float)):
        value = values.get(name, 0)
        if isinstance(value, bool) or not isinstance(value, kind) or value < 0:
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
    are_comparable = len(moments) == 2 and (moments[0].tzinfo is None) == (moments[1].tzinfo is None)
    if are_comparable and moments[1] < moments[0]:
        yield f"{contract.name_of('finished_at')} is before {contract.name_of('started_at')}"
