"""What really became of a call. A watched tool's runs decide, and a result's words count only where there are none."""

from harness.checks.returned import result_of
from harness.checks.status import status_of, step_status
from harness.checks.trace import Trace
from harness.settings.contracts import Status
from harness.trace.steps import Step


def outcome_of(step: Step, trace: Trace) -> Status | None:
    """None where nothing says how the call ended."""
    if not step.runs:
        return step_status(step, trace.settings)
    run = step.runs[-1]
    if run.outcome == "returned":
        return status_of(result_of(run), trace.settings.contract_for(run.tool)) or step_status(step, trace.settings)
    return "failed" if run.outcome == "raised" else "timeout"
