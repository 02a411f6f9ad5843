"""The rules that are not yet declared where they are written."""

from typing import Any

from harness.checks.catalog import traffic
from harness.checks.findings import Finding
from harness.checks.rule import Rule
from harness.trace.steps import Place

UNMOVED = {
    name: Rule(name, severity=rule.severity, cause=rule.cause, hint=rule.hint)
    for area in (traffic,)
    for name, rule in area.RULES.items()
}


def finding(rule: str, place: Place | str, message: str, **details: Any) -> Finding:
    from harness.checks.registry import BUILT_IN

    return BUILT_IN[rule].finding(place, message, **details)
