"""The one place that decides which findings count."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from harness.checks.findings import Finding
from harness.checks.registry import check_rule_names
from harness.settings import Settings


def graded(findings: Iterable[Finding], settings: Settings) -> list[Finding]:
    """Apply the `rules` setting, which maps a rule's name to "error", "warning" or "off"."""
    check_rule_names(settings)
    kept = []
    for found in findings:
        grade: Any = settings.rules.get(found.rule, found.severity)
        if grade != "off":
            kept.append(found if grade == found.severity else replace(found, severity=grade))
    return kept
