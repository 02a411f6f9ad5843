"""The places in a tool's arguments, with the alternatives of each merged, and the goals that they set a suite."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from harness.base.jsonvalues import Json, JsonObject, KeyPath, equal
from harness.base.schemas import BadSchema
from harness.fuzzing.inputs.flattening import Flattener
from harness.fuzzing.inputs.shapes import KEYWORDS, type_of

EACH_ITEM, EACH_KEY = "[]", "*"
MAX_PARAMETERS = 2000
_MAX_DEPTH = 40
_CONTENTS = ("properties", "patternProperties", "additionalProperties", "items", "prefixItems")


class Goal(NamedTuple):
    """One thing that a suite should show of a tool."""

    kind: Literal["call", "optional", "value", "failure", "pin"]
    argument: str = ""
    value: str = ""
    """As JSON."""


CALLED, FAILED = Goal("call"), Goal("failure")


@dataclass(eq=False)
class ParameterNode:
    keys: KeyPath = ()
    values: list[Json] = field(default_factory=list)
    """Those that an `enum` or a `const` lists, less null."""
    is_closed: bool = False
    """Whether it takes no others."""
    holds_a_value: bool = False
    """Whether it may be anything but a container that the schema describes."""
    members: dict[str | int, "ParameterNode"] = field(default_factory=dict)
    """By name or position, EACH_KEY or EACH_ITEM. In a recursive schema a member is a ParameterNode further out."""
    optional: list[str] = field(default_factory=list)
    """The members that may be left out or be null."""
    branches: list[set[str | int]] = field(default_factory=list)
    """The members of each alternative."""

    @property
    def is_constant(self) -> bool:
        return self.is_closed and len(self.values) < 2

    def goal(self, kind: Literal["value", "pin"], value: Json = None) -> Goal:
        return Goal(kind, written(self.keys), json.dumps(value, ensure_ascii=False) if kind == "value" else "")

    def goal_to_send(self, member: str) -> Goal:
        return Goal("optional", written((*self.keys, member)))


class Occurrence(NamedTuple):
    """A place in some arguments that bears on a goal. A pin takes an expectation as well."""

    goal: Goal
    path: KeyPath
    parameter: ParameterNode


@dataclass
class Outline:
    root: ParameterNode = field(default_factory=ParameterNode)
    goals: dict[Goal, KeyPath] = field(default_factory=dict)
    """Each with the keys that lead to its place."""
    problem: str = ""
    """Why goals may be missing."""

    def occurrences(self, arguments: JsonObject) -> Iterator[Occurrence]:
        for parameter, path, value in self._places_in(arguments):
            goals = [parameter.goal("value", listed) for listed in parameter.values if equal(listed, value)]
            if value is not None and not (parameter.members and isinstance(value, dict | list)):
                goals.append(parameter.goal("pin"))
            yield from (Occurrence(goal, path, parameter) for goal in goals if goal in self.goals)
            for key, member, item in _members_in(parameter, value):
                if key in parameter.optional and item is not None:
                    yield Occurrence(parameter.goal_to_send(str(key)), (*path, key), member)

    def mixes_branches(self, arguments: JsonObject) -> bool:
        """As a card with an IBAN does. A schema mostly allows that, and the tool then drops the stray member."""
        for parameter, _, value in self._places_in(arguments):
            known = value.keys() & parameter.members.keys() if isinstance(value, dict) else set()
            if known and not any(known <= branch for branch in parameter.branches):
                return True
        return False

    def _places_in(self, arguments: JsonObject) -> Iterator[tuple[ParameterNode, KeyPath, Json]]:
        waiting: deque[tuple[ParameterNode, KeyPath, Json]] = deque([(self.root, (), arguments)])
        while waiting:
            parameter, path, value = waiting.popleft()
            yield parameter, path, value
            waiting.extend((member, (*path, key), item) for key, member, item in _members_in(parameter, value))


def written(keys: KeyPath) -> str:
    """As in "items[].size"."""
    parts = (key if key == EACH_ITEM else f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
    return "".join(map(str, parts)).removeprefix(".")


@lru_cache(maxsize=4096)
def outline_of(schema_text: str) -> Outline:
    outline = Outline()
    try:
        _fill_in(outline, json.loads(schema_text))
    except BadSchema as error:
        return Outline(problem=f"its schema could not be read: {error}")
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError):  # a keyword of the wrong shape
        return Outline(problem="its schema could not be read; `harness lint` says why")
    return outline


def _fill_in(outline: Outline, schema: JsonObject) -> None:
    """Level by level, so that the limit cuts off what lies deepest."""
    flattener = Flattener(schema)

    def alternatives_of(schemas: list[Json]) -> list[JsonObject]:
        return [found.keywords for each in schemas for found in flattener.alternatives(each, ())]

    top = alternatives_of([schema])
    waiting = deque([(outline.root, top, {_contents_of(top): outline.root})])
    made = 0
    while waiting:
        parameter, alternatives, outer = waiting.popleft()
        parameter.branches = [set(_member_schemas([each])) for each in alternatives]
        for key, schemas in _member_schemas(alternatives).items():
            inner = alternatives_of(schemas)
            if not _not_null(inner):
                continue
            if made >= MAX_PARAMETERS or len(parameter.keys) >= _MAX_DEPTH:
                outline.problem = f"only {made:,} of its parameters are counted, the outermost first"
                break
            if _is_optional(key, alternatives, inner):
                parameter.optional.append(str(key))
                outline.goals[parameter.goal_to_send(str(key))] = (*parameter.keys, key)
            contents = _contents_of(inner)
            if contents and contents in outer:
                parameter.members[key] = outer[contents]
                continue
            made += 1
            member = parameter.members[key] = _parameter((*parameter.keys, key), _not_null(inner))
            outline.goals |= dict.fromkeys(_own_goals(member), member.keys)
            waiting.append((member, inner, outer | {contents: member}))


def _parameter(keys: KeyPath, alternatives: list[JsonObject]) -> ParameterNode:
    listed = [value for each in alternatives for value in _enum_of(each)]
    return ParameterNode(
        keys,
        values=list({json.dumps(value): value for value in listed}.values()),
        is_closed=all(map(_enum_of, alternatives)),
        holds_a_value=not all(_member_schemas([each]) for each in alternatives),
    )


def _own_goals(parameter: ParameterNode) -> Iterator[Goal]:
    if not parameter.is_constant:
        yield from (parameter.goal("value", value) for value in parameter.values)
        if parameter.holds_a_value:
            yield parameter.goal("pin")


def _enum_of(keywords: JsonObject) -> list[Json]:
    """A value that its own `type` refuses can never be sent."""
    values = [value for value in keywords.get("enum") or () if value is not None]
    return [value for value in values if any(_may_be(name, keywords) for name in _types_of(value))]


def _types_of(value: Json) -> set[str]:
    return {"integer", "number"} if type_of(value) in ("integer", "number") else {type_of(value)}


def _not_null(alternatives: list[JsonObject]) -> list[JsonObject]:
    return [each for each in alternatives if each.get("type") != ["null"] and each.get("enum") != [None]]


def _is_optional(key: str | int, around: list[JsonObject], own: list[JsonObject]) -> bool:
    """In strict mode every argument is required, and an optional one is written as one that may be null."""
    if isinstance(key, int) or key in (EACH_ITEM, EACH_KEY):
        return False
    required = [each.get("required") for each in _not_null(around)]
    may_be_null = any("null" in each.get("type", ()) or None in (each.get("enum") or ()) for each in own)
    return may_be_null or not all(isinstance(names, list) and key in names for names in required)


def _member_schemas(alternatives: list[JsonObject]) -> dict[str | int, list[Json]]:
    schemas: dict[str | int, list[Json]] = {}
    for keywords in alternatives:
        members: list[tuple[str | int, Json]] = []
        if _may_be("object", keywords):
            members += (keywords.get("properties") or {}).items()
            others = [*(keywords.get("patternProperties") or {}).values(), keywords.get("additionalProperties")]
            members += [(EACH_KEY, schema) for schema in others if _says_something(schema)]
        if _may_be("array", keywords):
            members += enumerate(keywords.get("prefixItems") or ())
            if _says_something(keywords.get("items")):
                members.append((EACH_ITEM, keywords["items"]))
        for key, schema in members:
            schemas.setdefault(key, []).append(schema)
    return schemas


def _may_be(name: str, keywords: JsonObject) -> bool:
    """A type that JSON Schema lacks, such as "dict", rules nothing out."""
    return "type" not in keywords or any(each == name or each not in KEYWORDS for each in keywords["type"])


def _says_something(schema: Json) -> bool:
    return isinstance(schema, dict) and bool(schema)


def _contents_of(alternatives: list[JsonObject]) -> str:
    """The same for two places with the same members, which is how recursion shows. Empty where there are none."""
    containers = (each for each in alternatives if _member_schemas([each]))
    return "".join(json.dumps([each.get(keyword) for keyword in _CONTENTS]) for each in containers)


def _members_in(parameter: ParameterNode, value: Json) -> Iterator[tuple[str | int, ParameterNode, Json]]:
    if isinstance(value, dict | list):
        other = parameter.members.get(EACH_KEY if isinstance(value, dict) else EACH_ITEM)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if member := parameter.members.get(key, other):
                yield key, member, item
