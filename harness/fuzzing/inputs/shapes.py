"""A schema lowered to a finite tree of shapes, each of one JSON type. Values, faults and strategies all read this."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from harness.base.jsonvalues import Json, JsonObject, equal
from harness.base.schemas import BadSchema, Validator, validator_for
from harness.fuzzing.inputs.flattening import Flattener
from harness.fuzzing.inputs.locations import Aim, Ground, aim_of, aimed_values, is_bare_name
from harness.fuzzing.inputs.sampling import matches

MAX_SHAPES = 600
_DEPTHS = (16, 8, 5, 4, 3, 2, 1)
_NUMBER_KEYWORDS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")
KEYWORDS = {
    "string": ("minLength", "maxLength", "pattern", "format"),
    "integer": _NUMBER_KEYWORDS,
    "number": _NUMBER_KEYWORDS,
    "boolean": (),
    "null": (),
    "array": ("items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"),
    "object": ("properties", "required", "additionalProperties", "patternProperties", "minProperties"),
}
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
_FILLER = {"x-filler": True}
"""What goes into a container whose schema says nothing of its contents: a scalar."""


@dataclass(eq=False)
class Shape:
    """One way to satisfy a schema. A place in the arguments has a list of these, which is empty if nothing fits."""

    type: str
    keywords: JsonObject
    aim: Aim | None = None
    choices: list[Json] | None = None
    """The only values to use: those of an `enum`, or the safe ones for an aimed parameter."""
    properties: dict[str, list["Shape"]] = field(default_factory=dict)
    """Free-form keys stand here too, under names made up for them."""
    items: list[list["Shape"]] = field(default_factory=list)
    """By position. The last repeats."""

    def at(self, key: str | int) -> list["Shape"]:
        return self.properties.get(key, []) if isinstance(key, str) else self.items[min(key, len(self.items) - 1)]

    def broken_by(self, value: Json) -> set[str]:
        """Which keywords of this shape a string or a number breaks."""
        return {found.keyword for found in self._validator.violations(value)} if self._validator else set()

    def holds(self, value: Json) -> bool:
        """Whether a valid value took this alternative."""
        if type_of(value) != self.type and (type_of(value), self.type) != ("integer", "number"):
            return False
        if self.choices is not None:
            return any(equal(value, choice) for choice in self.choices)
        if isinstance(value, dict) and not value.keys() >= {*self.keywords.get("required", ())}:
            return False
        inside = all(any(shape.holds(child) for shape in self.at(key)) for key, child in children(value))
        return inside and not self.broken_by(value)

    @cached_property
    def _validator(self) -> Validator | None:
        names = () if self.type in ("array", "object") else KEYWORDS[self.type]
        own = {name: self.keywords[name] for name in names if name in self.keywords}
        return validator_for(own) if own else None


def type_of(value: Json) -> str:
    return _TYPES.get(type(value), "null")


def children(value: Json) -> list[tuple[str | int, Json]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def every_shape(shapes: list[Shape]) -> Iterator[Shape]:
    for shape in shapes:
        yield shape
        for inner in (*shape.properties.values(), *shape.items):
            yield from every_shape(inner)


def lower(schema: JsonObject, ground: Ground) -> list[Shape]:
    """The shapes of a tool's arguments, as deep as MAX_SHAPES allows. Raises BadSchema."""
    for depth in _DEPTHS:
        try:
            return _Lowering(schema, ground, depth).shapes({**schema, "type": "object"}, "", 0, ())
        except _TooLarge:
            continue
    raise BadSchema(f"it has more than {MAX_SHAPES:,} parameters and alternatives")


class _TooLarge(Exception):
    pass


class _Lowering:
    def __init__(self, root: JsonObject, ground: Ground, max_depth: int) -> None:
        self._flattener, self._ground, self._max_depth = Flattener(root), ground, max_depth
        self._count = 0

    def shapes(self, schema: Json, name: str, depth: int, followed: tuple[str, ...]) -> list[Shape]:
        if depth > self._max_depth:
            return []
        found = [
            self._shape(kind, keywords, name, depth, references)
            for keywords, references in self._flattener.alternatives(schema, followed)
            for kind in _types_in(name, keywords)
        ]
        return sorted(found, key=lambda shape: shape.type == "null")

    def _shape(self, kind: str, keywords: JsonObject, name: str, depth: int, followed: tuple[str, ...]) -> Shape:
        self._count += 1
        if self._count > MAX_SHAPES:
            raise _TooLarge
        shape = Shape(kind, keywords, aim_of(name, kind, keywords))
        if "enum" in keywords:
            shape.choices = [value for value in keywords["enum"] if _is_of(kind, value) and not shape.broken_by(value)]
        elif shape.aim:
            shape.choices = self._aimed(shape, shape.aim)
        elif kind == "object":
            for key, schema in _properties_in(keywords, is_root=depth == 0).items():
                known = key in keywords.get("properties", ())
                shape.properties[key] = self.shapes(schema, key if known else name, depth + 1, followed)
        elif kind == "array":
            told = {"description": keywords.get("description", "")}  # "URLs to fetch" says what each item is
            shape.items = [self.shapes({"allOf": [s, told]}, name, depth + 1, followed) for s in _items_in(keywords)]
        return shape

    def _aimed(self, shape: Shape, aim: Aim) -> list[Json]:
        groups = aimed_values(aim, self._ground)
        if aim == "path":
            names = [*filter(is_bare_name, matches(shape.keywords.get("pattern", "^fuzz$")))]
            groups += [["harness-fuzz.txt"], names[:3]]
        allowed = ([value for value in group if not shape.broken_by(value)] for group in groups)
        return next(filter(None, allowed), [])


def _is_of(kind: str, value: Json) -> bool:
    return type_of(value) == kind or {type_of(value), kind} == {"integer", "number"}


def _types_in(name: str, keywords: JsonObject) -> list[str]:
    if "type" in keywords:
        return list(keywords["type"])
    if "enum" in keywords:
        return list(dict.fromkeys(map(type_of, keywords["enum"])))
    every = [kind for kind in KEYWORDS if kind != "integer"]
    implied = [kind for kind in every if not keywords.keys().isdisjoint(KEYWORDS[kind])]
    if not implied and aim_of(name, "string", keywords):
        return ["string"]
    return implied or [kind for kind in every if "x-filler" not in keywords or kind not in ("array", "object")]


def _properties_in(keywords: JsonObject, is_root: bool) -> JsonObject:
    """An object that lists its properties gets no other key unless its schema invites one, since no model sends one."""
    properties = dict(keywords.get("properties", {}))
    extra = keywords.get("additionalProperties")
    anything = extra if isinstance(extra, dict) and extra else _FILLER
    for pattern, schema in keywords.get("patternProperties", {}).items():
        properties |= {name: schema for name in matches(pattern)[:1] if name not in properties}
    free_form = extra is not False and not properties and not is_root
    if free_form or anything is not _FILLER:
        properties |= {name: anything for name in _made_up_names(keywords) if name not in properties}
    needed = [*keywords.get("required", ()), *(n for ns in keywords.get("dependentRequired", {}).values() for n in ns)]
    properties |= {name: anything for name in needed if name not in properties}
    return {name: schema for name, schema in properties.items() if schema is not False}


def _made_up_names(keywords: JsonObject) -> list[str]:
    count = min(max(keywords.get("minProperties", 1), keywords.get("maxProperties", 0) + 1), 20)
    rule = keywords.get("propertyNames")
    if isinstance(rule, dict) and (names := rule.get("enum") or ("pattern" in rule and matches(rule["pattern"]))):
        return list(names[:count])
    return [f"key{number or ''}" for number in range(count)]


def _items_in(keywords: JsonObject) -> list[Json]:
    rest = keywords.get("items", True)
    rest = _FILLER if rest in (True, {}) else rest
    first = [{"allOf": [rest, keywords["contains"]]}] if "contains" in keywords else []
    return [*keywords.get("prefixItems", first), rest]
