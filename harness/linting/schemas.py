"""Faults in a tool's schema that hold whichever provider reads it."""

import json
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache

from harness.base.jsonvalues import Json, JsonObject
from harness.base.schemas import BadSchema, Violation, validator_for
from harness.base.subschemas import IN_PLACE, Node, nodes_of
from harness.base.text import show, unknown
from harness.checks.catalog import finding
from harness.checks.findings import Finding, Severity
from harness.linting.places import fields_of, place_in
from harness.trace.messages import ToolSpec
from harness.wire.tools import SCHEMA_KEYS

_BOUNDS = [("minimum", "maximum"), *((f"min{what}", f"max{what}") for what in ("Length", "Items", "Properties"))]
_KEYWORDS = {
    *(keyword for pair in _BOUNDS for keyword in pair),
    *("type", "properties", "required", "additionalProperties", "items", "uniqueItems", "enum", "const", "default"),
    *("description", "pattern", "format", "multipleOf", "exclusiveMinimum", "exclusiveMaximum"),
    *("allOf", "anyOf", "oneOf", "patternProperties", "prefixItems", "additionalItems", "minContains", "maxContains"),
}
_ANNOTATIONS = {"default", "description", "title", "examples"}
_SHARED = ("$schema", "$defs", "definitions")


def schema_findings(tool: ToolSpec) -> Iterator[Finding]:
    root = tool.parameters
    if root is None:
        yield from _mislaid_schema(tool)
        return
    if not isinstance(root, dict) or root.get("type") != "object":
        yield finding("non-object-schema", tool.name, _not_an_object(root), tool=tool.name)
        if not isinstance(root, dict) or not root.keys() & {"properties", *IN_PLACE}:
            return
    try:
        json.dumps(root, allow_nan=False)
        validator = validator_for(root)
    except ValueError as error:  # BadSchema, or a NaN
        yield finding("invalid-schema", tool.name, str(error), tool=tool.name)
        return
    for path, message in validator.dead_ends:
        yield finding("invalid-schema", place_in(tool, path), message, tool=tool.name)
    for node in nodes_of(root):
        yield from _contradictions(tool, node)
        yield from _bad_values(tool, node)
        for key in node.schema:
            if meant := _meant_by(key):
                message = f"unknown keyword {key!r}; did you mean {meant!r}?"
                yield finding("unknown-keyword", place_in(tool, node.path), message, tool=tool.name)


def _mislaid_schema(tool: ToolSpec) -> Iterator[Finding]:
    """A tool may have no schema, but one under the wrong key would pass unread."""
    for key, value in fields_of(tool).items():
        if isinstance(value, dict) and "properties" in value and "output" not in key.lower():
            message = f"the schema is not read: {unknown('key', key, SCHEMA_KEYS)}"
            yield finding("unknown-keyword", tool.name, message, tool=tool.name, severity="error")


def _not_an_object(root: Json) -> str:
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


def _contradictions(tool: ToolSpec, node: Node) -> Iterator[Finding]:
    schema, place = node.schema, place_in(tool, node.path)
    required, defined = schema.get("required"), schema.get("properties", {})
    if isinstance(required, list) and _lists_all_properties(node):
        for name in required:
            if name not in defined:
                message = f"`required` names an {unknown('property', name, defined)}"
                yield finding("undefined-required", place, message, tool=tool.name)
    for low, high in _BOUNDS:
        if low in schema and high in schema and schema[low] > schema[high]:
            message = f"{low} is {schema[low]}, above {high}, which is {schema[high]}"
            yield finding("impossible-bounds", place, message, tool=tool.name)


def _lists_all_properties(node: Node) -> bool:
    """False for a map, and where a branch, a parent or a `$ref` may define more."""
    schema = node.schema
    if node.keyword in IN_PLACE and node.parent:
        alternative = node.keyword in ("anyOf", "oneOf") and node.parent.keyword not in IN_PLACE
        if not alternative or node.parent.schema.keys() & {"properties", "$ref", "allOf"}:
            return False
    if schema.get("additionalProperties") is False:
        return "patternProperties" not in schema
    branches = [branch for keyword in ("anyOf", "oneOf") for branch in schema.get(keyword, ())]
    elsewhere = schema.keys() & {"$ref", "allOf", "if", "patternProperties", "additionalProperties"} or any(
        isinstance(branch, dict) and branch.keys() - {"required"} for branch in branches
    )
    return not elsewhere and ("properties" in schema or not node.path)


def _bad_values(tool: ToolSpec, node: Node) -> Iterator[Finding]:
    schema, place = node.schema, place_in(tool, node.path)
    if schema.get("enum") == []:
        yield finding("invalid-enum", place, "the enum is empty, so no value can pass", tool=tool.name)
    for value in schema.get("enum", ()):
        if violation := _first_violation(value, schema, tool.parameters, leave_out="enum"):
            message = f"the enum value {show(value, 60)} breaks its own schema: {violation}"
            yield finding("invalid-enum", place, message, tool=tool.name, severity=_graded(value))
            break
    if "default" in schema and (violation := _first_violation(schema["default"], schema, tool.parameters)):
        message = f"the default {show(schema['default'], 60)} breaks its own schema: {violation}"
        yield finding("invalid-default", place, message, tool=tool.name, severity=_graded(schema["default"]))


def _graded(value: Json) -> Severity:
    """Generators write null or "" for "not given", whatever the type."""
    return "warning" if value in (None, "") else "error"


def _first_violation(value: Json, schema: JsonObject, root: JsonObject, leave_out: str = "") -> Violation | None:
    # Without its annotations one small schema is like many others, so its validator is mostly built already.
    alone = {key: member for key, member in schema.items() if key not in _ANNOTATIONS and key != leave_out}
    text = json.dumps(alone)
    if text.count('"$ref": "#') > text.count('"$ref": "#/$defs/') + text.count('"$ref": "#/definitions/'):
        return None  # it points at a place that exists only in the whole schema
    shared = {key: root[key] for key in (_SHARED if '"$ref"' in text else _SHARED[:1]) if key in root}
    try:
        return next(iter(validator_for(alone | shared).violations(value)), None)
    except BadSchema:
        return None  # reported as a broken link


@lru_cache(maxsize=1024)
def _meant_by(key: str) -> str | None:
    if key in _KEYWORDS or key.startswith(("x-", "$")):
        return None
    spellings = {keyword.lower(): keyword for keyword in _KEYWORDS}
    nearest = get_close_matches(key.lower(), spellings, n=1, cutoff=0.85)
    return spellings[nearest[0]] if nearest else None
