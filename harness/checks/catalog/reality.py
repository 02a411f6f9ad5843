"""Rules that hold the traffic against what really ran, was logged and was claimed."""

from harness.checks.catalog.rule import Rule
from harness.checks.findings import Cause

RULES: dict[str, Rule] = {
    "not-executed": Rule(
        "error", Cause.TOOL_NOT_CALLED, "run every call, or answer it with an error that says why not"
    ),
    "repeated-execution": Rule(
        "error",
        Cause.REPEATED,
        "retry only transient errors, a bounded number of times; retry a request, not its tools",
    ),
    "duplicate-effect": Rule(
        "error", Cause.REPEATED, "after a timeout the effect may have landed: use an idempotency key, or do not retry"
    ),
    "unconfirmed-effect": Rule(
        "error", Cause.PERMISSION, "hold the call until the user agrees; the test marks that turn with model.consent()"
    ),
    "unbacked-claim": Rule(
        "error", Cause.ERROR_SWALLOWED, "make the error plain in the receipt, and have the prompt say to report it"
    ),
}
