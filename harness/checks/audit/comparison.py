"""Compare what two sources say about one call, though each wraps the values in its own way."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.base.jsonvalues import MISSING, Json, JsonObject, equal
from harness.base.redaction import aligned
from harness.checks.audit.lifecycles import Lifecycle
from harness.checks.audit.records import decoded
from harness.checks.status import status_of
from harness.checks.volatile import without_times
from harness.settings.contracts import FAILURES, Contract
from harness.trace.steps import Step

_PAYLOAD_FIELDS = ("data", "result")
_ENVELOPE_KEYS = (*_PAYLOAD_FIELDS, "output", "content", "value")


@dataclass(slots=True)
class CallView:
    """What one source says about a call."""

    source: str
    place: str
    values: JsonObject
    """Under a record's field names. What the source does not say is left out."""
    awaits_consent: bool = False
    fits_any_failure: bool = False
    """A result such as "Error: no answer" does not say whether the call failed, timed out or was canceled."""
    result_is_text: bool = False


def view_in_traffic(step: Step, declared: Contract | None) -> CallView:
    view = CallView("the model's traffic", "", {"tool_name": step.call.name})
    if step.call.arguments is not None:
        view.values["arguments"] = step.call.arguments
    if not step.result:
        return view
    status = status_of(step.result, declared)
    if status in ("pending", "running"):  # the call went on after the model was told, so its end is not known
        view.awaits_consent = status == "pending"
        return view
    contract = declared or Contract()
    if status:
        view.values["status"] = status
        view.fits_any_failure = contract.status_in(step.receipt) is None
    if status not in FAILURES:
        view.values["result"] = _payload_of(step.receipt, contract) if status else step.receipt
        view.result_is_text = isinstance(step.receipt, str)
    return view


def _payload_of(receipt: Json, contract: Contract) -> Json:
    for field in _PAYLOAD_FIELDS:
        payload = contract.read(receipt, field)
        if payload is not MISSING:
            return payload
    return receipt


def view_in_records(lifecycle: Lifecycle, source: str) -> CallView:
    status = lifecycle.last.status
    values = {**lifecycle.values, "status": status}
    if status != "success":  # every source words a failure in its own way
        values.pop("result", None)
    if status in (None, "running"):  # `record-shape` and `no-final-record` report these
        del values["status"]
    return CallView(source, lifecycle.last.place, values)


def _same_tool(first: CallView, other: CallView) -> bool:
    return equal(first.values["tool_name"], other.values["tool_name"])


def _same_trace_id(first: CallView, other: CallView) -> bool:
    return equal(first.values["trace_id"], other.values["trace_id"])


def _same_status(first: CallView, other: CallView) -> bool:
    status, other_status = first.values["status"], other.values["status"]
    both_failed = status in FAILURES and other_status in FAILURES
    return status == other_status or (both_failed and first.fits_any_failure)


def _same_arguments(first: CallView, other: CallView) -> bool:
    """A record may hold more than the model sent, such as defaults."""
    asked, recorded = first.values["arguments"], other.values["arguments"]
    if isinstance(asked, dict) and isinstance(recorded, dict):
        recorded = {name: value for name, value in recorded.items() if name in asked}
    return _same(asked, recorded)


def _same_result(first: CallView, other: CallView) -> bool:
    """Either side may be the tool's own value, or an envelope around it."""
    told, recorded = decoded(first.values["result"]), decoded(other.values["result"])
    if first.result_is_text and not isinstance(recorded, str):
        return True  # the agent put the value into prose, which cannot be compared with data
    inside_told, inside_recorded = _unwrapped(told), _unwrapped(recorded)
    pairs = [(without_times(told), without_times(recorded))]
    pairs += [(inner, recorded) for inner in inside_told]
    pairs += [(told, inner) for inner in inside_recorded]
    recorded_a_whole_receipt = isinstance(recorded, dict) and "status" in recorded and "error" in recorded
    if recorded_a_whole_receipt:
        pairs += [(one, inner) for one in inside_told for inner in inside_recorded if inner is not None]
    return any(_same(one, another) for one, another in pairs)


def _unwrapped(value: Json) -> list[Json]:
    """What the value holds, if it is an envelope."""
    if not isinstance(value, dict):
        return []
    return [decoded(value[key]) for key in _ENVELOPE_KEYS if key in value]


def _same(one: Json, other: Json) -> bool:
    """A credential that only one side has redacted is no difference."""
    if equal(one, other):
        return True
    return equal(one, aligned(one, other))


COMPARISONS: dict[str, Callable[[CallView, CallView], bool]] = {
    "tool_name": _same_tool,
    "arguments": _same_arguments,
    "status": _same_status,
    "result": _same_result,
    "trace_id": _same_trace_id,
}
"""For each field, whether two views that both have it agree."""
