"""The rule under which every unmet expectation is reported."""

from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule

EXPECTATION = Rule("expectation", cause=Cause.MODEL_CHOICE, hint="")


def checked_too_early(expectation: str, first_request: int) -> Finding:
    request = f"request {first_request}" if first_request > 1 else "first request"
    message = f"{expectation} was checked before the agent's {request}, so it shows nothing"
    return EXPECTATION.finding(None, message, severity="warning", cause=Cause.TEST_SETUP, hint="run the agent first")


def never_checked() -> Finding:
    message = "expect_unchanged was called, but not in a `with` statement, so nothing was checked"
    hint = "run the agent inside `with model.expect_unchanged(...):`"
    return EXPECTATION.finding(None, message, cause=Cause.TEST_SETUP, hint=hint)
