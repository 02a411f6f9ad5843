"""Hold tools against each provider's limits, which are data: providers.toml, then the `providers` setting."""

import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject, KeyPath
from harness.base.schemas import compile_pattern
from harness.base.subschemas import Node, nodes_of
from harness.base.text import show, unknown
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.linting.places import fields_of, place_in
from harness.settings import Settings
from harness.trace.messages import ToolSpec

_BUILT_IN = Path(__file__).with_name("providers.toml")
_NO_PROVIDER = "none"


class Provider(NamedTuple):
    name: str
    limits: JsonObject
    sources: dict[str, str]
    named: bool
    """Whether the user asked for this provider, rather than for the default."""


class Refusal(NamedTuple):
    limit: str
    path: KeyPath
    what: str
    fix: str


def chosen_providers(settings: Settings, names: Iterable[str] | None) -> list[Provider]:
    built_in = tomllib.loads(_BUILT_IN.read_text(encoding="utf-8"))
    known = {**built_in, **settings.providers}
    providers = []
    for name in known if names is None else dict.fromkeys(name for name in names if name != _NO_PROVIDER):
        if name not in known:
            raise UsageError(unknown("provider", name, [*known, _NO_PROVIDER]))
        limits, overrides = built_in.get(name, {}), settings.providers.get(name, {})
        _check_patterns(name, overrides)
        sources = limits.get("sources", {}) | dict.fromkeys(overrides, f"[tool.harness.providers.{name}]")
        providers.append(Provider(name, limits | overrides, sources, named=names is not None))
    return providers


def _check_patterns(name: str, limits: JsonObject) -> None:
    import regex

    for key in ("tool_name", "property_name"):
        try:
            compile_pattern(limits.get(key, ""))
        except regex.error as error:
            raise UsageError(f"providers.{name}.{key}: {limits[key]!r} is not a regular expression: {error}") from None


def count_findings(tools: list[ToolSpec], providers: list[Provider]) -> Iterator[Finding]:
    """A warning unless the provider was named, since a file may list more tools than any one request offers."""
    for provider in providers:
        if 0 < (limit := provider.limits.get("max_tools", 0)) < len(tools):
            what = f"more than {limit} tools in a request, and there are {len(tools):,}"
            yield _finding(None, Refusal("max_tools", (), what, "offer fewer at a time"), [provider], provider.named)


def provider_findings(tool: ToolSpec, providers: list[Provider]) -> Iterator[Finding]:
    """One finding for each fault, naming every provider that refuses it."""
    if tool.parameters is None and not tool.description:
        return  # a provider's built-in tool
    nodes = list(nodes_of(tool.parameters))
    refusers: dict[Refusal, list[Provider]] = {}
    for provider in providers:
        for refusal in _refusals(tool, nodes, provider.limits):
            refusers.setdefault(refusal, []).append(provider)
    for refusal, refusing in refusers.items():
        is_error = refusing == providers or any(_is_meant_for(tool, provider) for provider in refusing)
        yield _finding(tool, refusal, refusing, is_error)


def _is_meant_for(tool: ToolSpec, provider: Provider) -> bool:
    return provider.named or provider.limits.get("spelling") in fields_of(tool)


def _finding(tool: ToolSpec | None, refusal: Refusal, providers: list[Provider], is_error: bool) -> Finding:
    names, sources = [p.name for p in providers], [p.sources[refusal.limit] for p in providers]
    who = f"{', '.join(names[:-1])} and {names[-1]} refuse" if names[1:] else f"{names[0]} refuses"
    limit = f"{refusal.limit} = {show(providers[0].limits[refusal.limit])}"
    return finding(
        "provider-refuses",
        place_in(tool, refusal.path) if tool else "",
        f"{who} {refusal.what}",
        severity="error" if is_error else "warning",
        hint=f"{refusal.fix} ({limit}, from {sources[0]})",
        tool=tool.name if tool else None,
        providers=names,
        limit=refusal.limit,
        sources=sources,
    )


def _refusals(tool: ToolSpec, nodes: list[Node], limits: JsonObject) -> Iterator[Refusal]:
    if not compile_pattern(limits.get("tool_name", "")).search(tool.name):
        yield Refusal("tool_name", (), "this name", "rename it")
    if 0 < (limit := limits.get("max_description_length", 0)) < len(tool.description):
        what = f"a description of more than {limit:,} characters, and this has {len(tool.description):,}"
        yield Refusal("max_description_length", (), what, "move the details to the system prompt")
    for node in nodes:
        yield from _node_refusals(node, limits)
        if tool.strict:
            yield from _strict_refusals(node, limits)


def _node_refusals(node: Node, limits: JsonObject) -> Iterator[Refusal]:
    if not node.path:
        for keyword in limits.get("refused_at_root", ()):
            if keyword in node.schema:
                fix = "move it into a property, or split the tool"
                yield Refusal("refused_at_root", (), f"`{keyword}` at the root of a schema", fix)
    pattern = limits.get("property_name", "")
    if node.path[:-1] == ("properties",) and not compile_pattern(pattern).search(str(node.path[-1])):
        yield Refusal("property_name", node.path, "this property name", "rename it")
    if limits.get("array_needs_items") and node.has_type("array") and "items" not in node.schema:
        yield Refusal("array_needs_items", node.path, "an array without `items`", "say what the array holds")


def _strict_refusals(node: Node, limits: JsonObject) -> Iterator[Refusal]:
    schema = node.schema
    for keyword in limits.get("refused_when_strict", ()):
        if keyword in schema:
            fix = "say it in the description and check it in the tool, or drop `strict`"
            yield Refusal("refused_when_strict", node.path, f"`{keyword}` in a strict tool", fix)
    if not node.has_type("object"):
        return
    if limits.get("strict_needs_closed") and schema.get("additionalProperties") is not False:
        fix = 'add "additionalProperties": false'
        yield Refusal("strict_needs_closed", node.path, "an open object in a strict tool", fix)
    properties, required = schema.get("properties"), schema.get("required") or []
    if limits.get("strict_needs_required") and isinstance(properties, dict) and isinstance(required, list):
        optional = [name for name in properties if name not in required]
        if optional:
            what = f"optional properties in a strict tool: {show(optional, 100)}"
            yield Refusal("strict_needs_required", node.path, what, "require every property, and allow null instead")
