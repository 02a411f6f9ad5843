"""Everything that can be sent to one tool. Shapes propose the values, and the real validator labels every one."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from random import Random
from typing import NamedTuple

from hypothesis import strategies as st

from harness.base.jsonvalues import MISSING, Json, JsonObject, KeyPath, parse, parse_arguments, value_at
from harness.base.schemas import BadSchema, validator_for
from harness.fuzzing.inputs.examples import Example, as_text, constraint_name, malformed, not_finite, put
from harness.fuzzing.inputs.locations import Ground, Nowhere
from harness.fuzzing.inputs.mutations import Mutation, faults_of
from harness.fuzzing.inputs.sampling import sample
from harness.fuzzing.inputs.shapes import Shape, children, every_shape, lower
from harness.fuzzing.inputs.values import array_of, edges, object_of, strategy_for


class Unsafe(BadSchema):
    """Every value that the schema allows for some parameter points at a file or an address that is not ours."""


class Site(NamedTuple):
    """One shape at one place, in valid arguments."""

    path: KeyPath
    shape: Shape
    alternatives: list[Shape]
    base: JsonObject

    def faults(self) -> Iterator[Mutation]:
        return faults_of(self.shape, self.alternatives, value_at(self.base, self.path), is_root=not self.path)


class InputSpace:
    """Raises BadSchema, with the reason, if no valid arguments can be made."""

    def __init__(self, schema: Json, ground: Ground | None = None) -> None:
        self.validator = validator_for(schema)
        if not isinstance(schema, dict) or not _describes_an_object(schema):
            raise BadSchema('it does not describe an object: its top level needs "type": "object"')
        self.shapes = lower(schema, ground or Nowhere())
        self.constraints: dict[str, str] = {}
        """Each constraint, with the reason why no example breaks it, or "" if one does. `systematic` fills it."""
        self.sites = list(self._sites(self.shapes, (), {}))
        aimed = [shape for shape in every_shape(self.shapes) if shape.aim]
        self.aimed_values = [value for shape in aimed for value in shape.choices or ()]
        if not self.sites and any(not shape.choices for shape in aimed):
            raise Unsafe("its schema allows no path, URL or address that points at the fuzzer's own")
        if not self.sites:
            raise BadSchema("no arguments were found that satisfy it")
        self.plain = self.sites[0].base

    def is_valid(self, arguments: Json) -> bool:
        return not self.validator.violations(arguments)

    def systematic(self) -> Iterator[Example]:
        """Each edge and each fault of each place, one at a time, in otherwise plain arguments."""
        for site in self.sites:
            documents = (put(site.base, site.path, value) for value in edges(site.shape))
            for document in chain([site.base], filter(self.is_valid, documents)):
                yield Example("valid", as_text(document), document, site.path)
        for site in self.sites:
            for fault in site.faults():
                found = list(self._broken(site, fault, fault.replacements))
                name = constraint_name(site.path + fault.inside, fault.wording)
                if found or name not in self.constraints:
                    self.constraints[name] = "" if found else "no safe value was found that breaks this alone"
                yield from found
        for example in self.malformed():
            self.constraints[example.constraint] = ""
            yield example

    def malformed(self) -> Iterator[Example]:
        yield from malformed(self.plain, is_aimed=bool(self.aimed_values))
        for site in self.sites:
            if site.shape.type in ("integer", "number"):
                yield from not_finite(site.base, site.path)

    def random(self, count: int, seed: str) -> Iterator[Example]:
        """Up to `count` valid examples, each followed by a copy with one fault."""
        chooser = Random(seed)
        for document in sample(self.valid_arguments, count, seed):
            yield Example("valid", as_text(document), document, is_random=True)
            if example := self._with_fault(document, chooser.randbytes(3)):
                yield example

    @cached_property
    def valid_arguments(self) -> st.SearchStrategy[JsonObject]:
        return strategy_for(self.shapes).filter(self.is_valid)

    @property
    def invalid_examples(self) -> st.SearchStrategy[Example]:
        found: st.SearchStrategy[Json] = st.builds(
            self._with_fault, self.valid_arguments, st.binary(min_size=3, max_size=3)
        )
        return found.filter(bool)

    def labelled(self, text: str) -> Example:
        """The example that some given text is."""
        arguments, reason = parse_arguments(text)
        if arguments is None:
            return Example("malformed", text, self.plain, constraint=reason)
        for broken in self.validator.violations(arguments):
            return Example("invalid", text, self.plain, broken.path, broken.keyword, str(broken))
        return Example("valid", text, arguments)

    def is_encoded(self, example: Example) -> bool:
        """Whether the only fault is a right value sent as JSON text, such as "1" for 1."""
        try:
            arguments = parse(example.text)
            value = value_at(arguments, example.path) if example.kind == "invalid" else None
            return isinstance(value, str) and self.is_valid(put(arguments, example.path, parse(value)))
        except ValueError:
            return False

    def _broken(self, site: Site, fault: Mutation, values: list[Json], is_random: bool = False) -> Iterator[Example]:
        path = site.path + fault.inside
        for value in values:
            if not self.is_valid(document := put(site.base, site.path, value)):
                name = constraint_name(path, fault.wording)
                yield Example("invalid", as_text(document), site.base, path, fault.keyword, name, is_random)

    def _with_fault(self, document: JsonObject, choice: bytes) -> Example | None:
        """The three bytes choose a place, a constraint and a value."""
        for site in _rotated(list(_sites_in(self.shapes, (), document)), choice[0]):
            for fault in _rotated(list(site.faults()), choice[1]):
                for example in self._broken(site, fault, _rotated(fault.replacements, choice[2]), is_random=True):
                    return example
        return None

    def _sites(self, shapes: list[Shape], path: KeyPath, around: JsonObject) -> Iterator[Site]:
        """Every place at every depth. `around` holds whatever contains `path`."""
        reached = False
        for shape in shapes:
            documents = [put(around, path, value) for value in edges(shape)]
            if not documents:
                continue
            base = next(filter(self.is_valid, documents), None)
            base = self._drawn_with(path, shape) if base is None else base
            if base is not None:
                reached = True
                yield Site(path, shape, shapes, base)
            document = documents[0] if base is None else base
            for key, container in _openings(shape, value_at(document, path)):
                yield from self._sites(shape.at(key), (*path, key), put(document, path, container))
        if not reached and path:
            self.constraints[constraint_name(path, "anything")] = (
                "no valid value was made: too deep, unsafe or impossible"
            )

    def _drawn_with(self, path: KeyPath, shape: Shape) -> JsonObject | None:
        """Where parameters depend on each other, plain values do not go together, but random ones may."""
        holding = (
            found for found in self._drawn if (value := value_at(found, path)) is not MISSING and shape.holds(value)
        )
        return next(holding, None)

    @cached_property
    def _drawn(self) -> list[JsonObject]:
        drawn = filter(self.is_valid, sample(strategy_for(self.shapes), 200, "bases"))
        return sorted(drawn, key=lambda document: len(as_text(document)))


def _describes_an_object(schema: JsonObject) -> bool:
    if "type" in schema:
        return schema["type"] in ("object", ["object"])
    return not schema or not schema.keys().isdisjoint(["properties", "$ref", "allOf", "anyOf", "oneOf"])


def _rotated(items: list[Json], start: int) -> list[Json]:
    start %= len(items) or 1
    return items[start:] + items[:start]


def _openings(shape: Shape, value: Json) -> Iterator[tuple[str | int, Json]]:
    """Each key to go into, with a container that has room for it. In a list that is also the second item."""
    for name in shape.properties:
        container = object_of(shape, {name: None, **value})
        yield name, value if container is MISSING else container
    for index in range(len(shape.items) + 1 if shape.items else 0):
        container = value if index < len(value) else array_of(shape, index + 1)
        if container is not MISSING and index < shape.keywords.get("maxItems", index + 1):
            yield index, container
        elif index == 0 and shape.keywords.get("items") is not False:
            yield index, [None]


def _sites_in(shapes: list[Shape], path: KeyPath, document: JsonObject) -> Iterator[Site]:
    value = value_at(document, path)
    if shape := shapes[0] if len(shapes) == 1 else next((shape for shape in shapes if shape.holds(value)), None):
        yield Site(path, shape, shapes, document)
        for key, _ in children(value) if shape.choices is None else ():
            yield from _sites_in(shape.at(key), (*path, key), document)
