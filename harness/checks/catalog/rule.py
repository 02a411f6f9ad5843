from typing import NamedTuple

from harness.checks.findings import Cause, Severity


class Rule(NamedTuple):
    severity: Severity
    cause: Cause
    hint: str
    """The next step, for a finding that has no better one of its own."""
