"""The `lint` job: check tool definitions, with no model and no call to a tool."""

from collections.abc import Iterable
from typing import Any

from harness.checks.findings import CheckFailed, Finding, errors_in
from harness.checks.registry import check_rule_names
from harness.checks.rules.definitions import definition_findings
from harness.checks.rules.definitions.providers import load_providers
from harness.checks.verdict import graded
from harness.settings import Settings, load_settings
from harness.sources.definitions import tools_from
from harness.trace.messages import ToolSpec


def lint(tools: Any, *, providers: str | Iterable[str] | None = None) -> list[Finding]:
    """Check tool definitions. Raises CheckFailed if any finding is an error, and otherwise returns the warnings.

    Args:
        tools: a file, `MODULE:NAME`, an Executor, or a list of tools or of their definitions.
        providers: those that must accept the tools. By default that is the one in whose format a tool is written, and
            what the others refuse is a warning.
    """
    __tracebackhide__ = True
    provider_names = [providers] if isinstance(providers, str) else providers
    findings = lint_tools(tools_from(tools), load_settings(), provider_names)
    if errors_in(findings):
        raise CheckFailed(findings)
    return findings


def lint_tools(tools: list[ToolSpec], settings: Settings, provider_names: Iterable[str] | None) -> list[Finding]:
    """Every finding, graded, with the errors first."""
    check_rule_names(settings)
    findings = graded(definition_findings(tools, load_providers(settings.providers, provider_names)), settings)
    return sorted(findings, key=lambda found: found.severity != "error")
