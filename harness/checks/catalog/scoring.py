"""The gates of `harness score` and `harness compare`."""

from harness.checks.catalog.rule import Rule
from harness.checks.findings import Cause

RULES = {
    "low-accuracy": Rule("error", Cause.MODEL_CHOICE, "the results give each failed case with its reason"),
    "accuracy-drop": Rule(
        "error", Cause.MODEL_CHOICE, "read the broken cases; if the change is meant, renew the baseline"
    ),
}
