"""Rules about tool definitions: their schemas, their descriptions, and what each provider refuses."""

from collections.abc import Iterator, Sequence

from harness.checks.findings import Finding
from harness.checks.rules.definitions.descriptions import description_findings
from harness.checks.rules.definitions.providers import ProviderLimits
from harness.checks.rules.definitions.refusals import refusal_findings, strict_total_findings, tool_count_findings
from harness.checks.rules.definitions.schemas import schema_findings
from harness.checks.rules.definitions.similarity import collision_findings, duplicate_findings, similarity_findings
from harness.trace.messages import ToolSpec


def definition_findings(tools: Sequence[ToolSpec], providers: list[ProviderLimits]) -> Iterator[Finding]:
    """Ungraded findings about tools that are offered together."""
    yield from duplicate_findings(tools)
    yield from collision_findings(tools)
    yield from tool_count_findings(tools, providers)
    yield from strict_total_findings(tools, providers)
    for tool in tools:
        yield from schema_findings(tool)
        yield from refusal_findings(tool, providers)
        yield from description_findings(tool)
    yield from similarity_findings(tools)
