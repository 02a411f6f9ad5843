"""The coverage of a run, in its report."""

from collections.abc import Callable, Iterator

from harness.base.jsonvalues import JsonObject
from harness.coverage.text import gaps_by_test, gaps_in_brief, headline_of, imports_of, side_effects_in_words
from harness.reports.cases import GATES, case

COVERAGE_HEADER = ["Tool", "Covered", "Side effects", "Gaps"]
_MOST_GAPS = 5
_MOST_TESTS = 10


def with_coverage(part: JsonObject, coverage: JsonObject | None) -> JsonObject:
    """`part` is the report of the tests. A minimum that is missed joins its cases and its headline."""
    if not coverage:
        return part
    gates = [case(found["rule"], GATES, None, [found]) for found in coverage["findings"]]
    headline = "; ".join([part["headline"], *(found["message"] for found in coverage["findings"])])
    return part | {"headline": headline, "cases": [*gates, *part["cases"]], "tool_coverage": coverage}


def most_gaps_first(coverage: JsonObject) -> list[JsonObject]:
    return sorted(coverage["tools"], key=lambda tool: tool["covered"] - tool["total"])


def all_tests(coverage: JsonObject) -> str:
    """As one file of Python."""
    return "\n\n\n".join(["\n".join(imports_of(coverage["tools"])), *_tests_of(coverage)])


def coverage_rows(coverage: JsonObject, code: Callable[[str], str]) -> Iterator[list[str]]:
    """For Markdown, the tools with the most gaps first. `code` makes a user's text safe."""
    for tool in most_gaps_first(coverage):
        gaps = gaps_in_brief(tool)
        shown = ", ".join(map(code, gaps[:_MOST_GAPS]))
        if len(gaps) > _MOST_GAPS:
            shown += f" and {len(gaps) - _MOST_GAPS:,} more"
        yield [code(tool["tool"]), f"{tool['covered']:,} of {tool['total']:,}", side_effects_in_words(tool), shown]


def first_tests(coverage: JsonObject) -> str:
    """For Markdown, as one file of Python. Empty if there is no gap."""
    tests = _tests_of(coverage)
    parts = ["\n".join(imports_of(coverage["tools"])), *tests[:_MOST_TESTS]]
    if len(tests) > _MOST_TESTS:
        parts.append(f"# The HTML report has {len(tests) - _MOST_TESTS:,} more.")
    return "\n\n".join(parts)


def _tests_of(coverage: JsonObject) -> list[str]:
    return [test for tool in coverage["tools"] for test in gaps_by_test(tool)]


PAGE_FUNCTIONS = {
    "all_tests": all_tests,
    "most_gaps_first": most_gaps_first,
    "coverage_headline": headline_of,
    "gaps_by_test": gaps_by_test,
    "imports_of": imports_of,
    "side_effects_in_words": side_effects_in_words,
}
