"""The one rule set: pure functions from a Trace to Findings, for pytest, logs and the gauntlet alike."""

from collections.abc import Callable, Iterator

from harness.checks.findings import Finding
from harness.checks.rules.arguments import bad_calls
from harness.checks.rules.claims.unbacked import unbacked_claims
from harness.checks.rules.executions import duplicate_effects, execution_faults, unconfirmed_effects
from harness.checks.rules.history import altered_calls, dropped_fields
from harness.checks.rules.leaks import leaked_calls
from harness.checks.rules.pairing import pairing_faults
from harness.checks.rules.progress import no_progress
from harness.checks.rules.receipts import broken_receipts, expect_receipt, receipt_findings
from harness.checks.trace import Trace
from harness.checks.verdict import graded
from harness.settings import Settings

__all__ = ["check_trace", "expect_receipt", "receipt_findings"]

_RULES: tuple[Callable[[Trace, Settings], Iterator[Finding]], ...] = (
    pairing_faults,
    altered_calls,
    dropped_fields,
    broken_receipts,
    bad_calls,
    leaked_calls,
    no_progress,
    execution_faults,
    duplicate_effects,
    unconfirmed_effects,
    unbacked_claims,
)


def check_trace(trace: Trace, settings: Settings) -> list[Finding]:
    """Every finding once, graded as the settings say. Conversations that fork share entries, and so their findings."""
    return graded(dict.fromkeys(found for rule in _RULES for found in rule(trace, settings)), settings)
