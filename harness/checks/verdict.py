"""The one place that decides which findings count. A test, a sample, a trial, `exec` and `check` all end here."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from harness.checks.expectations.unmet import EXPECTATION
from harness.checks.findings import Finding, errors_in
from harness.checks.registry import check_rule_names, rules_for
from harness.checks.trace import Trace
from harness.settings import Settings


@dataclass(frozen=True, slots=True)
class Review:
    """What is known of a run beyond its Trace."""

    findings: Sequence[Finding] = ()
    """Such as an unmet expectation, a reply left in the script, or a program's exit status."""
    expected: Collection[str] = ()
    """The rules that must fire. Their findings become warnings."""
    excused: Callable[[Finding], bool] = lambda found: False
    """Findings that say nothing of the agent, since the scenario itself caused them. They are dropped."""
    tolerated: Callable[[Finding], bool] = lambda found: False
    """Findings that are only warnings here."""


_TRACE_ONLY = Review()


def judge(trace: Trace, review: Review = _TRACE_ONLY) -> list[Finding]:
    """Run every rule, the project's own too. Gives each finding that counts once, errors first."""
    settings = trace.settings
    by_rules = _run_rules(trace)
    if not (by_rules or review.findings or review.expected or settings.rules):
        return []
    findings = [found for found in graded(by_rules, settings) if not review.excused(found)]
    reported = {(found.rule, found.call_id) for found in errors_in(findings)}
    for found in graded(review.findings, settings):
        if (found.rule, found.call_id) not in reported and not review.excused(found):
            findings.append(found)
    findings = [_softened(found, review) for found in findings]
    for name in sorted(set(review.expected) - {found.rule for found in findings}):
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


def _run_rules(trace: Trace) -> list[Finding]:
    grades, findings = trace.settings.rules, []
    for rule in rules_for(trace.settings).values():
        if rule.function and grades.get(rule.name) != "off":
            findings += rule(trace)
    return list(dict.fromkeys(findings))  # conversations that fork share entries, and so their findings


def _softened(found: Finding, review: Review) -> Finding:
    if found.rule in review.expected:
        return replace(found, severity="warning", details={**found.details, "was_expected": True})
    return replace(found, severity="warning") if review.tolerated(found) else found
