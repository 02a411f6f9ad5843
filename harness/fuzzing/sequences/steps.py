"""The arguments of one call in a sequence. A number decides them, given what the earlier calls brought."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from random import Random
from typing import NamedTuple

from harness.base.jsonvalues import MISSING, Json, JsonObject, KeyPath, put, value_at
from harness.fuzzing.calls.fuzzed_tool import FuzzedTool
from harness.fuzzing.calls.known_values import (
    ANY_ID,
    SAME_NAME,
    SAME_SUBJECT,
    ValueName,
    ValuePool,
    fit,
    scalars_in,
    unknown_like,
)
from harness.fuzzing.inputs.pairs import Pairs
from harness.fuzzing.inputs.rebasing import around, first_items
from harness.fuzzing.inputs.values import edge_values
from harness.fuzzing.lookups.attempts import values_in_call

# Huge numbers and odd fractions are left to the single calls. Here their rounding would break sound invariants.
_NUMBERS = (1, 2, 3, 5, 10, 20, 50, 100, 1000, 100_000, 0, -1)
_TEXTS = ("b", "c")
_MAX_ROWS = 30
_MAX_READS_OF_A_TOOL = 3


class SequenceStep(NamedTuple):
    maker: "StepMaker | None"
    """None sends the last call again."""
    choice: int = 0
    """0 is the working call, with what the fields below say."""
    row: JsonObject | None = None
    takes_all: bool = False
    """Whether its amounts are the largest that the sequence has seen, such as the whole balance."""
    unknown_id: KeyPath | None = None
    """The place of an id that is to name nothing."""
    other_id: KeyPath | None = None
    """The place of an id that is to name another thing than the latest."""


class StepMaker:
    """For one tool. `known` has the values that work from the start."""

    def __init__(self, tool: FuzzedTool, known: ValuePool) -> None:
        self.tool = tool
        self._known = known

    @property
    def can_vary(self) -> bool:
        """Whether there is more to choose than the one thing that it works on."""
        places = {site.path for site in self.tool.space.sites if site.path}
        return len(places) > 1 or not places <= set(self.tool.ids)

    def lacks_an_id(self, learnt: ValuePool) -> bool:
        """Whether the working call takes an id from its set-up, and the sequence has made none yet."""
        return any(not self._learnt_ids(path, learnt) for path in self._origins)

    @property
    def takes_an_amount(self) -> bool:
        return bool(self._amounts_in(self.tool.base))

    @cached_property
    def rows(self) -> list[JsonObject]:
        """Calls that hold, between them, each setting that the working call does not."""
        return self._pairs.rows()[:_MAX_ROWS]

    @property
    def id_places(self) -> list[KeyPath]:
        return [path for path, _ in self._ids_in(self.tool.base)]

    def plain(self, learnt: ValuePool) -> JsonObject:
        """The working call, on whatever the sequence dealt with last."""
        return self._with_ids(self.tool.base, learnt, None)

    def planned(self, step: SequenceStep, learnt: ValuePool, whole_amount: float) -> JsonObject:
        arguments = self._with_ids(self.tool.base if step.row is None else step.row, learnt, None)
        changes = {path: whole_amount for path, _ in self._amounts_in(arguments) if step.takes_all and whole_amount}
        for path, value in list(scalars_in(arguments)):
            new: Json = changes.get(path, value)
            if path == step.unknown_id:
                new = unknown_like(value)
            elif path == step.other_id:
                others = [
                    *self._candidates(path, value, learnt),
                    *learnt.fitting(self.tool.name_at(path), SAME_SUBJECT),
                ]
                new = next((each for each in others if str(each) != str(value)), value)
            if new != value:
                arguments = self.tool.with_value(arguments, path, value, new) or arguments
        return arguments

    def varied(self, learnt: ValuePool, numbers: Sequence[float], chance: Random) -> JsonObject:
        """`numbers` are those that the sequence has seen, such as a total that a refund may come close to."""
        arguments = chance.choice(self._variants) if chance.random() < 0.6 else self.tool.base
        for path, value in list(scalars_in(arguments)):
            if not self._is_id(path) and chance.random() < 0.6:
                other = chance.choice(self._other_values(path, value, learnt, numbers, chance) or [value])
                arguments = self.tool.with_value(arguments, path, value, other) or arguments
        return self._with_ids(arguments, learnt, chance)

    def reads(self, learnt: ValuePool) -> Iterator[JsonObject]:
        """For a tool that only reads: a call for each of the things that were dealt with last."""
        plain = self.plain(learnt)
        yield plain
        for path, value in islice(self._ids_in(plain), 1):
            others = [other for other in self._candidates(path, value, learnt) if str(other) != str(value)]
            for other in others[: _MAX_READS_OF_A_TOOL - 1]:
                if arguments := self.tool.with_value(plain, path, value, other):
                    yield arguments

    def _with_ids(self, arguments: JsonObject, learnt: ValuePool, chance: Random | None) -> JsonObject:
        taken: list[tuple[Json, Json]] = []
        for path, value in list(self._ids_in(arguments)):
            candidates = self._candidates(path, value, learnt)
            kind = candidates[0]
            chosen = next((each for each in candidates if (kind, each) not in taken), candidates[0])
            luck = chance.random() if chance else 0.5
            if luck < (0.2 if taken else 0.03):  # a later id may be looked up when the work is half done
                chosen = unknown_like(value)
            elif chance and luck > 0.7:
                chosen = chance.choice([*candidates, *learnt.fitting(self.tool.name_at(path), SAME_SUBJECT)])
            taken.append((kind, chosen))
            arguments = self.tool.with_value(arguments, path, value, chosen) or arguments
        return arguments

    def _amounts_in(self, arguments: JsonObject) -> list[tuple[KeyPath, Json]]:
        numbers = ((path, value) for path, value in scalars_in(arguments) if type(value) in (int, float))
        return [(path, value) for path, value in numbers if self.tool.is_free(path) and not self._is_id(path)]

    def _ids_in(self, arguments: JsonObject) -> Iterator[tuple[KeyPath, Json]]:
        return ((path, value) for path, value in self.tool.possible_ids(arguments) if self._is_id(path))

    def _is_id(self, path: KeyPath) -> bool:
        """An id that the tool is known not to look up is the caller's to choose."""
        is_untested = not self.tool.is_ready or value_at(self.tool.base, first_items(path)) is MISSING
        return first_items(path) in self.tool.ids or (is_untested and self.tool.name_at(path).is_id)

    def _candidates(self, path: KeyPath, value: Json, learnt: ValuePool) -> list[Json]:
        """The latest first."""
        name = self.tool.name_at(path)
        own = [] if first_items(path) in self._origins else [value]
        candidates = [*self._learnt_ids(path, learnt), *own, *self._known.fitting(name, SAME_NAME)[:3]]
        if first_items(path) not in self.tool.ids:
            candidates = [*learnt.fitting(name, ANY_ID)[:5], *candidates]
        return list(dict.fromkeys(candidates)) or [value]

    def _learnt_ids(self, path: KeyPath, learnt: ValuePool) -> list[Json]:
        return learnt.fitting(self.tool.name_at(path), SAME_NAME, also=self._origins.get(first_items(path), ()))

    def _other_values(
        self, path: KeyPath, value: Json, learnt: ValuePool, numbers: Sequence[float], chance: Random
    ) -> Sequence[Json]:
        if isinstance(value, bool) or not self.tool.is_free(path):
            return [edge for shape in self.tool.shapes_at(path) for edge in edge_values(shape)]
        if isinstance(value, str):
            return [value, *_TEXTS, unknown_like(value), *learnt.fitting(self.tool.name_at(path), SAME_NAME)[:2]]
        if value is None:
            return []
        if numbers and chance.random() < 0.5:
            seen = chance.choice(numbers)
            return [seen, seen, seen + 1, seen // 2 + 1]
        limits = [shape.keywords["maximum"] for shape in self.tool.shapes_at(path) if "maximum" in shape.keywords]
        return [*_NUMBERS, *(limit for limit in limits if limit <= max(_NUMBERS))]

    @cached_property
    def _origins(self) -> dict[KeyPath, set[ValueName]]:
        """For each id that the set-up gave, what it is called there."""
        setup = self.tool.working.setup if self.tool.working else []
        offered = [found for sent in setup for found in values_in_call(sent)]
        origins = {}
        for path, value in self.tool.ids.items():
            equal = [found.name for found in offered if str(found.value) == str(value)]
            if str(value).isdigit():  # equal numbers are a coincidence unless their names agree too
                related = [name for name in equal if fit(self.tool.name_at(path), name) in (SAME_NAME, SAME_SUBJECT)]
                equal = related or [name for name in equal if name.is_id]
            if equal:
                origins[path] = set(equal)
        return origins

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs(around(self.tool.space, self.tool.base, self.tool.ids), self.tool.ids)

    @cached_property
    def _variants(self) -> list[JsonObject]:
        """Optional arguments present and absent, and lists with a second item, on which a tool may fail halfway."""
        tool = self.tool
        rows = [tool.base, *islice(self._pairs.valid_pairs(), _MAX_ROWS)]
        longer = []
        for site in tool.space.sites:
            items = value_at(tool.base, site.path)
            if isinstance(items, list) and len(items) == 1:
                longer.append(put(tool.base, site.path, items * 2))
        return [row for row in (*rows, *longer * (len(rows) // 2 + 1)) if tool.space.is_valid(row)]
