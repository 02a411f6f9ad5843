"""The minimum of `harness run --coverage`."""

from collections.abc import Iterator

from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule

LOW_COVERAGE = Rule("low-coverage", cause=Cause.NOT_MEASURED, hint="each gap comes with the test that closes it")


def low_coverage_findings(covered: int, total: int, minimum: float | None) -> Iterator[Finding]:
    if minimum is None:
        return
    if not total:
        message = "no test offered or called a tool, so there is no coverage to hold against the minimum"
        yield LOW_COVERAGE.finding(None, message, hint="run the agent in a test that has the `model` fixture")
    elif covered / total < minimum:
        message = f"the coverage is {percent_covered(covered, total)}, below the minimum of {100 * minimum:g}%"
        yield LOW_COVERAGE.finding(None, message)


def percent_covered(covered: int, total: int) -> str:
    """Rounded down, so that 100% means no gap."""
    return f"{1000 * covered // total / 10:g}%"
