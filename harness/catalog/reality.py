"""Rules that hold the traffic against what really ran, was logged and was claimed."""

from harness.catalog.rule import Cause, Rule

RULES: dict[str, Rule] = {
    "unbacked-claim": Rule(
        "error", Cause.ERROR_SWALLOWED, "make the error plain in the receipt, and have the prompt say to report it"
    ),
}
