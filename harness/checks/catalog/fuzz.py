"""Rules that `harness fuzz` reports, beside `accepted-bad-call` and the receipt rules, which it shares with traffic."""

from harness.checks.catalog.rule import Rule
from harness.checks.findings import Cause

RULES = {
    "accepted-encoded-value": Rule(
        "warning", Cause.BAD_ARGUMENTS, "validate strictly, or switch this rule off if converting text is meant"
    ),
    "refused-valid-call": Rule(
        "error", Cause.TOOL_DEFINITION, "state the limit in the schema, or refuse with an error code of its own"
    ),
    "tool-crashed": Rule("error", Cause.TOOL_BROKE, "handle this input, or answer with an error that says what to fix"),
    "tool-hung": Rule(
        "error", Cause.TIMEOUT, "bound the work or the input; if the tool is only slow, raise the timeout"
    ),
    "refused-by-crash": Rule(
        "warning", Cause.BAD_ARGUMENTS, "validate before the tool runs: it was an exception that stopped this call"
    ),
    "unclear-refusal": Rule(
        "warning", Cause.RECEIPT_INCOMPLETE, "give results a status, or declare your own under `contract`"
    ),
    "allow-list-escape": Rule(
        "error", Cause.PERMISSION, "resolve the path or parse the URL first, then hold it against an allow-list"
    ),
    "not-fuzzed": Rule("error", Cause.TOOL_DEFINITION, "check the schema with `harness lint`"),
}
