"""Rules that `harness lint` reports."""

from harness.catalog.rule import Rule

RULES: dict[str, Rule] = {}
