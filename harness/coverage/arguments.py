"""Valid arguments that reach a goal, as near as can be to a call that the suite has seen work."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from harness.base.jsonvalues import MISSING, Json, JsonObject, KeyPath, put, value_at
from harness.base.patterns import PatternTimeout
from harness.base.schemas import BadSchema, validator_for
from harness.coverage.parameters import EACH_ITEM, EACH_KEY, Goal, outline_of
from harness.coverage.totals import ToolTotals

_PLACEHOLDER = "..."


class Proposal(NamedTuple):
    arguments: JsonObject
    path: KeyPath = ()
    """Of the value that reaches the goal."""
    is_valid: bool = True


class Proposer:
    """For one schema of a tool."""

    def __init__(self, schema_text: str, tool: ToolTotals) -> None:
        self.outline = outline_of(schema_text)
        self._schema = json.loads(schema_text)
        seen = [json.loads(example.arguments) for example in sorted(tool.examples.values())]
        self._seen = list(filter(self._is_valid, seen))

    @cached_property
    def plain(self) -> Proposal:
        if known := self._seen or self._made_up:
            return Proposal(known[0])
        root = self.outline.root
        names = [str(key) for key in root.members if key not in (*root.optional, EACH_KEY)]
        return Proposal(dict.fromkeys(names, _PLACEHOLDER), is_valid=not names)

    def reaching(self, goal: Goal) -> Proposal:
        for arguments in self._seen:
            if path := self._paths_in(arguments).get(goal):
                return Proposal(arguments, path)
        if goal not in self._made_up_by_goal:
            return self._forced(goal)
        made_up = self._made_up_by_goal[goal]
        for arguments in _grafts(self.plain.arguments, made_up):
            reaches_goal = self._paths_in(arguments).get(goal) == made_up.path
            if reaches_goal and self._is_valid(arguments) and not self.outline.mixes_branches(arguments):
                return Proposal(arguments, made_up.path)
        return made_up

    @cached_property
    def _made_up(self) -> list[JsonObject]:
        """The fuzzer's plainest arguments for each place, the plainest of all first."""
        from harness.fuzzing.inputs.space import InputSpace

        with suppress(BadSchema, PatternTimeout):
            sites = InputSpace(self._schema).sites
            chosen = [put(site.base, site.path, value) for site in sites for value in site.shape.choices or ()]
            return [site.base for site in sites] + list(filter(self._is_valid, chosen))
        return []

    @cached_property
    def _made_up_by_goal(self) -> dict[Goal, Proposal]:
        proposals: dict[Goal, Proposal] = {}
        for arguments in self._made_up:
            for goal, path in self._paths_in(arguments).items():
                proposals.setdefault(goal, Proposal(arguments, path))
        return proposals

    def _forced(self, goal: Goal) -> Proposal:
        """Where the fuzzer has no value, as for a schema that is not valid."""
        stand_ins: dict[str | int, str | int] = {EACH_ITEM: 0, EACH_KEY: "key"}
        path = tuple(stand_ins.get(key, key) for key in self.outline.goals[goal])
        value = json.loads(goal.value) if goal.value else _PLACEHOLDER
        arguments = _with_containers(self.plain.arguments, path, value)
        return Proposal(arguments, path, self.plain.is_valid and bool(goal.value) and self._is_valid(arguments))

    def _paths_in(self, arguments: JsonObject) -> dict[Goal, KeyPath]:
        return {found.goal: found.path for found in reversed([*self.outline.occurrences(arguments)])}

    def _is_valid(self, arguments: JsonObject) -> bool:
        with suppress(BadSchema):
            return not validator_for(self._schema).violations(arguments)
        return True


def _grafts(base: JsonObject, made_up: Proposal) -> Iterator[JsonObject]:
    """The base with more and more of what was made up: the value alone, its containers, and then all it lacks."""
    for depth in range(len(made_up.path), 0, -1):
        path = made_up.path[:depth]
        yield _with_containers(base, path, value_at(made_up.arguments, path))
    yield made_up.arguments | base | {str(made_up.path[0]): value_at(made_up.arguments, made_up.path[:1])}


def _with_containers(document: Json, path: KeyPath, value: Json) -> Json:
    """As `put`, but it makes the containers that are missing on the way."""
    if not path:
        return value
    key, inner = path[0], value_at(document, path[:1])
    item = _with_containers(None if inner is MISSING else inner, path[1:], value)
    if isinstance(key, str):
        return (document if isinstance(document, dict) else {}) | {key: item}
    items = list(document) if isinstance(document, list) else []
    items += [_PLACEHOLDER] * (key + 1 - len(items))
    items[key] = item
    return items
