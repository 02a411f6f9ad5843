"""The rule for what is valid, but what a provider refuses, and its limits on tool definitions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.base.jsonvalues import JsonObject
from harness.base.schemas import compile_pattern
from harness.base.subschemas import Node, nodes_of
from harness.base.text import show
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.checks.rules.definitions.places import fields_of, parameter_name, place_in
from harness.checks.rules.definitions.providers import BrokenLimit, ProviderLimits
from harness.checks.rules.definitions.strict import broken_strict_limits, broken_strict_totals
from harness.trace.messages import ToolSpec

PROVIDER_REFUSES = Rule(
    "provider-refuses",
    cause=Cause.TOOL_DEFINITION,
    hint="change the tool, or the limit under [tool.harness.providers]",
)

_LIMITS_ON_TOOLS = {
    "tool_name",
    "property_name",
    "max_tools",
    "max_description_length",
    "array_needs_items",
    "refused_at_root",
}


def tool_count_findings(tools: Sequence[ToolSpec], providers: list[ProviderLimits]) -> Iterator[Finding]:
    """A warning unless the provider was named, since a file may list more tools than any one request offers."""
    for provider in providers:
        limit = provider.limits.get("max_tools")
        if limit and len(tools) > limit:
            what = f"more than {limit} tools in a request, and there are {len(tools):,}"
            broken = BrokenLimit("max_tools", (), what, "offer fewer at a time")
            yield _finding(None, broken, [provider], is_error=provider.is_requested)


def strict_total_findings(tools: Sequence[ToolSpec], providers: list[ProviderLimits]) -> Iterator[Finding]:
    """Graded as the count of tools is, but one tool that is over a limit by itself fits no request."""
    for provider in providers:
        strict_tools = [tool for tool in tools if tool.strict and _is_meant_for(tool, provider)]
        alone = {broken.limit for tool in strict_tools for broken in broken_strict_totals([tool], provider.limits)}
        for broken in broken_strict_totals(strict_tools, provider.limits):
            yield _finding(None, broken, [provider], is_error=provider.is_requested or broken.limit in alone)


def refusal_findings(tool: ToolSpec, providers: list[ProviderLimits]) -> Iterator[Finding]:
    """One finding for each broken limit, naming every provider that has it."""
    if tool.parameters is None and not tool.description:
        return  # a provider's built-in tool
    nodes = list(nodes_of(tool.parameters))
    providers = [each for each in providers if _is_meant_for(tool, each) or not each.limits.get("only_its_own_tools")]
    refused_by: dict[BrokenLimit, list[ProviderLimits]] = {}
    for provider in providers:
        for broken in _broken_limits(tool, nodes, provider.limits):
            refused_by.setdefault(broken, []).append(provider)
    judges = [provider for provider in providers if provider.is_requested or _limits_tools(provider)]
    for broken, refusing in refused_by.items():
        is_error = refusing == judges or any(_is_meant_for(tool, provider) for provider in refusing)
        yield _finding(tool, broken, refusing, is_error=is_error)


def _limits_tools(provider: ProviderLimits) -> bool:
    return any(limit in _LIMITS_ON_TOOLS or "strict" in limit for limit in provider.limits)


def _is_meant_for(tool: ToolSpec, provider: ProviderLimits) -> bool:
    is_in_its_format = provider.limits.get("schema_key") in {*fields_of(tool), *tool.raw}
    return provider.is_requested or is_in_its_format


def _finding(tool: ToolSpec | None, broken: BrokenLimit, providers: list[ProviderLimits], *, is_error: bool) -> Finding:
    place = place_in(tool, broken.path) if tool else ""
    found = refused(place, broken.limit, broken.what, broken.fix, providers)
    return replace(found, severity="error" if is_error else "warning", tool=tool.name if tool else None)


def refused(place: str, limit: str, what: str, fix: str, providers: list[ProviderLimits]) -> Finding:
    """Says who refuses `what`, and on whose word. It is an error if one of them was asked for."""
    names = [provider.name for provider in providers]
    sources = [provider.sources[limit] for provider in providers]
    who = f"{names[0]} refuses" if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]} refuse"
    return PROVIDER_REFUSES.finding(
        place,
        f"{who} {what}",
        severity="error" if any(provider.is_requested for provider in providers) else "warning",
        hint=f"{fix} ({limit} = {show(providers[0].limits[limit])}, from {sources[0]})",
        providers=names,
        limit=limit,
        sources=sources,
    )


def _broken_limits(tool: ToolSpec, nodes: list[Node], limits: JsonObject) -> Iterator[BrokenLimit]:
    if not compile_pattern(limits.get("tool_name", "")).search(tool.name):
        yield BrokenLimit("tool_name", (), "this name", "rename it")
    max_length = limits.get("max_description_length")
    if max_length and len(tool.description) > max_length:
        what = f"a description of more than {max_length:,} characters, and this has {len(tool.description):,}"
        yield BrokenLimit("max_description_length", (), what, "move the details to the system prompt")
    for node in nodes:
        yield from _broken_schema_limits(node, limits)
    if tool.strict:
        yield from broken_strict_limits(nodes, limits)


def _broken_schema_limits(node: Node, limits: JsonObject) -> Iterator[BrokenLimit]:
    if not node.path:
        for keyword in limits.get("refused_at_root", ()):
            if keyword in node.schema:
                fix = "move it into a property, or split the tool"
                yield BrokenLimit("refused_at_root", (), f"`{keyword}` at the root of a schema", fix)
    name = parameter_name(node)
    if name is not None and not compile_pattern(limits.get("property_name", "")).search(name):
        yield BrokenLimit("property_name", node.path, "this property name", "rename it")
    has_items = "items" in node.schema or ("prefixItems" in node.schema and limits.get("accepts_prefix_items"))
    if limits.get("array_needs_items") and node.has_type("array") and not has_items:
        yield BrokenLimit("array_needs_items", node.path, "an array without `items`", "say what the array holds")
