"""Add up the evidence of all tests. The result does not depend on their order."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.base.jsonvalues import JsonObject, KeyPath
from harness.coverage.parameters import CALLED, FAILED, Goal, outline_of


class SeenCall(NamedTuple):
    """The least is the best for a new test to start from."""

    has_failed: bool
    is_made_up: bool
    test: str
    arguments: str


@dataclass
class ToolTotals:
    schemas: set[str] = field(default_factory=set)
    facts: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    reached: set[Goal] = field(default_factory=set)
    examples: dict[frozenset[Goal], SeenCall] = field(default_factory=dict)
    offered_in: tuple[bool, bool, str] | None = None
    """The best test to learn from how the agent is run, after what ranks it."""

    @property
    def is_counted(self) -> bool:
        """An answer tool is no tool, unless some test has seen the agent run it."""
        return bool(self.schemas) and ("answer" not in self.facts or CALLED in self.reached)

    @property
    def side_effects(self) -> bool | None:
        """None where nothing says."""
        if "side effects" in self.facts:
            return True
        return False if "harmless" in self.facts or ("hand-off" in self.facts and not self.functions) else None

    def goals(self) -> dict[Goal, KeyPath]:
        """Those of every schema that the tool has been seen with."""
        goals: dict[Goal, KeyPath] = {CALLED: ()}
        for schema in sorted(self.schemas):
            goals |= outline_of(schema).goals
        if "hand-off" not in self.facts or self.functions:
            goals[FAILED] = ()
        return {goal: keys for goal, keys in goals.items() if goal.kind != "pin" or self.side_effects}


class SuiteTotals:
    def __init__(self) -> None:
        self.tools: dict[str, ToolTotals] = defaultdict(ToolTotals)

    def add(self, test: str, evidence: JsonObject, *, can_pin: bool, is_made_up: bool) -> None:
        """`is_made_up` says that the harness chose the test's arguments."""
        for name, shown in evidence.items():
            tool = self.tools[name]
            tool.schemas.update(shown["schemas"])
            tool.facts.update(shown["facts"])
            tool.functions.update(shown["functions"])
            reached = [Goal(*goal) for goal in shown["reached"]]
            tool.reached.update(goal for goal in reached if can_pin or goal.kind != "pin")
            for listed, has_failed, arguments in shown["examples"]:
                goals = frozenset(Goal(*goal) for goal in listed)
                seen = SeenCall(has_failed, is_made_up, test, json.dumps(arguments))
                tool.examples[goals] = min(seen, tool.examples.get(goals, seen))
            if "offered" in shown["facts"]:
                ranked = (is_made_up, not (can_pin and reached), test)
                tool.offered_in = min(ranked, tool.offered_in or ranked)
