"""Lint's rules on the tools that a request offers. Its advice, such as on descriptions, is left to `harness lint`."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from harness.base.jsonvalues import Json
from harness.checks.findings import Finding, errors_in
from harness.checks.rules.definitions.refusals import refusal_findings, strict_total_findings, tool_count_findings
from harness.checks.rules.definitions.schemas import INVALID_SCHEMA, NON_OBJECT_SCHEMA, schema_findings
from harness.checks.rules.definitions.similarity import duplicate_findings
from harness.checks.rules.requests.audience import Audience
from harness.checks.rules.requests.shapes import is_as_sent
from harness.trace.messages import Exchange, ToolSpec
from harness.wire import function_tools, tool_definitions

_recent: deque[tuple[Audience, Json, list[Finding]]] = deque(maxlen=8)
"""Most requests offer what one of the last few did, and to compare two lists is far quicker than to hash one."""


def offered_findings(exchange: Exchange, audience: Audience) -> list[Finding]:
    """Their places name the tool, but not the request."""
    findings = _findings_for(tool_definitions(exchange.request), audience)
    return findings if is_as_sent(exchange) else [replace(found, severity="warning") for found in findings]


def _findings_for(definitions: Json, audience: Audience) -> list[Finding]:
    for earlier_audience, earlier, findings in tuple(_recent):
        if earlier_audience is audience and earlier == definitions:
            return findings
    definitions = json.loads(json.dumps(definitions, default=repr))  # a copy, which the user cannot change
    findings = [_placed(found) for found in _check(function_tools(definitions), audience)]
    _recent.appendleft((audience, definitions, findings))
    return findings


def _check(tools: list[ToolSpec], audience: Audience) -> Iterator[Finding]:
    yield from duplicate_findings(tools)
    loaded_at_once = [tool for tool in tools if not tool.raw.get("defer_loading")]
    yield from tool_count_findings(loaded_at_once, audience.with_limit("max_tools"))
    yield from strict_total_findings(loaded_at_once, audience.providers)
    for tool in tools:
        yield from _check_one(json.dumps(tool.raw), audience)


@lru_cache(maxsize=4096)
def _check_one(definition: str, audience: Audience) -> list[Finding]:
    [tool] = function_tools([json.loads(definition)])
    findings = list(refusal_findings(tool, audience.providers))
    if tool.parameters == {}:  # OpenAI takes it for a tool without arguments, and Anthropic's own schema refuses it
        return findings
    for found in errors_in(schema_findings(tool)):
        findings.append(found if _is_refused(found, tool) else replace(found, severity="warning"))
    return findings


def _is_refused(found: Finding, tool: ToolSpec) -> bool:
    """A schema that only contradicts itself, or leaves its type unsaid, gets past some providers."""
    if found.rule == NON_OBJECT_SCHEMA.name:
        return not isinstance(tool.parameters, dict) or "type" in tool.parameters
    return found.rule == INVALID_SCHEMA.name


def _placed(found: Finding) -> Finding:
    return replace(found, place=f"tool {found.place}" if found.place else "tools")
