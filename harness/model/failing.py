"""What a test raises, given its findings and whatever it raised by itself."""

from harness.checks.findings import CheckFailed, Finding, errors_in
from harness.checks.rules.cassettes import CASSETTE_EXHAUSTED, CASSETTE_MISMATCH, CASSETTE_MISSING
from harness.checks.rules.network import BLOCKED_CONNECTION
from harness.checks.rules.playback import SCRIPT_EXHAUSTED, UNSUPPORTED_API

_OF_CASSETTES = (CASSETTE_MISSING, CASSETTE_MISMATCH, CASSETTE_EXHAUSTED)
_REFUSALS = {rule.name for rule in (*_OF_CASSETTES, SCRIPT_EXHAUSTED, UNSUPPORTED_API, BLOCKED_CONNECTION)}


def raise_verdict(findings: list[Finding], failure: BaseException | None) -> None:
    """Returns only if the test has passed. `findings` include those of a CheckFailed that it raised."""
    __tracebackhide__ = True
    errors = errors_in(findings)
    if isinstance(failure, CheckFailed):
        if errors:
            failure.findings[:] = findings
            raise failure
    elif failure and not _is_our_refusal(failure, findings):
        if errors:
            failure.add_note(f"\n{CheckFailed(findings)}")
        raise failure
    elif errors:
        raise CheckFailed(findings) from None


def _is_our_refusal(failure: BaseException, findings: list[Finding]) -> bool:
    """Where the agent only died of the harness's HTTP 400, its traceback says nothing that the finding does not."""
    return "harness: " in str(failure) and any(found.rule in _REFUSALS for found in findings)
