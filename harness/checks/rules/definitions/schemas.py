"""Rules for a tool's schema as a whole: it is there, it is valid, it describes an object, and its keywords exist."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache

from harness.base.jsonvalues import Json
from harness.base.schemas import validator_for
from harness.base.subschemas import IN_PLACE, Node, nodes_of
from harness.base.text import show, unknown
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.checks.rules.definitions.constraints import BOUNDS, constraint_findings
from harness.checks.rules.definitions.places import fields_of, is_object_without_keys, is_shapeless, place_in
from harness.trace.messages import ToolSpec
from harness.wire.tools import SCHEMA_KEYS

INVALID_SCHEMA = Rule(
    "invalid-schema",
    cause=Cause.TOOL_DEFINITION,
    hint="correct the schema; until then no argument can be checked against it",
)
NON_OBJECT_SCHEMA = Rule(
    "non-object-schema",
    cause=Cause.TOOL_DEFINITION,
    hint='write the schema as {"type": "object", "properties": {...}}',
)
UNKNOWN_KEYWORD = Rule(
    "unknown-keyword",
    severity="warning",
    cause=Cause.TOOL_DEFINITION,
    hint="a misspelt keyword is ignored, so what it says does not hold",
)
SHAPELESS_PARAMETER = Rule(
    "shapeless-parameter",
    severity="warning",
    cause=Cause.TOOL_DEFINITION,
    hint="give it a type; a missing annotation or a stripped `$ref` leaves a schema like this",
)

_KEYWORDS = {
    *BOUNDS.keys(),
    *BOUNDS.values(),
    *("type", "properties", "required", "additionalProperties", "items", "uniqueItems", "enum", "const", "default"),
    *("description", "pattern", "format", "multipleOf", "exclusiveMinimum", "exclusiveMaximum"),
    *("allOf", "anyOf", "oneOf", "patternProperties", "prefixItems", "additionalItems", "minContains", "maxContains"),
}


def schema_findings(tool: ToolSpec) -> Iterator[Finding]:
    root = tool.parameters
    if root is None:
        yield from _schema_under_wrong_key(tool)
        return
    yield from _schema_under_another_formats_key(tool)
    yield from _misplaced_strict(tool)
    if not isinstance(root, dict) or root.get("type") != "object":
        yield NON_OBJECT_SCHEMA.finding(tool.name, _why_not_an_object(root), tool=tool.name)
        looks_like_a_schema = isinstance(root, dict) and root.keys() & {"properties", *IN_PLACE}
        if not looks_like_a_schema:
            return
    try:
        json.dumps(root, allow_nan=False)
        validator = validator_for(root)
    except ValueError as error:  # BadSchema, or a NaN
        yield INVALID_SCHEMA.finding(tool.name, str(error), tool=tool.name)
        return
    for path, message in validator.dead_ends:
        yield INVALID_SCHEMA.finding(place_in(tool, path), message, tool=tool.name)
    for node in nodes_of(root):
        yield from constraint_findings(tool, node)
        yield from _misspelt_keywords(tool, node)
        if is_shapeless(node):
            message = "the schema allows any value, so the model must guess what to send"
            yield SHAPELESS_PARAMETER.finding(place_in(tool, node.path), message, tool=tool.name)
        elif is_object_without_keys(node):
            message = "the object has no `properties`, so the model must guess its keys"
            hint = "list them, or say with `additionalProperties` that any key will do"
            yield SHAPELESS_PARAMETER.finding(place_in(tool, node.path), message, tool=tool.name, hint=hint)


def odd_layout_findings(tools: Sequence[ToolSpec]) -> Iterator[Finding]:
    """A bare name and `parameters` are a layout of OpenAI's, but a slip in a list of Anthropic's or of MCP's tools."""
    for key in ("input_schema", "inputSchema"):
        if sum(key in tool.raw for tool in tools) * 2 < len(tools):
            continue
        for tool in tools:
            if "parameters" in tool.raw and tool.raw.keys().isdisjoint(("type", key)):
                message = f"the schema is under 'parameters', but the other tools have theirs under {key!r}"
                yield UNKNOWN_KEYWORD.finding(tool.name, message, tool=tool.name)


def _misplaced_strict(tool: ToolSpec) -> Iterator[Finding]:
    holders = {"one level too far out": tool.raw, "inside the schema": tool.parameters}
    for where, holder in holders.items():
        if not tool.strict and isinstance(holder, dict) and holder.get("strict") is True:
            message = f"`strict` has no effect: it is {where}, and belongs beside the name"
            yield UNKNOWN_KEYWORD.finding(tool.name, message, tool=tool.name)


def _schema_under_wrong_key(tool: ToolSpec) -> Iterator[Finding]:
    """A tool need not have a schema, so one under the wrong key would otherwise pass unread."""
    fields = fields_of(tool)
    is_for_openai = "function" in tool.raw or tool.raw.get("type") == "function"
    reasons = [
        f"it is under {key!r}, and belongs under 'parameters'" if is_for_openai else unknown("key", key, SCHEMA_KEYS)
        for key, value in fields.items()
        if _holds_a_schema(key, value)
    ]
    if isinstance(fields.get("properties"), dict):
        reasons = ["its `properties` are beside the name, and belong in an object under 'parameters'"]
    if fields is not tool.raw:
        outside = [key for key in SCHEMA_KEYS if tool.raw.get(key)]
        reasons += [f"{key!r} is one level too far out, and belongs beside the name" for key in outside]
    for reason in reasons:
        yield UNKNOWN_KEYWORD.finding(tool.name, f"the schema is not read: {reason}", tool=tool.name, severity="error")


def _holds_a_schema(key: str, value: Json) -> bool:
    is_of_the_result = any(word in key.lower() for word in ("output", "response", "return"))
    return isinstance(value, dict) and "properties" in value and not is_of_the_result


def _schema_under_another_formats_key(tool: ToolSpec) -> Iterator[Finding]:
    fields = fields_of(tool)
    is_wrapped = fields is tool.raw.get("function")
    if (is_wrapped or tool.raw.get("type") == "function") and fields.get("parameters") is None:
        key = next(key for key in SCHEMA_KEYS if fields.get(key) is not None)
        message = f"the schema is not read: it is under {key!r}, and OpenAI's formats look under 'parameters'"
        # Some libraries have a flat layout of their own, which they convert before they send it.
        yield UNKNOWN_KEYWORD.finding(tool.name, message, tool=tool.name, severity="error" if is_wrapped else "warning")


def _why_not_an_object(root: Json) -> str:
    if not isinstance(root, dict):
        return f"the schema is {show(root, 60)}, which is not a JSON object"
    if not root:
        return 'the schema is empty; a tool without arguments needs "type": "object" too'
    if "properties" in root or "type" in root or root.keys() & {"$ref", *IN_PLACE}:
        actual = f"has the type {show(root['type'], 60)}" if "type" in root else "has no type"
        return f'the schema {actual} at its root, and arguments need "type": "object"'
    if all(isinstance(value, dict) for value in root.values()):
        return f'the schema is a bare map of properties, {show([*root], 80)}, with no "type": "object" around it'
    return f'the schema has no "type": "object", and looks like example arguments: {show(root, 80)}'


def _misspelt_keywords(tool: ToolSpec, node: Node) -> Iterator[Finding]:
    for key in node.schema:
        if meant := _keyword_meant_by(key):
            message = f"unknown keyword {key!r}; did you mean {meant!r}?"
            yield UNKNOWN_KEYWORD.finding(place_in(tool, node.path), message, tool=tool.name)


@lru_cache(maxsize=1024)
def _keyword_meant_by(key: str) -> str | None:
    """A key that is far from every keyword is taken for the author's own extension."""
    if key in _KEYWORDS or key.startswith(("x-", "$")):
        return None
    from difflib import get_close_matches

    by_lower_case = {keyword.lower(): keyword for keyword in _KEYWORDS}
    nearest = get_close_matches(key.lower(), by_lower_case, n=1, cutoff=0.85)
    return by_lower_case[nearest[0]] if nearest else None
