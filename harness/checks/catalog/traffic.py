"""Rules about what passed between the agent and the model."""

from harness.checks.catalog.rule import Rule
from harness.checks.findings import Cause

RULES = {
    "unanswered-call": Rule(
        "error", Cause.RESULT_NOT_RETURNED, "send one result for every call, also when the tool fails or is cancelled"
    ),
    "orphan-result": Rule(
        "error", Cause.HISTORY_DAMAGED, "send the assistant message that holds the call before its result"
    ),
    "duplicate-result": Rule("error", Cause.HISTORY_DAMAGED, "append each result once, after the last retry"),
    "id-mismatch": Rule("error", Cause.RESULT_NOT_RETURNED, "copy the call's own id into its result"),
    "duplicate-id": Rule("error", Cause.HISTORY_DAMAGED, "give each call of a batch an id of its own"),
    "empty-id": Rule("error", Cause.HISTORY_DAMAGED, "make up an id, and use it for both the call and its result"),
    "split-results": Rule(
        "error", Cause.HISTORY_DAMAGED, "send all of a batch's results straight after it, and anything else later"
    ),
    "altered-call": Rule("error", Cause.HISTORY_DAMAGED, "send the model's call back as it came"),
    "dropped-field": Rule(
        "error", Cause.HISTORY_DAMAGED, "send the model's whole message back, rather than a copy of the fields you know"
    ),
    "receipt-shape": Rule("error", Cause.RECEIPT_INCOMPLETE, "build every result, errors too, in one place"),
    "receipt-contradiction": Rule("error", Cause.STATUS_DIFFERS, "set the status from what the tool really did"),
    "accepted-bad-call": Rule(
        "error", Cause.BAD_ARGUMENTS, "validate the name and arguments first, and answer a bad call with an error"
    ),
    "leaked-call": Rule(
        "error", Cause.TOOL_NOT_CALLED, "check the server's tool-call parser and chat template; try `harness doctor`"
    ),
    "no-progress": Rule("error", Cause.MODEL_CHOICE, "stop the loop when a call and its result repeat"),
    "expectation": Rule("error", Cause.MODEL_CHOICE, ""),
    "script-exhausted": Rule(
        "error", Cause.TEST_SETUP, "add a reply to the script, or find out why the agent asked again"
    ),
    "script-unused": Rule(
        "error", Cause.RESULT_NOT_RETURNED, "the agent stopped early: look for a swallowed exception or a turn limit"
    ),
    "no-request": Rule(
        "error", Cause.TEST_SETUP, "run the agent inside the test; a subprocess needs the environment of model.env"
    ),
    "program-failed": Rule("error", Cause.TOOL_BROKE, "the program's own output says why"),
    "fault-unused": Rule("error", Cause.TEST_SETUP, "check the fault's count, and that it applies to this agent"),
    "unsupported-api": Rule(
        "error", Cause.TEST_SETUP, "use Chat Completions, Responses or Messages; switched off, it is replayed unread"
    ),
    "reused-id": Rule("warning", Cause.HISTORY_DAMAGED, "do not key results or caches by call id across turns"),
    "result-order": Rule(
        "warning", Cause.HISTORY_DAMAGED, "some servers pair by position; keep the order of the calls"
    ),
    "unknown-tool": Rule("warning", Cause.MODEL_CHOICE, "answer with an error that lists the tools on offer"),
    "malformed-arguments": Rule(
        "warning", Cause.BAD_ARGUMENTS, "answer with an error, so that the model can try again"
    ),
    "invalid-arguments": Rule("warning", Cause.BAD_ARGUMENTS, "answer with an error, so that the model can try again"),
}
