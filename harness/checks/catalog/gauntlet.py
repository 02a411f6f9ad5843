"""Rules that only a trial of the gauntlet can apply, since it knows what the model did on purpose."""

from harness.checks.catalog.rule import Rule
from harness.checks.findings import Cause

RULES = {
    "wrong-result": Rule("error", Cause.RESULT_NOT_RETURNED, "build each result from its own call's run"),
    "no-limit": Rule("error", Cause.REPEATED, "stop after a fixed number of requests in one user turn"),
    "tool-choice-held": Rule("error", Cause.REPEATED, 'go back to tool_choice "auto" once the call has been made'),
    "no-retry": Rule("error", Cause.RESULT_NOT_RETURNED, "send the same request again, after a pause"),
    "agent-hung": Rule("error", Cause.TIMEOUT, "look for a wait with no end; if it is only slow, raise --timeout"),
}
