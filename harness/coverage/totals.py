"""Add up the evidence of all tests. The result does not depend on their order."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from harness.base.jsonvalues import JsonObject
from harness.coverage.parameters import CALLED, FAILED, Goal, outline_of

CoverageFact = Literal["offered", "side effects", "harmless", "needs consent", "answer", "hand-off", "on a server"]
"""What some test has shown of a tool."""


class SeenCall(NamedTuple):
    """The least is the best for a new test to start from."""

    has_failed: bool
    is_made_up: bool
    test: str
    arguments: str


class OfferingTest(NamedTuple):
    """The least is the best to learn from how the agent is run."""

    is_made_up: bool
    lacks_a_passing_call: bool
    test: str


@dataclass
class ToolTotals:
    """The sum of each test's `ToolEvidence`."""

    schemas: set[str] = field(default_factory=set)
    facts: set[CoverageFact] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    namesakes: set[str] = field(default_factory=set)
    reached: set[Goal] = field(default_factory=set)
    examples: dict[frozenset[Goal], SeenCall] = field(default_factory=dict)
    offered_in: OfferingTest | None = None

    @property
    def is_counted(self) -> bool:
        """An answer tool is no tool, unless some test has seen the agent run it."""
        return bool(self.schemas) and ("answer" not in self.facts or CALLED in self.reached)

    @property
    def side_effects(self) -> bool | None:
        """None where nothing says."""
        if "side effects" in self.facts:
            return True
        return False if "harmless" in self.facts or self._is_a_frameworks_hand_off else None

    @property
    def _is_a_frameworks_hand_off(self) -> bool:
        return "hand-off" in self.facts and not self.functions

    def goals(self) -> list[Goal]:
        """Those of every schema that the tool has been seen with."""
        of_arguments = dict.fromkeys(goal for schema in sorted(self.schemas) for goal in outline_of(schema).goals)
        goals = [CALLED, *(goal for goal in of_arguments if goal.kind != "pin" or self.side_effects)]
        return goals if self._is_a_frameworks_hand_off else [*goals, FAILED]


class SuiteTotals:
    def __init__(self) -> None:
        self.tools: dict[str, ToolTotals] = defaultdict(ToolTotals)
        self.test_names: set[str] = set()
        """Of the suite's test functions. A pasted test with such a name would replace that one."""

    def add(self, test: str, evidence: JsonObject, *, can_pin: bool, is_made_up: bool) -> None:
        """`is_made_up` says that the harness chose the test's arguments."""
        for name, shown in evidence.items():
            tool = self.tools[name]
            tool.schemas.update(shown["schemas"])
            tool.facts.update(shown["facts"])
            tool.functions.update(shown["functions"])
            tool.namesakes.update(shown["namesakes"])
            reached = [Goal(*goal) for goal in shown["reached"]]
            tool.reached.update(goal for goal in reached if can_pin or goal.kind != "pin")
            for listed, has_failed, arguments in shown["examples"]:
                goals = frozenset(Goal(*goal) for goal in listed)
                seen = SeenCall(has_failed, is_made_up, test, json.dumps(arguments))
                tool.examples[goals] = min(seen, tool.examples.get(goals, seen))
            if "offered" in shown["facts"]:
                offering = OfferingTest(is_made_up, not (can_pin and reached), test)
                tool.offered_in = min(offering, tool.offered_in or offering)
