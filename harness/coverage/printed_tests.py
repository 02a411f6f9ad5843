"""The Python source of the test that closes a gap."""

import json
import keyword
import re
from itertools import count

from harness.base.jsonvalues import Json, JsonObject, put
from harness.coverage.arguments import Proposal
from harness.coverage.parameters import Goal
from harness.coverage.totals import ToolTotals

_TAKEN = {"call", "model", "pytest", "run_agent", "say", "step", "value"}
"""The names that a test uses itself."""
_VALUE = object()
"""Stands for the parameter of a parametrized test."""


class TestNames:
    """Names that differ from each other and from the suite's, so that all tests can be pasted into any one file."""

    def __init__(self, taken: set[str]) -> None:
        self._taken = set(taken)
        self._by_source: dict[str, str] = {}

    def name_for(self, tool: str, goal: Goal, source: str) -> str:
        """Two gaps that one test closes get the same name."""
        if source not in self._by_source:
            endings = {"call": "", "failure": "fails", "value": f"values of {goal.argument}"}
            stem = _identifier(f"test {tool} {endings.get(goal.kind, f'with {goal.argument}')}").lower()
            candidates = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
            self._by_source[source] = name = next(each for each in candidates if each not in self._taken)
            self._taken.add(name)
        return self._by_source[source]


def printed_test(
    name: str, tool: ToolTotals, goal: Goal, proposal: Proposal, values: list[Json], names: TestNames
) -> tuple[list[str], str]:
    """Its imports and its source. Several values of an enum make it parametrized."""
    imports, decorator, parameters, arguments = ["from harness import call, say"], "", "model", proposal.arguments
    if len(values) > 1:
        imports.insert(0, "import pytest")
        decorator, parameters = f'@pytest.mark.parametrize("value", {_literal(values)})\n', "model, value"
        arguments = put(arguments, proposal.path, _VALUE)
    if goal.kind == "failure":
        set_up, more_imports = _fault(name, tool)
        answer, expectation = "That did not work.", f"expect_error_told({_literal(name)})"
    else:
        set_up, more_imports = _watch(name, tool)
        answer, expectation = "Anything else?", "expect(step)"
    lines = [
        f"step = {_call(name, arguments)}" + ("" if proposal.is_valid else "  # make these arguments valid"),
        set_up,
        f"model.consent({_literal(name)})" if "needs consent" in tool.facts else "",
        f"model.script(step, say({_literal(answer)}))",
        f"run_agent()  # {_how_to_run(tool)}",
        f"model.trace.{expectation}",
    ]
    body = "\n".join(f"    {line}" for line in lines if line)
    test_name = names.name_for(name, goal, decorator + body)
    return imports + more_imports, f"{decorator}def {test_name}({parameters}):\n{body}"


def _watch(name: str, tool: ToolTotals) -> tuple[str, list[str]]:
    """A line that follows the value into a tool with side effects, and its imports."""
    function, imports = _function(name, tool)
    return (f"model.watch({function})", imports) if function and tool.side_effects else ("", [])


def _fault(name: str, tool: ToolTotals) -> tuple[str, list[str]]:
    """A line that makes the tool fail, and its imports. It needs some function, so a guess is better than none."""
    function, imports = _function(name, tool)
    if not function and len(tool.namesakes) == 1:
        function, imports = _imported(name, *tool.namesakes)
    if function:
        return f'model.fault("exception", tool={function})', imports
    function = name if _variable_for(name) == name else f"{{{_literal(name)}: {_variable_for(name)}}}"
    return f'model.fault("exception", tool={function})  # import the function, or name an MCP tool as text', []


def _function(name: str, tool: ToolTotals) -> tuple[str, list[str]]:
    """How a test points at the tool, and the import for that. Both are empty where the suite has not shown it."""
    if tool.functions:
        return _imported(name, min(tool.functions, key=lambda each: (not each.endswith(f":{name}"), each)))
    return _literal(name) if "on a server" in tool.facts else "", []


def _imported(name: str, reference: str) -> tuple[str, list[str]]:
    module, _, qualified_name = reference.partition(":")
    imported, dot, method = qualified_name.partition(".")
    variable = _variable_for(imported if method else name)
    alias = "" if variable == imported else f" as {variable}"
    function = name if qualified_name == name == variable else f"{{{_literal(name)}: {variable}{dot}{method}}}"
    return function, [f"from {module} import {imported}{alias}"]


def _variable_for(name: str) -> str:
    """pytest would collect a function or a class whose name begins with "test"."""
    if _is_keyword_argument(name) and name not in _TAKEN and not name.startswith(("test", "Test")):
        return name
    return f"tool_{_identifier(name)}"


def _how_to_run(tool: ToolTotals) -> str:
    how = "with this tool on offer, as it is in no test yet"
    if tool.offered_in:
        how = "as in " + " ".join(tool.offered_in.test.split())
    return f"{how}; then confirm the call, if the agent holds it back" if "needs consent" in tool.facts else how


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
