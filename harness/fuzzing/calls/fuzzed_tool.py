"""One tool of a run: its inputs, what it is declared to do, and the call that was found to work."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from harness.base.jsonvalues import Json, JsonObject, KeyPath, put
from harness.checks.rules.fuzzing.evidence import ToolAnswer
from harness.checks.rules.fuzzing.outcomes import is_carried_out, is_empty, wording_of
from harness.fuzzing.calls.call import SentCall
from harness.fuzzing.calls.known_values import ValueName, in_the_type_of, name_at, scalars_in, unknown_like
from harness.fuzzing.inputs.rebasing import first_items
from harness.fuzzing.inputs.shapes import Shape
from harness.fuzzing.inputs.space import InputSpace
from harness.settings.contracts import Contract


@dataclass
class WorkingCall:
    call: SentCall
    setup: list[SentCall]
    """The calls that come before it, such as the one that creates its order."""
    is_sure: bool
    """False if made-up ids get the same answer, and that may be a way to say "not found"."""


@dataclass(eq=False)
class FuzzedTool:
    name: str
    space: InputSpace
    contract: Contract | None
    reads_only: bool
    is_idempotent: bool
    working: WorkingCall | None = None
    ids: dict[KeyPath, Json] = field(default_factory=dict)
    """The values that the tool looks up, by their path with `first_items`."""
    misses: set[str] = field(default_factory=set)
    """The wordings of its "not found"."""
    searched: list[SentCall] = field(default_factory=list)
    """The calls that the search for a working one made."""

    @property
    def base(self) -> JsonObject:
        """The best valid arguments that are known."""
        return self.working.call.arguments if self.working else self.space.plain

    @property
    def is_ready(self) -> bool:
        """Whether it has a call that is known to get past a look-up, or that needs none."""
        return self.working is not None and (self.working.is_sure or bool(self.ids))

    @property
    def takes_an_id(self) -> bool:
        return bool(self.ids) or any(self.name_at(path).is_id for path in self._shapes)

    def name_at(self, path: KeyPath) -> ValueName:
        return name_at(self.name, path)

    def shapes_at(self, path: KeyPath) -> list[Shape]:
        return self._shapes.get(path) or self._shapes.get(first_items(path), [])

    def is_free(self, path: KeyPath) -> bool:
        """Whether a value from elsewhere may go here: it is no enum, and no path or address."""
        shapes = self.shapes_at(path)
        return bool(shapes) and all(shape.choices is None and not shape.location for shape in shapes)

    def possible_ids(self, arguments: JsonObject) -> Iterator[tuple[KeyPath, Json]]:
        """Any free text may be looked up, and an integer if it is named so."""
        for path, value in scalars_in(arguments):
            is_named_so = self.name_at(path).is_id or first_items(path) in self.ids
            if self.is_free(path) and (isinstance(value, str) or (type(value) is int and is_named_so)):
                yield path, value

    def with_value(self, arguments: JsonObject, path: KeyPath, old: Json, new: Json) -> JsonObject | None:
        """None if the schema does not allow it."""
        changed: JsonObject = put(arguments, path, in_the_type_of(old, new))
        return changed if self.space.is_valid(changed) else None

    def with_unknown_ids(self, arguments: JsonObject, only: Collection[KeyPath] = ()) -> JsonObject:
        """In every place, unless some are given."""
        for path, value in list(self.possible_ids(arguments)):
            if not only or path in only:
                arguments = self.with_value(arguments, path, value, unknown_like(value)) or arguments
        return arguments

    def is_miss(self, answer: ToolAnswer, arguments: JsonObject) -> bool:
        return bool(self.misses) and wording_of(answer, arguments) in self.misses

    def gets_past_the_lookup(self, sent: SentCall) -> bool:
        found_nothing = self.reads_only and self.takes_an_id and is_empty(sent.answer)
        return self.carries_out(sent) and not found_nothing

    def carries_out(self, sent: SentCall) -> bool:
        return is_carried_out(sent.answer) and not self.is_miss(sent.answer, sent.arguments)

    @cached_property
    def _shapes(self) -> dict[KeyPath, list[Shape]]:
        shapes: dict[KeyPath, list[Shape]] = {}
        for site in self.space.sites:
            shapes.setdefault(site.path, []).append(site.shape)
        return shapes
