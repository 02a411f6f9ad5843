"""Every rule name, with its default severity, its plain cause and its hint."""

from harness.catalog import audit, fuzz, gauntlet, lint, reality, scoring, traffic
from harness.catalog.rule import Cause, Rule, Severity

RULES: dict[str, Rule] = {
    name: rule for area in (traffic, reality, audit, gauntlet, fuzz, lint, scoring) for name, rule in area.RULES.items()
}

__all__ = ["RULES", "Cause", "Rule", "Severity"]
