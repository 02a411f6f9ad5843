"""The `lint` job: check tool definitions, with no model and no call to a tool."""

from collections.abc import Iterable, Iterator
from typing import Any

from harness.checks.findings import Cause, CheckFailed, Finding, Severity, errors_in
from harness.checks.registry import check_rule_names
from harness.checks.rules.definitions import definition_findings
from harness.checks.rules.definitions.providers import load_providers
from harness.checks.rules.definitions.schemas import odd_layout_findings
from harness.checks.rules.requests.shapes import MALFORMED_REQUEST
from harness.checks.verdict import graded
from harness.settings import Settings, load_settings
from harness.sources.definitions import tools_from
from harness.trace.messages import ToolSpec
from harness.wire import definition_flaws


def lint(tools: Any, *, providers: str | Iterable[str] | None = None) -> list[Finding]:
    """Check tool definitions. Raises CheckFailed if any finding is an error, and otherwise returns the warnings.

    Args:
        tools: a file of definitions or of OpenAPI, `MODULE:NAME`, an Executor, a server from `mcp_server`, or a list
            of tools or of their definitions.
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
    providers = load_providers(settings.providers, provider_names)
    findings = [*definition_findings(tools, providers), *odd_layout_findings(tools), *_malformed(tools)]
    return sorted(graded(findings, settings), key=lambda found: found.severity != "error")


def _malformed(tools: list[ToolSpec]) -> Iterator[Finding]:
    """What the schema of a tool's own API does not allow."""
    for tool in tools:
        for title, flaw in dict.fromkeys(definition_flaws(tool)):
            message = f"the schema of {title} does not allow {flaw.what}"
            severity: Severity = "warning" if flaw.is_doubtful else "error"
            yield MALFORMED_REQUEST.finding(
                tool.name, message, severity=severity, hint=flaw.fix, cause=Cause.TOOL_DEFINITION, tool=tool.name
            )
