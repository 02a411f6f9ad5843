"""The one place that decides which findings count. A test, a sample, a trial, `exec` and `check` all end here."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from harness.checks.expectations.unmet import EXPECTATION
from harness.checks.findings import Finding, errors_in
from harness.checks.registry import BUILT_IN, check_rule_names, rules_for
from harness.checks.review import Review
from harness.checks.rules.requests import request_findings
from harness.checks.trace import Trace
from harness.settings import Settings


def judge(trace: Trace, *reviews: Review, built_in: bool = True) -> list[Finding]:
    """Run the built-in rules and the project's own. Gives each finding that counts once, errors first."""
    settings = trace.settings
    by_rules = _run_rules(trace, built_in)
    if not (by_rules or reviews or settings.rules):
        return []

    def counted(findings: Iterable[Finding]) -> list[Finding]:
        return [found for found in graded(findings, settings) if not any(review.excused(found) for review in reviews)]

    findings = counted(by_rules)
    reported = {(found.rule, found.call_id) for found in errors_in(findings)}
    for review in reviews:
        findings += [found for found in counted(review.findings) if (found.rule, found.call_id) not in reported]

    expected = {name for review in reviews for name in review.expected}
    findings = [_softened(found, expected, reviews) for found in findings]
    for name in sorted(expected - {found.rule for found in findings}):
        findings.append(EXPECTATION.finding(None, f"{name} was expected, but did not fire"))
    return sorted(findings, key=lambda found: found.severity != "error")


def graded(findings: Iterable[Finding], settings: Settings) -> list[Finding]:
    """Apply the `rules` setting, which maps a rule's name to "error", "warning" or "off"."""
    check_rule_names(settings)
    kept = []
    for found in findings:
        grade: Any = settings.rules.get(found.rule, found.severity)
        if grade != "off":
            kept.append(found if grade == found.severity else replace(found, severity=grade))
    return kept


def _run_rules(trace: Trace, built_in: bool) -> list[Finding]:
    grades, findings = trace.settings.rules, []
    for name, rule in rules_for(trace.settings).items():
        if rule.function and grades.get(name) != "off" and (built_in or name not in BUILT_IN):
            findings += rule(trace)
    if built_in:
        findings += request_findings(trace)
    return list(dict.fromkeys(findings))  # conversations that fork share entries, and so their findings


def _softened(found: Finding, expected: set[str], reviews: Iterable[Review]) -> Finding:
    if found.rule in expected:
        return replace(found, severity="warning", details={**found.details, "was_expected": True})
    if any(review.tolerated(found) for review in reviews):
        return replace(found, severity="warning")
    return found
