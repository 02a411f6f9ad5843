"""Rules that compare the audit log and the callbacks with what the model asked for and was told, call by call."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from harness.base.text import show
from harness.checks.audit.comparison import COMPARISONS, CallView, view_in_records, view_in_traffic
from harness.checks.audit.integrity import SPLIT_TRACE, tool_and_id
from harness.checks.audit.lifecycles import Lifecycle
from harness.checks.audit.pairing import id_of, pair_with_steps
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.checks.trace import Trace
from harness.settings import Settings
from harness.trace.steps import Step

UNRECORDED_CALL = Rule(
    "unrecorded-call", cause=Cause.LOG, hint="record every call under the model's call id, refused ones too"
)
UNASKED_CALL = Rule(
    "unasked-call", cause=Cause.LOG, hint="record the model's own call id; or find out who else ran the tool"
)
RECORD_MISMATCH = Rule(
    "record-mismatch", cause=Cause.LOG, hint="build the result, the callback and the log record from one receipt"
)


@dataclass(frozen=True, slots=True)
class RecordSource:
    """An audit log, or the callbacks that one receiver got."""

    name: str
    lifecycles: list[Lifecycle]
    tools: Collection[str] | None
    """The tools whose calls it must hold. None means all."""


def crosscheck_findings(trace: Trace, sources: list[RecordSource], settings: Settings) -> Iterator[Finding]:
    in_traffic = {step: view_in_traffic(step, settings.contract_for(step.call.name)) for step in trace.steps}
    views = {step: [view] for step, view in in_traffic.items()}
    for source in sources:
        paired, unpaired = pair_with_steps(source.lifecycles, trace.steps)
        for step in trace.asked:
            if step not in paired and _must_be_recorded(step, in_traffic[step], source):
                message = f"the call to {step.call.name} ({id_of(step)}) is missing from {source.name}"
                yield UNRECORDED_CALL.finding(step.place, message, tool=step.call.name, call_id=id_of(step))
        for lifecycle in unpaired:
            if not lifecycle.duplicate_of:  # a duplicate is reported by the rules for the log alone
                message = f"{lifecycle.last.call_id} is in {source.name}, but the model made no such call"
                yield UNASKED_CALL.finding(lifecycle.last.place, message, **tool_and_id(lifecycle))
        for step, lifecycle in paired.items():
            views[step].append(view_in_records(lifecycle, source.name))
    for step in views:
        yield from _mismatches(step, views[step])
    for steps in _steps_by_user_request(trace):
        yield from _different_trace_ids(steps, views)


def _must_be_recorded(step: Step, in_traffic: CallView, source: RecordSource) -> bool:
    """A call with no result yet, or one that waits for the user, need not have been recorded so far."""
    if step.result is None or in_traffic.awaits_consent:
        return False
    return source.tools is None or step.call.name in source.tools


def _mismatches(step: Step, views: list[CallView]) -> Iterator[Finding]:
    """Each field is compared with the first source that has it."""
    for field, agree in COMPARISONS.items():
        with_field = [view for view in views if field in view.values]
        if not with_field:
            continue
        first, *others = with_field
        rule = SPLIT_TRACE if field == "trace_id" else RECORD_MISMATCH
        for other in others:
            if not agree(first, other):
                yield rule.finding(
                    other.place,
                    f"the {field} of {id_of(step)} in {other.source} differs from that in {first.source}",
                    tool=step.call.name,
                    call_id=id_of(step),
                    expected=show(first.values[field]),
                    actual=show(other.values[field]),
                )


def _steps_by_user_request(trace: Trace) -> Iterator[list[Step]]:
    """The calls between one user message and the next."""
    for conversation in trace.conversations:
        steps: list[Step] = []
        for entry in conversation.entries:
            if entry.message.role == "user":
                yield steps
                steps = []
            if entry.message.calls:
                steps += entry.steps
        yield steps


def _different_trace_ids(steps: list[Step], views: dict[Step, list[CallView]]) -> Iterator[Finding]:
    """The calls that serve one user request share a trace id."""
    traced: list[tuple[Step, CallView]] = []
    for step in steps:
        with_trace_id = [view for view in views[step] if view.values.get("trace_id")]
        if with_trace_id:
            traced.append((step, with_trace_id[0]))
    if not traced:
        return
    first_step, first_view = traced[0]
    for step, view in traced[1:]:
        if view.values["trace_id"] != first_view.values["trace_id"]:
            yield SPLIT_TRACE.finding(
                view.place,
                f"{id_of(step)} serves the same user request as {id_of(first_step)}, under another trace id",
                tool=step.call.name,
                call_id=id_of(step),
                expected=show(first_view.values["trace_id"]),
                actual=show(view.values["trace_id"]),
            )
