"""Rules that `harness fuzz` reports."""

from harness.catalog.rule import Rule

RULES: dict[str, Rule] = {}
