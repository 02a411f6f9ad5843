"""What providers refuse in a tool with `strict: true`, whose schema they compile into a grammar."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from harness.base.ecma import tokens_of
from harness.base.jsonvalues import Json, JsonObject, KeyPath
from harness.base.subschemas import Node, nodes_of, path_of
from harness.base.text import show
from harness.checks.rules.definitions.places import is_typeless
from harness.checks.rules.definitions.providers import BrokenLimit
from harness.trace.messages import ToolSpec

_DEFINITIONS = ("$defs", "definitions")
_TO_A_DEFINITION = re.compile(r"#(/(\$defs|definitions)/[^/]+)?")
_LARGE_ENUM = 250
_CHECK_IT_YOURSELF = "say it in the description and check it in the tool, or drop `strict`"
_COUNTED = {
    "strict_max_depth": "levels of objects",
    "strict_max_properties": "properties",
    "strict_max_enum_values": "enum values",
    "strict_max_text_length": "characters of names, enum values and constants",
    "strict_max_large_enum_length": f"characters in an enum of more than {_LARGE_ENUM} values",
    "strict_max_tools": "tools",
    "strict_max_optional": "optional parameters",
    "strict_max_unions": "parameters with `anyOf` or a list of types",
}


def broken_strict_limits(nodes: list[Node], limits: JsonObject) -> Iterator[BrokenLimit]:
    """`nodes` are all the subschemas of one tool, which need not be valid."""
    for node in nodes:
        for limit, what, fix in (*_keywords(node, limits), *_structure(node), *_object(node)):
            if limits.get(limit):
                yield BrokenLimit(limit, node.path, what, fix)
    if limits.get("strict_needs_no_recursion") and (path := _recursive_reference(nodes)) is not None:
        fix = "write out as many levels as you need, or drop `strict`"
        yield BrokenLimit("strict_needs_no_recursion", path, "a recursive schema in a strict tool", fix)
    yield from _exceeded(_sizes(nodes), limits, "a strict tool", "make the schema smaller, or drop `strict`")


def broken_strict_totals(tools: Sequence[ToolSpec], limits: JsonObject) -> Iterator[BrokenLimit]:
    """The limits on all the strict tools of one request together."""
    totals = Counter(strict_max_tools=len(tools))
    for tool in tools:
        for node in nodes_of(tool.parameters):
            totals["strict_max_optional"] += len(_optional_properties(node.schema))
            types = _listed(node.schema, "type")
            totals["strict_max_unions"] += node.keyword == "properties" and ("anyOf" in node.schema or len(types) > 1)
    yield from _exceeded(totals, limits, "the strict tools of a request", "keep `strict` for the tools that need it")


def _exceeded(sizes: dict[str, int], limits: JsonObject, where: str, fix: str) -> Iterator[BrokenLimit]:
    for limit, size in sizes.items():
        if limits.get(limit) and size > limits[limit]:
            what = f"more than {limits[limit]:,} {_COUNTED[limit]} in {where}, and there are {size:,}"
            yield BrokenLimit(limit, (), what, fix)


def _keywords(node: Node, limits: JsonObject) -> Iterator[tuple[str, str, str]]:
    """Like the next two functions: a limit, what breaks it, and the fix."""
    schema = node.schema
    for keyword in limits.get("refused_when_strict", ()):
        if keyword in schema:
            yield "refused_when_strict", f"`{keyword}` in a strict tool", _CHECK_IT_YOURSELF
    if node.has_type("string") and "format" in schema and schema["format"] not in limits.get("strict_formats", ()):
        yield "strict_formats", f"the format {show(schema['format'], 40)} in a strict tool", _CHECK_IT_YOURSELF
    if isinstance(schema.get("pattern"), str):
        kinds = {token.kind for token in tokens_of(schema["pattern"])}
        for kind in limits.get("refused_in_strict_patterns", ()):
            if kind in kinds:
                yield "refused_in_strict_patterns", f"a {kind} in a pattern of a strict tool", _CHECK_IT_YOURSELF
    texts = [value for value in _allowed_values(schema) if isinstance(value, str)]
    for character in limits.get("refused_in_strict_enums", ()):
        if any(character in text for text in texts):
            yield "refused_in_strict_enums", f"{character!r} in an enum of a strict tool", "give each choice a name"
    most = limits.get("strict_max_min_items", 0)
    if isinstance(schema.get("minItems"), int | float) and schema["minItems"] > most:
        yield "strict_max_min_items", f"`minItems` above {most} in a strict tool", _CHECK_IT_YOURSELF
    if any(isinstance(value, list | dict) for value in _allowed_values(schema)):
        yield "strict_needs_plain_enum", "an array or an object in an enum of a strict tool", "give each choice a name"


def _structure(node: Node) -> Iterator[tuple[str, str, str]]:
    schema = node.schema
    if is_typeless(node):
        yield "strict_needs_type", "a schema without `type` in a strict tool", "give it a type"
    if node.path and "$ref" in schema and len(schema) > 1:
        fix = "put the definition in its place, or wrap the `$ref` in `anyOf`"
        yield "strict_needs_bare_ref", "keywords beside a `$ref` in a strict tool", fix
    if str(schema.get("$ref")).startswith("#/") and not _TO_A_DEFINITION.fullmatch(schema["$ref"]):
        yield (
            "strict_needs_ref_to_defs",
            "a `$ref` to a place outside `$defs` in a strict tool",
            "move its target there",
        )
    if node.path and "anyOf" in schema and schema.keys() & {"type", "properties"}:
        fix = "move them into each alternative"
        yield "strict_needs_bare_any_of", "`type` or `properties` beside `anyOf` in a strict tool", fix
    parts = _listed(schema, "allOf")
    if len(parts) > 1 and any(isinstance(part, dict) and part.keys() & {"$ref", "anyOf", "allOf"} for part in parts):
        what = "`$ref`, `anyOf` or `allOf` among several parts of an `allOf` in a strict tool"
        yield "strict_needs_flat_all_of", what, "merge the parts into one schema"
    if len({part["type"] for part in parts if isinstance(part, dict) and isinstance(part.get("type"), str)}) > 1:
        yield "strict_needs_flat_all_of", "parts of different types in an `allOf` of a strict tool", "keep one type"


def _object(node: Node) -> Iterator[tuple[str, str, str]]:
    if not node.has_type("object"):
        return
    if node.schema.get("additionalProperties") is not False:
        yield "strict_needs_closed", "an open object in a strict tool", 'add "additionalProperties": false'
    if optional := _optional_properties(node.schema):
        what = f"optional properties in a strict tool: {show(optional, 100)}"
        yield "strict_needs_required", what, "require every property, and allow null instead"


def _recursive_reference(nodes: list[Node]) -> KeyPath | None:
    """The place of a `$ref` that leads back to itself."""
    references = {node.path: str(node.schema.get("$ref")) for node in nodes}
    targets = {place: keys for place, reference in references.items() if (keys := path_of(reference)) is not None}
    held_by: defaultdict[KeyPath, list[KeyPath]] = defaultdict(list)
    for place in targets:
        first = 1 if place and place[0] in _DEFINITIONS else 0  # the root holds a definition only by referring to it
        for length in range(first, len(place) + 1):
            held_by[tuple(map(str, place[:length]))].append(place)
    try:
        TopologicalSorter({place: held_by[target] for place, target in targets.items()}).prepare()
    except CycleError as error:
        in_the_cycle: KeyPath = error.args[1][0]
        return in_the_cycle
    return None


def _sizes(nodes: list[Node]) -> dict[str, int]:
    """A `$ref` is not followed, so each definition counts once."""
    properties = [name for node in nodes for name in _keys(node.schema, "properties")]
    definitions = [name for node in nodes for keyword in _DEFINITIONS for name in _keys(node.schema, keyword)]
    values = [value for node in nodes for value in _allowed_values(node.schema)]
    enums = [_listed(node.schema, "enum") for node in nodes]
    large_enums = [each for each in enums if len(each) > _LARGE_ENUM]
    return {
        "strict_max_depth": max(map(_objects_down_to, nodes), default=0),
        "strict_max_properties": len(properties),
        "strict_max_enum_values": sum(map(len, enums)),
        "strict_max_text_length": _characters_in([*properties, *definitions, *values]),
        "strict_max_large_enum_length": max(map(_characters_in, large_enums), default=0),
    }


def _objects_down_to(node: Node | None) -> int:
    count = 0
    while node:
        count += "properties" in node.schema
        node = None if node.keyword in _DEFINITIONS else node.parent
    return count


def _characters_in(values: list[Json]) -> int:
    return sum(len(value) for value in values if isinstance(value, str))


def _optional_properties(schema: JsonObject) -> list[str]:
    required = set(map(str, _listed(schema, "required")))
    return [name for name in _keys(schema, "properties") if name not in required]


def _allowed_values(schema: JsonObject) -> list[Json]:
    return [schema["const"]] if "const" in schema else _listed(schema, "enum")


def _listed(schema: JsonObject, keyword: str) -> list[Json]:
    value = schema.get(keyword)
    return value if isinstance(value, list) else []


def _keys(schema: JsonObject, keyword: str) -> list[str]:
    value = schema.get(keyword)
    return list(value) if isinstance(value, dict) else []
