"""Rules that hold the traffic against what really ran, was logged and was claimed."""

from harness.catalog.rule import Rule

RULES: dict[str, Rule] = {}
