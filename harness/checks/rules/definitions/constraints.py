"""Rules for a subschema that contradicts itself: in `required`, its bounds, its enum or its default."""

import json
from collections.abc import Iterator

from harness.base.jsonvalues import Json, JsonObject
from harness.base.schemas import BadSchema, Violation, validator_for
from harness.base.subschemas import IN_PLACE, Node
from harness.base.text import show, unknown
from harness.checks.findings import Cause, Finding, Severity
from harness.checks.rule import Rule
from harness.checks.rules.definitions.places import ANNOTATIONS, place_in
from harness.trace.messages import ToolSpec

UNDEFINED_REQUIRED = Rule(
    "undefined-required", cause=Cause.TOOL_DEFINITION, hint="define the property, or take its name out of `required`"
)
IMPOSSIBLE_BOUNDS = Rule(
    "impossible-bounds", cause=Cause.TOOL_DEFINITION, hint="no value can pass; the two may be swapped"
)
INVALID_ENUM = Rule(
    "invalid-enum",
    cause=Cause.TOOL_DEFINITION,
    hint="a model that picks this value is refused; correct it or the schema",
)
INVALID_DEFAULT = Rule(
    "invalid-default",
    cause=Cause.TOOL_DEFINITION,
    hint="a model that copies the default is refused; correct it or the schema",
)

BOUNDS = {"minimum": "maximum", "minLength": "maxLength", "minItems": "maxItems", "minProperties": "maxProperties"}


def constraint_findings(tool: ToolSpec, node: Node) -> Iterator[Finding]:
    """`node` is one subschema of the tool's schema, which must be valid."""
    schema, place = node.schema, place_in(tool, node.path)
    required, defined = schema.get("required"), schema.get("properties", {})
    if isinstance(required, list) and _lists_all_properties(node):
        for name in required:
            if name not in defined:
                message = f"`required` names an {unknown('property', name, defined)}"
                yield UNDEFINED_REQUIRED.finding(place, message, tool=tool.name)
    for low, high in BOUNDS.items():
        if low in schema and high in schema and schema[low] > schema[high]:
            message = f"{low} is {schema[low]}, above {high}, which is {schema[high]}"
            yield IMPOSSIBLE_BOUNDS.finding(place, message, tool=tool.name)
    yield from _invalid_enum(tool, schema, place)
    yield from _invalid_default(tool, schema, place)


def _lists_all_properties(node: Node) -> bool:
    """False for a free-form map, and where a parent, a branch or a `$ref` may define more."""
    schema = node.schema
    if _may_inherit_properties(node):
        return False
    if schema.get("additionalProperties") is False:
        return "patternProperties" not in schema
    if schema.keys() & {"$ref", "allOf", "if", "patternProperties", "additionalProperties"}:
        return False
    for branch in [*schema.get("anyOf", ()), *schema.get("oneOf", ())]:
        if isinstance(branch, dict) and branch.keys() - {"required"}:
            return False
    is_root = not node.path
    return "properties" in schema or is_root


def _may_inherit_properties(node: Node) -> bool:
    """Whether the subschema describes the same object as a schema around it, which may hold the definitions."""
    if node.parent is None or node.keyword not in IN_PLACE:
        return False
    is_plain_alternative = node.keyword in ("anyOf", "oneOf") and node.parent.keyword not in IN_PLACE
    return not is_plain_alternative or bool(node.parent.schema.keys() & {"properties", "$ref", "allOf"})


def _invalid_enum(tool: ToolSpec, schema: JsonObject, place: str) -> Iterator[Finding]:
    if schema.get("enum") == []:
        yield INVALID_ENUM.finding(place, "the enum is empty, so no value can pass", tool=tool.name)
    other_keywords = {key: value for key, value in schema.items() if key != "enum"}
    for value in schema.get("enum", ()):
        if violation := _first_violation(value, other_keywords, tool.parameters):
            message = f"the enum value {show(value, 60)} breaks its own schema: {violation}"
            yield INVALID_ENUM.finding(place, message, tool=tool.name, severity=_severity_for(value))
            return


def _invalid_default(tool: ToolSpec, schema: JsonObject, place: str) -> Iterator[Finding]:
    if "default" not in schema:
        return
    default = schema["default"]
    if violation := _first_violation(default, schema, tool.parameters):
        message = f"the default {show(default, 60)} breaks its own schema: {violation}"
        yield INVALID_DEFAULT.finding(place, message, tool=tool.name, severity=_severity_for(default))


def _severity_for(value: Json) -> Severity:
    """Schema generators write null or "" for "not given", whatever the type."""
    return "warning" if value in (None, "") else "error"


def _first_violation(value: Json, subschema: JsonObject, root: JsonObject) -> Violation | None:
    # Without their annotations many small schemas are equal, and so share one cached validator.
    standalone = {key: member for key, member in subschema.items() if key not in ANNOTATIONS}
    text = json.dumps(standalone)
    references_to_definitions = text.count('"$ref": "#/$defs/') + text.count('"$ref": "#/definitions/')
    if text.count('"$ref": "#') > references_to_definitions:
        return None  # it refers to a place that exists only in the whole schema
    needed_from_root = ("$schema", "$defs", "definitions") if '"$ref"' in text else ("$schema",)
    standalone |= {key: root[key] for key in needed_from_root if key in root}
    try:
        violations = validator_for(standalone).violations(value)
    except BadSchema:
        return None  # `invalid-schema` reports a broken `$ref`
    return violations[0] if violations else None
