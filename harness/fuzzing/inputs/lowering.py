"""Lower a JSON Schema to a finite tree of shapes."""

from itertools import product

from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.base.schemas import BadSchema
from harness.fuzzing.inputs.flattening import Flattener
from harness.fuzzing.inputs.limits import MAX_DEPTH, MAX_MADE_UP_NAMES
from harness.fuzzing.inputs.locations import LocationKind, SandboxLocations, is_bare_name, location_kind, sandbox_values
from harness.fuzzing.inputs.patterns import texts_matching
from harness.fuzzing.inputs.shapes import KEYWORDS, Shape, type_of
from harness.fuzzing.inputs.values import simplest_value

MAX_SHAPES = 600
_MAX_SHAPES_IF_NEEDED = 2000
_DEPTHS_TO_TRY = (MAX_DEPTH, 16, 8, 5, 4, 3, 2, 1)
_USUAL_MADE_UP_NAMES = 20
_SCALARS_ONLY = "x-scalars-only"
_ANY_SCALAR = {_SCALARS_ONLY: True}
"""The schema for the contents of a container whose own schema says nothing about them."""


def lower(schema: JsonObject, sandbox: SandboxLocations) -> list[Shape]:
    """The shapes of a tool's arguments, as deep as MAX_SHAPES allows. Raises BadSchema."""
    for max_shapes, max_depth in product((MAX_SHAPES, _MAX_SHAPES_IF_NEEDED), _DEPTHS_TO_TRY):
        lowering = _Lowering(schema, sandbox, max_depth, max_shapes)
        try:
            shapes = lowering.shapes({**schema, "type": "object"}, "", depth=0, followed=())
        except _TooManyShapes:
            continue
        if max_depth == MAX_DEPTH or simplest_value(shapes) is not MISSING:  # else what was cut off may be required
            return shapes
    raise BadSchema(f"it needs more than {_MAX_SHAPES_IF_NEEDED:,} parameters and alternatives, the fuzzer's limit")


class _TooManyShapes(Exception):
    pass


class _Lowering:
    def __init__(self, root: JsonObject, sandbox: SandboxLocations, max_depth: int, max_shapes: int) -> None:
        self._flattener = Flattener(root)
        self._sandbox = sandbox
        self._max_depth = max_depth
        self._max_shapes = max_shapes
        self._shapes_made = 0

    def shapes(self, schema: Json, name: str, depth: int, followed: tuple[str, ...]) -> list[Shape]:
        """The alternatives for one place, with null last. `name` is that of the nearest parameter around it."""
        if depth > self._max_depth:
            return []
        found = []
        for keywords, references in self._flattener.alternatives(schema, followed):
            for json_type in _types_in(name, keywords):
                shape = Shape(json_type, keywords, location_kind(name, json_type, keywords))
                self._fill_in(shape, name, depth, references)
                found.append(shape)
        return sorted(found, key=lambda shape: shape.type == "null")

    def _fill_in(self, shape: Shape, name: str, depth: int, followed: tuple[str, ...]) -> None:
        self._shapes_made += 1
        if self._shapes_made > self._max_shapes:
            raise _TooManyShapes
        keywords = shape.keywords
        if "enum" in keywords:
            of_this_type = [value for value in keywords["enum"] if _has_type(value, shape.type)]
            shape.choices = [value for value in of_this_type if not shape.broken_by(value)]
        elif shape.location:
            shape.choices = self._sandbox_choices(shape, shape.location)
        elif shape.type == "object":
            for key, schema in _properties_in(keywords, is_root=depth == 0).items():
                is_declared = key in keywords.get("properties", ())
                shape.properties[key] = self.shapes(schema, key if is_declared else name, depth + 1, followed)
        elif shape.type == "array":
            inherited = {"description": keywords.get("description", "")}  # "URLs to fetch" says what each item is
            for schema in _items_in(keywords):
                shape.items.append(self.shapes({"allOf": [schema, inherited]}, name, depth + 1, followed))

    def _sandbox_choices(self, shape: Shape, kind: LocationKind) -> list[Json]:
        groups = sandbox_values(kind, self._sandbox)
        if kind == "path":  # for a schema that allows no absolute path
            bare_names = [
                text for text in texts_matching(shape.keywords.get("pattern", "^fuzz$")) if is_bare_name(text)
            ]
            groups += [["harness-fuzz.txt"], bare_names[:3]]
        for group in groups:
            if allowed := [value for value in group if not shape.broken_by(value)]:
                return allowed
        return []


def _has_type(value: Json, json_type: str) -> bool:
    """Integers and other numbers count as each other, since 1.0 is an integer."""
    return type_of(value) == json_type or {type_of(value), json_type} == {"integer", "number"}


def _types_in(name: str, keywords: JsonObject) -> list[str]:
    """The types that the schema states, or else those that its other keywords suggest."""
    if "type" in keywords:
        return list(keywords["type"])
    if "enum" in keywords:
        return list(dict.fromkeys(map(type_of, keywords["enum"])))
    all_types = [json_type for json_type in KEYWORDS if json_type != "integer"]
    implied = [json_type for json_type in all_types if keywords.keys() & KEYWORDS[json_type]]
    if implied:
        return implied
    if location_kind(name, "string", keywords):
        return ["string"]
    if _SCALARS_ONLY in keywords:
        return [json_type for json_type in all_types if json_type not in ("array", "object")]
    return all_types


def _properties_in(keywords: JsonObject, *, is_root: bool) -> JsonObject:
    """An object that lists its properties gets no other key unless its schema invites one, since no model sends one."""
    properties = dict(keywords.get("properties", {}))
    for pattern, schema in keywords.get("patternProperties", {}).items():
        if names := texts_matching(pattern):
            properties.setdefault(names[0], schema)
    additional = keywords.get("additionalProperties")
    describes_additional = isinstance(additional, dict) and bool(additional)
    is_free_form = additional is not False and not properties and not is_root
    undeclared = _made_up_names(keywords) if describes_additional or is_free_form else []
    undeclared += keywords.get("required", ())
    for dependents in keywords.get("dependentRequired", {}).values():
        undeclared += dependents
    for name in undeclared:
        properties.setdefault(name, additional if describes_additional else _ANY_SCALAR)
    return {name: schema for name, schema in properties.items() if schema is not False}


def _made_up_names(keywords: JsonObject) -> list[str]:
    """Enough to meet `minProperties`, and to break `maxProperties`."""
    to_meet = min(keywords.get("minProperties", 1), MAX_MADE_UP_NAMES)
    to_break = min(keywords.get("maxProperties", 0) + 1, _USUAL_MADE_UP_NAMES)
    count = max(to_meet, to_break)
    name_schema = keywords.get("propertyNames")
    if isinstance(name_schema, dict):
        names = name_schema.get("enum")
        if not names and "pattern" in name_schema:
            names = texts_matching(name_schema["pattern"])
        if names:
            return list(names[:count])
    return ["key", *(f"key{number}" for number in range(1, count))]


def _items_in(keywords: JsonObject) -> list[Json]:
    """The schema of each position. The last is for all further items."""
    further = keywords.get("items", True)
    if further in (True, {}):
        further = _ANY_SCALAR
    if "prefixItems" in keywords:
        return [*keywords["prefixItems"], further]
    if "contains" in keywords:
        return [{"allOf": [further, keywords["contains"]]}, further]
    return [further]
