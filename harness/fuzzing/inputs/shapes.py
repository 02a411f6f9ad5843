"""A shape is one way to satisfy a schema, with one JSON type. Values, mutations and strategies are made from shapes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from harness.base.jsonvalues import Json, JsonObject, children, equal
from harness.base.schemas import Validator, validator_for
from harness.fuzzing.inputs.flattening import with_integer
from harness.fuzzing.inputs.locations import LocationKind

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


@dataclass(eq=False)
class Shape:
    """Each place in the arguments has a list of these alternatives, which is empty if no value fits there."""

    type: str
    keywords: JsonObject
    location: LocationKind | None = None
    """Set if the value names a file, a URL or an address."""
    choices: list[Json] | None = None
    """The only values to use: those of an `enum`, or the sandbox's for a location."""
    properties: dict[str, list["Shape"]] = field(default_factory=dict)
    """Free-form keys stand here too, under names made up for them."""
    items: list[list["Shape"]] = field(default_factory=list)
    """By position. The last repeats."""

    def at(self, key: str | int) -> list["Shape"]:
        """The alternatives for a property or an item."""
        if isinstance(key, str):
            return self.properties.get(key, [])
        return self.items[min(key, len(self.items) - 1)]

    def broken_by(self, value: Json) -> set[str]:
        """Which keywords of this shape a string or a number breaks."""
        return {found.keyword for found in self._validator.violations(value)} if self._validator else set()

    def describes(self, value: Json) -> bool:
        """Whether a value that is known to be valid is of this alternative."""
        if type_of(value) not in with_integer([self.type]):
            return False
        if self.choices is not None:
            return any(equal(value, choice) for choice in self.choices)
        if isinstance(value, dict) and any(name not in value for name in self.keywords.get("required", ())):
            return False
        for key, child in children(value):
            if not any(shape.describes(child) for shape in self.at(key)):
                return False
        return not self.broken_by(value)

    @cached_property
    def _validator(self) -> Validator | None:
        if self.type in ("array", "object"):
            return None
        own = {name: self.keywords[name] for name in KEYWORDS[self.type] if name in self.keywords}
        return validator_for(own) if own else None


def type_of(value: Json) -> str:
    return _TYPES.get(type(value), "null")


def every_shape(shapes: list[Shape]) -> Iterator[Shape]:
    for shape in shapes:
        yield shape
        for inner in (*shape.properties.values(), *shape.items):
            yield from every_shape(inner)
