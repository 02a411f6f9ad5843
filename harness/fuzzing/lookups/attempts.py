"""The arguments to try on a tool until one call gets past its look-ups, the most promising first."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count, takewhile

from harness.base.jsonvalues import MISSING, Json, JsonObject, KeyPath, put, value_at
from harness.base.words import words_of
from harness.checks.rules.fuzzing.outcomes import is_carried_out, payload_of
from harness.fuzzing.calls.call import SentCall
from harness.fuzzing.calls.fuzzed_tool import FuzzedTool
from harness.fuzzing.calls.known_values import (
    ANY_ID,
    ANY_TEXT,
    SAME_NAME,
    SAME_SUBJECT,
    NamedValue,
    ValueName,
    ValuePool,
    in_the_type_of,
    scalars_in,
    values_in_arguments,
    values_in_result,
)
from harness.fuzzing.inputs.examples import as_text
from harness.fuzzing.inputs.locations import samples_in
from harness.fuzzing.inputs.rebasing import grafted
from harness.fuzzing.inputs.scalars import TEXTS
from harness.fuzzing.inputs.values import edge_values

_MAX_CANDIDATES = 8
_MAX_COST = 16
_MAX_PLACES = 40


class Attempts:
    """Changes one value at a time. An error that is new counts as progress, so ids are found one after the other."""

    def __init__(self, tool: FuzzedTool, starts: Iterable[JsonObject], pool: ValuePool) -> None:
        self._tool = tool
        self._pool = pool
        self._order = count()
        self._queue = [(0, next(self._order), start) for start in starts]
        self._tried: set[str] = set()
        self._wordings: set[str] = set()
        self._cost = 0

    def __iter__(self) -> Iterator[JsonObject]:
        while self._queue:
            self._cost, _, arguments = heapq.heappop(self._queue)
            if as_text(arguments) not in self._tried and self._tool.space.is_valid(arguments):
                self._tried.add(as_text(arguments))
                yield arguments

    def refused(self, arguments: JsonObject, wording: str) -> None:
        cost_so_far = self._cost if wording in self._wordings else 0
        self._wordings.add(wording)
        blamed = {word.removesuffix("s") for word in words_of(wording)}
        for path, value in list(scalars_in(arguments))[:_MAX_PLACES]:
            weight = _cost_of_changing(self._tool.name_at(path), blamed)
            others = [other for other in self._candidates(path, value) if other != value]
            for rank, other in enumerate(others, 1):
                if (cost := cost_so_far + rank * weight) <= _MAX_COST:
                    heapq.heappush(self._queue, (cost, next(self._order), put(arguments, path, other)))

    def _candidates(self, path: KeyPath, value: Json) -> list[Json]:
        own = [edge for shape in self._tool.shapes_at(path) for edge in edge_values(shape) if type(edge) is type(value)]
        if not self._tool.is_free(path):
            return own[:_MAX_CANDIDATES]
        name = self._tool.name_at(path)
        worst_fit = ANY_TEXT if isinstance(value, str) else ANY_ID if type(value) is int else SAME_NAME
        learnt = [in_the_type_of(value, each) for each in self._pool.fitting(name, worst_fit)]
        learnt = [each for each in learnt if isinstance(each, str) == isinstance(value, str)]
        ordinary = [edge for edge in own if edge not in TEXTS[1:] and edge not in (0, -1)]
        return [*learnt[:_MAX_CANDIDATES], *ordinary[:3]]


def _cost_of_changing(name: ValueName, words_of_the_error: set[str]) -> int:
    """What the error mentions is changed first, and then the ids."""
    if name.subject & words_of_the_error:
        return 1
    return 2 if name.is_id else 4


def filled(tool: FuzzedTool, arguments: JsonObject, pool: ValuePool) -> JsonObject:
    """With the value that fits best for each id. Two ids get different ones, as the accounts of a transfer must."""
    taken: list[Json] = []
    for path, value in list(tool.possible_ids(arguments)):
        candidates = pool.fitting(tool.name_at(path), SAME_SUBJECT)[:_MAX_CANDIDATES]
        for candidate in sorted(candidates, key=lambda each: isinstance(each, str) and each in taken):
            if changed := tool.with_value(arguments, path, value, candidate):
                arguments = changed
                taken.append(candidate)
                break
    return arguments


def with_every_optional(tool: FuzzedTool) -> JsonObject:
    return edge_values(tool.space.sites[0].shape)[-1]  # type: ignore[no-any-return]


def made_safe(tool: FuzzedTool, known: JsonObject) -> JsonObject:
    """A known call with the sandbox's paths and addresses for its own. An invalid one gives only its valid values."""
    arguments = known
    for path, value in scalars_in(known):
        locations = [shape for shape in tool.shapes_at(path) if shape.location and "enum" not in shape.keywords]
        if locations and value is not None:
            arguments = put(arguments, path, (locations[0].choices or [None])[0])
    if tool.space.is_valid(arguments) and _has_only_known_places(tool, arguments):
        return arguments
    valid = tool.space.plain
    for site in tool.space.sites:
        value = value_at(arguments, site.path)
        if value is not MISSING and not isinstance(value, dict | list):
            with_room = grafted(tool.space, site, valid, {})
            valid = (with_room and tool.with_value(with_room, site.path, value, value)) or valid
    return valid


def values_in_schema(tool: FuzzedTool) -> Iterator[NamedValue]:
    """Its examples and defaults, and the ids that its descriptions quote."""
    for site in tool.space.sites:
        if site.path and site.shape.type in ("string", "integer") and tool.is_free(site.path):
            described = str(site.shape.keywords.get("description", ""))
            given = samples_in(site.shape.keywords)
            for value in takewhile(lambda each: each not in TEXTS, edge_values(site.shape)):
                if value in given or (isinstance(value, str) and value in described):
                    yield NamedValue(tool.name_at(site.path), value, "")


def values_in_call(sent: SentCall) -> list[NamedValue]:
    """Those of its result and its arguments, if it was carried out."""
    if not is_carried_out(sent.answer):
        return []
    return [*values_in_result(sent.name, payload_of(sent.answer)), *values_in_arguments(sent.name, sent.arguments)]


def _has_only_known_places(tool: FuzzedTool, arguments: JsonObject) -> bool:
    """A location for which the sandbox has no value is no site, and neither is a key that the schema does not list."""
    return all(tool.shapes_at(path) for path, value in scalars_in(arguments) if value is not None)
