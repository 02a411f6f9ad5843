"""The goals that a tool's tests have not reached, each with the test that would."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from harness.base.jsonvalues import JsonObject, put
from harness.base.text import some
from harness.coverage.arguments import Proposal, Proposer
from harness.coverage.parameters import Goal
from harness.coverage.printed_tests import TestNames, printed_test
from harness.coverage.totals import ToolTotals

_ORDER = ("call", "optional", "value", "failure", "pin")


class _SharedGap(NamedTuple):
    """Values of one enum share a gap and a test, as long as the other arguments stay the same."""

    goals: list[Goal]
    proposal: Proposal


def gaps_of(name: str, tool: ToolTotals, test_names: TestNames) -> Iterator[JsonObject]:
    missed = sorted((goal for goal in tool.goals() if goal not in tool.reached), key=lambda g: _ORDER.index(g.kind))
    for goals, proposal in _groups(missed, tool):
        goal, values = goals[0], [json.loads(each.value) for each in goals if each.value]
        imports, test = printed_test(name, tool, goal, proposal, values, test_names)
        yield {
            "kind": goal.kind,
            "argument": goal.argument,
            "values": values,
            "message": _message(goals),
            "imports": imports,
            "test": test,
        }


def _groups(missed: list[Goal], tool: ToolTotals) -> list[_SharedGap]:
    proposers = [Proposer(schema, tool) for schema in sorted(tool.schemas, key=lambda text: (-len(text), text))]
    groups: dict[tuple[str, ...], _SharedGap] = {}
    for goal in missed:
        proposer = next((each for each in proposers if goal in each.outline.goals), None)
        proposal = proposer.reaching(goal) if proposer else proposers[0].plain
        others = json.dumps(put(proposal.arguments, proposal.path, None)) if goal.value else ""
        groups.setdefault((goal.kind, goal.argument, others), _SharedGap([], proposal)).goals.append(goal)
    return list(groups.values())


def _message(goals: list[Goal]) -> str:
    argument = goals[0].argument
    return {
        "call": "never called",
        "optional": f"{argument} is never sent",
        "value": f"{argument} is never {some([goal.value for goal in goals])}",
        "failure": "never seen to fail",
        "pin": f"no expectation pins {argument}",
    }[goals[0].kind]
