"""Everything that can be sent to one tool. Shapes propose the values, and the real validator labels every one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import NamedTuple, TypeVar

from hypothesis import strategies as st

from harness.base.jsonvalues import MISSING, Json, JsonObject, KeyPath, children, parse, parse_arguments, put, value_at
from harness.base.schemas import BadSchema, remembering, validator_for
from harness.checks.rules.fuzzing.evidence import Example
from harness.fuzzing.inputs.examples import as_text, constraint_name, malformed, not_finite, valid_example
from harness.fuzzing.inputs.limits import limit_reached
from harness.fuzzing.inputs.locations import PLACEHOLDERS, SandboxLocations
from harness.fuzzing.inputs.lowering import lower
from harness.fuzzing.inputs.mutations import Mutation, mutations_of
from harness.fuzzing.inputs.random_values import strategy_for
from harness.fuzzing.inputs.sampling import sample
from harness.fuzzing.inputs.shapes import Shape, every_shape
from harness.fuzzing.inputs.values import array_of, edge_values, object_of

T = TypeVar("T")

_MAX_DOUBLINGS = 3
_CANNOT_BE_BROKEN = "no safe value was found that breaks this alone"
_NO_VALID_VALUE = "no valid value was made: too deep, unsafe or impossible"


class NoSafeValue(BadSchema):
    """Every value that the schema allows for some parameter points at a file or an address outside the sandbox."""


class Site(NamedTuple):
    """A place in the arguments where a value can be varied, with one of its alternatives."""

    path: KeyPath
    shape: Shape
    alternatives: list[Shape]
    base: JsonObject
    """Valid arguments that have a value of this shape at this place."""

    def mutations(self) -> Iterator[Mutation]:
        return mutations_of(self.shape, self.alternatives, value_at(self.base, self.path), is_root=not self.path)


class InputSpace:
    """Raises BadSchema, with the reason, if no valid arguments can be made."""

    def __init__(self, schema: Json, sandbox: SandboxLocations = PLACEHOLDERS) -> None:
        self.validator = validator_for(schema)
        if not isinstance(schema, dict) or not _describes_an_object(schema):
            raise BadSchema('it does not describe an object: its top level needs "type": "object"')
        self._remembering = remembering(self.validator)
        self._shapes = lower(schema, sandbox)
        self.constraints: dict[str, str] = {}
        """Each constraint, with the reason why no example breaks it, or "" if one does. `systematic` fills it."""
        self.sites = list(self._find_sites(self._shapes, (), {}))
        self.parameter_names = {name for shape in every_shape(self._shapes) for name in shape.properties}
        locations = [shape for shape in every_shape(self._shapes) if shape.location]
        self.sandbox_values = [value for shape in locations for value in shape.choices or ()]
        """All the paths, URLs and addresses that valid examples use."""
        if not self.sites and any(not shape.choices for shape in locations):
            raise NoSafeValue("its schema allows no path, URL or address that points at the fuzzer's own")
        if not self.sites:
            raise BadSchema(limit_reached(self._shapes) or "no arguments were found that satisfy it")
        self.plain = self.sites[0].base
        """The simplest valid arguments."""

    def is_valid(self, arguments: Json) -> bool:
        """Raises PatternTimeout, since an example whose validity is not known could only mislead."""
        return self._remembering.is_valid(arguments)

    def systematic(self) -> Iterator[Example]:
        """Each edge value and each mutation of each site, one at a time, in otherwise simple arguments."""
        for site in self.sites:
            yield valid_example(site.base, site.path)
            for value in edge_values(site.shape):
                arguments = put(site.base, site.path, value)
                if self.is_valid(arguments):
                    yield valid_example(arguments, site.path)
        for site in self.sites:
            for mutation in site.mutations():
                examples = list(self._mutated(site, mutation, mutation.replacements))
                constraint = constraint_name(site.path + mutation.inner_path, mutation.description)
                if examples:
                    self.constraints[constraint] = ""
                else:
                    self.constraints.setdefault(constraint, _CANNOT_BE_BROKEN)
                yield from examples
        for example in self.malformed():
            self.constraints[example.constraint] = ""
            yield example

    def malformed(self) -> Iterator[Example]:
        yield from malformed(self.plain, has_location=bool(self.sandbox_values))
        for site in self.sites:
            if site.shape.type in ("integer", "number"):
                yield from not_finite(site.base, site.path)

    def random(self, count: int, seed: str) -> Iterator[Example]:
        """Up to `count` valid examples, each followed by a copy with one fault."""
        if not count:
            return
        chooser = Random(seed)
        for arguments in sample(self.valid_arguments, count, seed):
            yield valid_example(arguments)
            if example := self._with_one_fault(arguments, chooser.randbytes(3)):
                yield example

    @cached_property
    def valid_arguments(self) -> st.SearchStrategy[JsonObject]:
        return strategy_for(self._shapes).filter(self.is_valid)

    @property
    def invalid_examples(self) -> st.SearchStrategy[Example]:
        choices = st.binary(min_size=3, max_size=3)
        examples: st.SearchStrategy[Json] = st.builds(self._with_one_fault, self.valid_arguments, choices)
        return examples.filter(bool)

    def labelled(self, text: str) -> Example:
        """Arguments that the user gave, as an example."""
        arguments, reason = parse_arguments(text)
        if arguments is None:
            return Example("malformed", text, self.plain, constraint=reason)
        violations = self.validator.violations(arguments)
        if not violations:
            return Example("valid", text, arguments)
        first = violations[0]
        return Example("invalid", text, self.plain, path=first.path, keyword=first.keyword, constraint=str(first))

    def has_sandbox_value(self, example: Example) -> bool:
        return any(as_text(value) in example.text for value in self.sandbox_values)

    def is_only_encoded(self, example: Example) -> bool:
        """Whether the only fault is a right value sent as JSON text, such as "1" for 1."""
        if example.kind != "invalid":
            return False
        try:
            arguments = parse(example.text)
            value = value_at(arguments, example.path)
            return isinstance(value, str) and self.is_valid(put(arguments, example.path, parse(value)))
        except ValueError:
            return False

    def _mutated(self, site: Site, mutation: Mutation, replacements: list[Json]) -> Iterator[Example]:
        """An example for each replacement that really makes the arguments invalid."""
        path = site.path + mutation.inner_path
        for value in replacements:
            arguments = put(site.base, site.path, value)
            if not self.is_valid(arguments):
                constraint = constraint_name(path, mutation.description)
                text = as_text(arguments)
                yield Example("invalid", text, site.base, path=path, keyword=mutation.keyword, constraint=constraint)

    def _with_one_fault(self, arguments: JsonObject, choices: bytes) -> Example | None:
        """The three bytes choose a site, a mutation and a replacement. If a choice gives nothing, the next is tried."""
        site_choice, mutation_choice, replacement_choice = choices
        for site in _rotated(list(_sites_in(self._shapes, (), arguments)), site_choice):
            for mutation in _rotated(list(site.mutations()), mutation_choice):
                examples = self._mutated(site, mutation, _rotated(mutation.replacements, replacement_choice))
                if example := next(examples, None):
                    return replace(example, needs_shrinking=True)
        return None

    def _find_sites(self, shapes: list[Shape], path: KeyPath, around: JsonObject) -> Iterator[Site]:
        """The sites at and below `path`. `around` is arguments that hold the container of that place."""
        has_valid_value = False
        for shape in shapes:
            candidates = [put(around, path, value) for value in edge_values(shape)]
            if not candidates:
                continue
            base = next(filter(self.is_valid, candidates), None)
            if base is None:
                base = self._random_base(path, shape)
            if base is None:
                base = candidates[0]  # it is invalid, but another value further in may make it valid
            else:
                has_valid_value = True
                yield Site(path, shape, shapes, base)
            for key, container in _containers_by_key(shape, value_at(base, path), path):
                yield from self._find_sites(shape.at(key), (*path, key), put(base, path, container))
        if path and not has_valid_value:
            self.constraints[constraint_name(path, "anything")] = limit_reached(shapes, len(path)) or _NO_VALID_VALUE

    def _random_base(self, path: KeyPath, shape: Shape) -> JsonObject | None:
        """Where parameters depend on each other, their simplest values may not go together, but random ones may."""
        for arguments in self._random_bases:
            value = value_at(arguments, path)
            if value is not MISSING and shape.describes(value):
                return arguments
        return None

    @cached_property
    def _random_bases(self) -> list[JsonObject]:
        """The shortest first."""
        drawn = filter(self.is_valid, sample(strategy_for(self._shapes), 200, seed="bases"))
        return sorted(drawn, key=lambda arguments: len(as_text(arguments)))


def _describes_an_object(schema: JsonObject) -> bool:
    if "type" in schema:
        return schema["type"] in ("object", ["object"])
    return not schema or any(keyword in schema for keyword in ("properties", "$ref", "allOf", "anyOf", "oneOf"))


def _rotated(items: list[T], start: int) -> list[T]:
    if not items:
        return []
    start %= len(items)
    return items[start:] + items[:start]


def _containers_by_key(shape: Shape, value: Json, path: KeyPath) -> Iterator[tuple[str | int, Json]]:
    """Each key of an object or index of an array to look into, with a version of `value` that has room for it."""
    for name in shape.properties:
        container = object_of(shape, {name: None, **value})
        yield name, (value if container is MISSING else container)
    if not shape.items:
        return
    # One more, since a tool may check only the first item of a list. But that doubles the sites at every level.
    arrays_around = sum(isinstance(key, int) for key in path)
    for index in range(len(shape.items) + (1 if arrays_around < _MAX_DOUBLINGS else 0)):
        container = value if index < len(value) else array_of(shape, index + 1)
        fits = "maxItems" not in shape.keywords or index < shape.keywords["maxItems"]
        if container is not MISSING and fits:
            yield index, container
        elif index == 0 and shape.keywords.get("items") is not False:
            yield index, [None]


def _sites_in(shapes: list[Shape], path: KeyPath, arguments: JsonObject) -> Iterator[Site]:
    """The sites at and below `path` that these valid arguments have."""
    value = value_at(arguments, path)
    shape = shapes[0] if len(shapes) == 1 else next((each for each in shapes if each.describes(value)), None)
    if shape is None:
        return
    yield Site(path, shape, shapes, arguments)
    if shape.choices is None:
        for key, _ in children(value):
            yield from _sites_in(shape.at(key), (*path, key), arguments)
