"""The one rule set: pure functions from a Trace to Findings, for pytest, logs and the gauntlet alike."""

from collections.abc import Callable, Iterator

from harness.rules.arguments import bad_calls
from harness.rules.claims import unbacked_claims
from harness.rules.echoes import altered_calls, dropped_fields
from harness.rules.leaks import leaked_calls
from harness.rules.pairing import pairing_faults
from harness.rules.progress import no_progress
from harness.rules.reality import duplicate_effects, execution_faults, unconfirmed_effects
from harness.rules.receipts import broken_receipts, expect_receipt, receipt_findings
from harness.settings import Settings
from harness.trace import Trace
from harness.trace.findings import Finding, graded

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
    return graded(dict.fromkeys(found for rule in _RULES for found in rule(trace, settings)), settings.rules)
