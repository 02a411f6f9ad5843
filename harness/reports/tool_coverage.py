"""The coverage of a run, as the page and the Markdown summary both show it."""

from harness.base.jsonvalues import JsonObject
from harness.coverage.text import gaps_by_test, imports_of


def most_gaps_first(coverage: JsonObject) -> list[JsonObject]:
    return sorted(coverage["tools"], key=lambda tool: tool["covered"] - tool["total"])


def all_tests(coverage: JsonObject) -> str:
    """As one file of Python."""
    return "\n\n\n".join(["\n".join(imports_of(coverage["tools"])), *tests_of(coverage)])


def tests_of(coverage: JsonObject) -> list[str]:
    return [test for tool in coverage["tools"] for test in gaps_by_test(tool)]
