"""Every rule name, with its default severity, its plain cause and its hint."""

from harness.catalog import audit, fuzz, lint, reality, scoring, traffic
from harness.catalog.rule import Cause, Rule, Severity

RULES: dict[str, Rule] = {**traffic.RULES, **reality.RULES, **audit.RULES, **fuzz.RULES, **lint.RULES, **scoring.RULES}

__all__ = ["RULES", "Cause", "Rule", "Severity"]
