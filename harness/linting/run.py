"""Run every check over a list of tools."""

from collections.abc import Iterable, Iterator
from typing import Any

from harness.checks.catalog import finding
from harness.checks.findings import CheckFailed, Finding, errors_in
from harness.checks.verdict import graded
from harness.linting.providers import chosen_providers, count_findings, provider_findings
from harness.linting.schemas import schema_findings
from harness.linting.wording import description_findings, similarity_findings
from harness.settings import Settings, load_settings
from harness.sources.definitions import tools_from
from harness.trace.messages import ToolSpec


def lint(tools: Any, *, providers: str | Iterable[str] | None = None) -> list[Finding]:
    """Check tool definitions. Raises CheckFailed if any finding is an error, and otherwise returns the warnings.

    `tools` is a file, `MODULE:NAME`, an Executor, or a list of tools or of their definitions. `providers` names those
    that must accept the tools. By default that is the one in whose spelling a tool is written, and what the others
    refuse is a warning.
    """
    __tracebackhide__ = True
    findings = lint_tools(tools_from(tools), load_settings(), [providers] if isinstance(providers, str) else providers)
    if errors_in(findings):
        raise CheckFailed(findings)
    return findings


def lint_tools(tools: list[ToolSpec], settings: Settings, provider_names: Iterable[str] | None) -> list[Finding]:
    """Every finding, graded, with the errors first."""
    providers = chosen_providers(settings, provider_names)
    findings = [*_duplicates(tools), *count_findings(tools, providers)]
    for tool in tools:
        findings += [*schema_findings(tool), *provider_findings(tool, providers), *description_findings(tool)]
    findings += similarity_findings(tools)
    return sorted(graded(findings, settings), key=lambda found: found.severity != "error")


def _duplicates(tools: list[ToolSpec]) -> Iterator[Finding]:
    first: dict[str, int] = {}
    for number, tool in enumerate(tools, 1):
        if first.setdefault(tool.name, number) != number:
            message = f"tool {number} has the same name as tool {first[tool.name]}"
            yield finding("duplicate-tool", tool.name, message, tool=tool.name)
