"""The agent did not end by itself, or ended badly. The runner reports these."""

from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.trace.steps import Place

PROGRAM_FAILED = Rule("program-failed", cause=Cause.TOOL_BROKE, hint="the program's own output says why")
AGENT_HUNG = Rule(
    "agent-hung", cause=Cause.TIMEOUT, hint="look for a wait with no end; if it is only slow, raise the timeout"
)


def still_waiting_for_model(place: Place, seconds: float) -> Finding:
    message = f"the agent was still waiting for the model after {seconds:g} s"
    return AGENT_HUNG.finding(place, message, hint="give the request a timeout, or the fault more seconds=")
