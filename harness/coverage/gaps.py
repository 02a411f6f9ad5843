"""The goals that a tool's tests have not reached, each with the test that would."""

import json
import keyword
import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import some
from harness.coverage.arguments import Proposal, Proposer
from harness.coverage.parameters import Goal
from harness.coverage.totals import ToolTotals
from harness.fuzzing.inputs.examples import put

_ORDER = ("call", "optional", "value", "failure", "pin")
_TAKEN = {"call", "model", "pytest", "run_agent", "say", "step", "value"}
"""The names that a test uses itself."""
_VALUE = object()
"""Stands for the parameter of a parametrized test."""


class _SharedGap(NamedTuple):
    """Values of one enum share a gap and a test, as long as the other arguments stay the same."""

    goals: list[Goal]
    proposal: Proposal


def gaps_of(name: str, tool: ToolTotals, test_names: dict[str, str]) -> Iterator[JsonObject]:
    """`test_names` holds the name of each test so far, by its text, so that all can be pasted into one file."""
    missed = sorted((goal for goal in tool.goals() if goal not in tool.reached), key=lambda g: _ORDER.index(g.kind))
    for goals, proposal in _groups(missed, tool):
        goal, values = goals[0], [json.loads(each.value) for each in goals if each.value]
        imports, decorator, body = _test_parts(name, tool, goal, proposal, values)
        test_name = _test_name(name, goal, decorator + body, test_names)
        yield {
            "kind": goal.kind,
            "argument": goal.argument,
            "values": values,
            "message": _message(goals),
            "imports": imports,
            "test": f"{decorator}def {test_name}({'model, value' if decorator else 'model'}):\n{body}",
        }


def _groups(missed: list[Goal], tool: ToolTotals) -> list[_SharedGap]:
    proposers = [Proposer(schema, tool) for schema in sorted(tool.schemas, key=lambda text: (-len(text), text))]
    groups: dict[tuple[str, ...], _SharedGap] = {}
    for goal in missed:
        proposer = next((each for each in proposers if goal in each.outline.goals), None)
        proposal = proposer.reaching(goal) if proposer else proposers[0].plain
        others = _literal(put(proposal.arguments, proposal.path, _VALUE)) if goal.value else ""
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


def _test_parts(
    name: str, tool: ToolTotals, goal: Goal, proposal: Proposal, values: list[Json]
) -> tuple[list[str], str, str]:
    """Its imports, its decorator and its body."""
    imports, decorator, arguments = ["from harness import call, say"], "", proposal.arguments
    if len(values) > 1:
        imports.insert(0, "import pytest")
        decorator = f'@pytest.mark.parametrize("value", {_literal(values)})\n'
        arguments = put(arguments, proposal.path, _VALUE)
    function, function_import = _function(name, tool)
    lines = [f"step = {_call(name, arguments)}" + ("" if proposal.is_valid else "  # make these arguments valid")]
    if goal.kind == "failure":
        lines.append(f'model.fault("exception", tool={function})' if function else _fault_to_complete(name))
    elif function and tool.side_effects:  # then the value is also followed into the tool
        lines.append(f"model.watch({function})")
    if function_import and len(lines) > 1:
        imports.append(function_import)
    if "needs consent" in tool.facts:
        lines.append(f"model.consent({_literal(name)})")
    answer, expectation = "Anything else?", "expect(step)"
    if goal.kind == "failure":
        answer, expectation = "That did not work.", f"expect_error_told({_literal(name)})"
    lines.append(f"model.script(step, say({_literal(answer)}))")
    lines.append(f"run_agent()  # {_how_to_run(tool)}")
    lines.append(f"model.trace.{expectation}")
    return imports, decorator, "\n".join(f"    {line}" for line in lines)


def _function(name: str, tool: ToolTotals) -> tuple[str, str]:
    """How a test points at the tool, and the import for that. Both are empty where the suite has not shown it."""
    if not tool.functions:
        return _literal(name) if "on a server" in tool.facts else "", ""
    references = [reference.partition(":")[::2] for reference in sorted(tool.functions)]
    module, function = min(references, key=lambda reference: reference[1] != name)
    variable = _variable_for(name)
    if function == name == variable:
        return function, f"from {module} import {function}"
    alias = "" if variable == function else f" as {variable}"
    return f"{{{_literal(name)}: {variable}}}", f"from {module} import {function}{alias}"


def _variable_for(name: str) -> str:
    """pytest would collect a function whose name begins with "test"."""
    if _is_keyword_argument(name) and name not in _TAKEN and not name.startswith("test"):
        return name
    return f"tool_{_identifier(name)}"


def _fault_to_complete(name: str) -> str:
    variable = _variable_for(name)
    tool = name if variable == name else f"{{{_literal(name)}: {variable}}}"
    return f'model.fault("exception", tool={tool})  # import the function, or name an MCP tool as text'


def _how_to_run(tool: ToolTotals) -> str:
    how = "with this tool on offer, as it is in no test yet"
    if tool.offered_in:
        how = "as in " + " ".join(tool.offered_in[-1].split())
    return f"{how}; then confirm the call, if the agent holds it back" if "needs consent" in tool.facts else how


def _test_name(tool: str, goal: Goal, text: str, taken: dict[str, str]) -> str:
    endings = {"call": "", "failure": "fails", "value": f"values of {goal.argument}"}
    stem = _identifier(f"test {tool} {endings.get(goal.kind, f'with {goal.argument}')}").lower()
    if text not in taken:
        names = set(taken.values())
        candidates = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(names) + 2))
        taken[text] = next(candidate for candidate in candidates if candidate not in names)
    return taken[text]


def _identifier(text: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", text))


def _call(name: str, arguments: JsonObject) -> str:
    parts = [f"{key}={_literal(value)}" for key, value in arguments.items() if _is_keyword_argument(key)]
    if others := {key: value for key, value in arguments.items() if not _is_keyword_argument(key)}:
        parts.append(f"**{_literal(others)}")
    return f"call({', '.join([_literal(name), *parts])})"


def _is_keyword_argument(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name)


def _literal(value: Json) -> str:
    """As Python, with double quotes."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return "value" if value is _VALUE else repr(value)
