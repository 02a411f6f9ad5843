"""Every call has one result, under its own id and in its place."""

from collections import Counter
from collections.abc import Iterator

from harness.base.text import show
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.checks.matching import describe
from harness.checks.trace import Trace
from harness.settings import Settings
from harness.trace.pairing import Slip
from harness.trace.steps import Place, Step

_ONCE_PER_BATCH = ("split-results", "result-order", "empty-id")


def pairing_faults(trace: Trace, settings: Settings) -> Iterator[Finding]:
    by_id: dict[str, list[Step]] = {}
    for step in trace.steps if trace.assembly.slips else ():
        by_id.setdefault(step.call.id, []).append(step)
    for slip in _each_once(trace.assembly.slips):
        yield _worded(slip, by_id)
    for step in trace.steps:
        if step.passed_over_in and not step.echo and not step.answer:
            yield finding(
                "unanswered-call",
                Place(step.passed_over_in),
                f"goes on without {describe(step.call)}, which the reply to request {step.request} asked for",
                hint="append the model's message, then one result for each of its calls",
                tool=step.call.name,
                call_id=step.call.id,
            )


def _each_once(slips: list[Slip]) -> Iterator[Slip]:
    """A fault stands in every later request too. Two that look alike are two only if one request holds both."""
    seen: set[object] = set()
    alike: Counter[object] = Counter()
    for slip in slips:
        call, result = slip.call, slip.message.result
        in_request = (slip.rule, slip.request, id(slip.message), call and call.id)
        if slip.rule in (*_ONCE_PER_BATCH, "duplicate-id") and in_request in seen:
            continue
        looks = (slip.rule, call and (call.id, call.name), result and result.call_id)
        alike[slip.request, looks] += 1
        if (looks, alike[slip.request, looks]) not in seen:
            yield slip
        seen |= {in_request, (looks, alike[slip.request, looks])}


def _worded(slip: Slip, by_id: dict[str, list[Step]]) -> Finding:
    call, place = slip.call, Place(slip.request, slip.message.path)
    result_id = slip.message.result.call_id if slip.message.result else ""
    if call is None:
        return _stray(slip, result_id, by_id.get(result_id, []))
    if slip.rule == "id-mismatch":
        message = f"the result for {describe(call)} does not carry that call's id"
        return finding(
            slip.rule, place, message, tool=call.name, call_id=call.id, expected=show(call.id), actual=show(result_id)
        )
    message = {
        "unanswered-call": f"{describe(call)}, with id {show(call.id)}, has no result",
        "duplicate-id": f"two calls of one batch have the id {show(call.id)}",
        "empty-id": f"{describe(call)} has an empty id",
        "reused-id": f"{describe(call)} has the id {show(call.id)}, as an earlier call had",
        "split-results": f"this {slip.message.role} message stands between {describe(call)} and its batch's results",
        "result-order": "the results of this batch are not in the order of its calls",
    }[slip.rule]
    return finding(slip.rule, place, message, tool=call.name, call_id=call.id)


def _stray(slip: Slip, call_id: str, namesakes: list[Step]) -> Finding:
    place = Place(slip.request, slip.message.path)
    step = next((step for step in reversed(namesakes) if (step.request or 0) <= (slip.request or 0)), None)
    tool = step.call.name if step else None
    if slip.rule == "duplicate-result":
        return finding(slip.rule, place, f"answers {show(call_id)}, which has a result", tool=tool, call_id=call_id)
    message, hint = f"answers {show(call_id)}, but no such call comes before it", None
    if step and step.echo and step.echo.request != slip.request:
        message = f"answers {show(call_id)}, but this request holds no such call (request {step.echo.request} did)"
        hint = "history was cut between a call and its result; trim whole turns"
    return finding(slip.rule, place, message, hint=hint, tool=tool, call_id=call_id)
