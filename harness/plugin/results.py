"""Gather one result per test from pytest's reports, on the controller when xdist is in use."""

from collections import Counter
from typing import Any

import pytest

from harness.base.jsonvalues import JsonObject
from harness.plugin import LEVELS

OUTCOMES = ("passed", "failed", "xfailed", "skipped")


class Results:
    """A pytest plugin."""

    def __init__(self) -> None:
        self.tests: dict[str, JsonObject] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        test = self.tests.setdefault(report.nodeid, _blank(report.nodeid))
        test["seconds"] += report.duration
        if test["outcome"] == "failed":
            return
        test |= getattr(report, "harness", {})
        if not report.passed:
            test["outcome"] = "xfailed" if hasattr(report, "wasxfail") else report.outcome
            test["message"] = _message(report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            failure = {"outcome": "failed", "message": report.longreprtext, "misused": True}
            self.tests[report.nodeid] = _blank(report.nodeid) | failure

    def by_level(self) -> dict[str, dict[str, int]]:
        """How many tests had each outcome. Tests with no level marker stand under "unmarked"."""
        counts = Counter((test["level"], test["outcome"]) for test in self.tests.values())
        levels = [*LEVELS, *([None] if any(level is None for level, _ in counts) else [])]
        return {level or "unmarked": {outcome: counts[level, outcome] for outcome in OUTCOMES} for level in levels}


def _blank(test_id: str) -> JsonObject:
    return {"id": test_id, "level": None, "outcome": "passed", "seconds": 0.0, "message": "", "findings": []}


def _message(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return str(report.wasxfail)
    return str(report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext)
