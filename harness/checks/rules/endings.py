"""The agent did not end by itself, or ended badly. The runner reports these."""

from harness.checks.findings import Cause
from harness.checks.rule import Rule

PROGRAM_FAILED = Rule("program-failed", cause=Cause.TOOL_BROKE, hint="the program's own output says why")
AGENT_HUNG = Rule(
    "agent-hung", cause=Cause.TIMEOUT, hint="look for a wait with no end; if it is only slow, raise the timeout"
)
