"""A suite's coverage as JSON, whose keys docs/guides/ci.md lists."""

from collections.abc import Iterator

from harness.base.jsonvalues import JsonObject
from harness.base.text import some
from harness.checks.rules.coverage import low_coverage_findings, percent_covered
from harness.checks.verdict import graded
from harness.coverage.gaps import gaps_of
from harness.coverage.parameters import outline_of
from harness.coverage.printed_tests import TestNames
from harness.coverage.totals import SuiteTotals, ToolTotals
from harness.settings import Settings


def summary_of(suite: SuiteTotals, settings: Settings, minimum: float | None) -> JsonObject:
    counted = {name: tool for name, tool in sorted(suite.tools.items()) if tool.is_counted}
    test_names = TestNames(suite.test_names)
    tools = [_tool_summary(name, tool, test_names) for name, tool in counted.items()]
    covered, total = sum(tool["covered"] for tool in tools), sum(tool["total"] for tool in tools)
    findings = graded(low_coverage_findings(covered, total, minimum), settings)
    return {
        "covered": covered,
        "total": total,
        "share": covered / total if total else None,
        "percent": percent_covered(covered, total) if total else None,
        "minimum": minimum,
        "tools": tools,
        "notes": list(_notes(counted)),
        "findings": [found.to_json() for found in findings],
    }


def _tool_summary(name: str, tool: ToolTotals, test_names: TestNames) -> JsonObject:
    goals = tool.goals()
    return {
        "tool": name,
        "side_effects": tool.side_effects,
        "covered": len(tool.reached.intersection(goals)),
        "total": len(goals),
        "gaps": list(gaps_of(name, tool, test_names)),
    }


def _notes(tools: dict[str, ToolTotals]) -> Iterator[str]:
    unknown = [name for name, tool in tools.items() if tool.side_effects is None and _has_arguments(tool)]
    if unknown:
        yield (
            "Nothing says whether these tools have side effects, "
            f"so arguments that no test expects are not counted as gaps: {some(unknown)}. "
            "Set side_effects to true or false under [tool.harness.tools.NAME]."
        )
    for name, tool in tools.items():
        for problem in sorted({outline_of(schema).problem for schema in tool.schemas} - {""}):
            yield f"{name}: {problem}."


def _has_arguments(tool: ToolTotals) -> bool:
    return any(outline_of(schema).root.members for schema in tool.schemas)
