"""Gather one result per test from pytest's reports, on the controller when xdist is in use."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pytest

from harness.base.errors import AGENT_WRONG, MISUSED, PASSED, PROVIDER_FAILED
from harness.base.jsonvalues import JsonObject

OUTCOMES = ("passed", "failed", "xfailed", "skipped")
_GATHERING = pytest.StashKey[bool]()
_TOLD_TO_WORKERS = "harness_gathering"
_NOISE = re.compile(r"\x1b\[[\d;]*m| at 0x[0-9a-fA-F]+(?=>)")
"""pytest's colours, and addresses, which differ from one process to the next."""


def is_gathered(config: pytest.Config) -> bool:
    """Whether a report will be made of this run, here or on the xdist controller."""
    return _GATHERING in config.stash or _TOLD_TO_WORKERS in getattr(config, "workerinput", {})


def plain(text: object) -> str:
    return _NOISE.sub("", str(text))


class Results:
    """A pytest plugin."""

    def __init__(self, levels: Iterable[str]) -> None:
        self._levels = list(levels)
        self.root: Path | None = None
        self.coverage: JsonObject | None = None
        self._tests: dict[str, JsonObject] = {}
        self._places: dict[str, tuple[str, int]] = {}

    def pytest_configure(self, config: pytest.Config) -> None:
        self.root, config.stash[_GATHERING] = config.rootpath, True

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_TOLD_TO_WORKERS] = True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.outcome not in OUTCOMES:  # another plugin will run the test again
            return
        test = self._test(report, report.location[1] or 0)
        test["seconds"] += report.duration
        _take_ours(test, getattr(report, "harness", {}), expected=hasattr(report, "wasxfail"))
        if not report.passed and test["outcome"] != "failed":
            test |= _ending(report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._test(report, 0).update(_ending(report), misused=report.failed)

    @property
    def tests(self) -> list[JsonObject]:
        """By file and line, whichever worker finished first."""
        return [self._tests[name] for name in sorted(self._tests, key=lambda name: (self._places[name], name))]

    def by_level(self) -> dict[str, dict[str, int]]:
        """How many tests had each outcome. Tests with no level marker stand under "unmarked"."""
        counts = Counter((test["level"], test["outcome"]) for test in self._tests.values())
        levels: list[str | None] = [*self._levels]
        if any(level is None for level, _ in counts):
            levels.append(None)
        return {level or "unmarked": {outcome: counts[level, outcome] for outcome in OUTCOMES} for level in levels}

    def exit_code(self, status: int) -> int:
        """pytest's 1 is any failed test. Its other codes mean a run that was cut short or found no test."""
        if status != pytest.ExitCode.TESTS_FAILED:
            return {0: PASSED, 3: PROVIDER_FAILED}.get(status, MISUSED)
        if any(test.get("misused") for test in self._tests.values()):
            return MISUSED
        return PROVIDER_FAILED if any(test.get("provider_failed") for test in self._tests.values()) else AGENT_WRONG

    def details(self, status: int) -> JsonObject:
        """What a report is built from."""
        cut_short = status in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)
        return {"results": self.tests, "levels": self.by_level(), "cut_short": cut_short, "coverage": self.coverage}

    def _test(self, report: Any, line: int) -> JsonObject:
        self._places[report.nodeid] = (report.nodeid.partition("::")[0], line)
        blank: JsonObject = {"id": report.nodeid, "level": None, "outcome": "passed", "seconds": 0.0, "findings": []}
        return self._tests.setdefault(report.nodeid, blank)


def _take_ours(test: JsonObject, ours: JsonObject, *, expected: bool) -> None:
    """Set-up, call and teardown each have a report. A timeline counts findings from the first of its own."""
    earlier = test["findings"]
    new = [found | {"was_expected": True} if expected else found for found in ours.get("findings", ())]
    test |= {key: value for key, value in ours.items() if value and key != "only_out_of_date"}
    test["findings"] = new + earlier if ours.get("timeline") else earlier + new


def _ending(report: Any) -> JsonObject:
    if hasattr(report, "wasxfail"):
        return {"outcome": "xfailed", "message": str(report.wasxfail)}
    if isinstance(report.longrepr, tuple):
        return {"outcome": report.outcome, "message": str(report.longrepr[2])}
    message = plain(report.longrepr).strip("\n")
    crash = getattr(report.longrepr, "reprcrash", None)
    last_error = re.findall(r"^E +(\w+: .*)", message, re.MULTILINE)[-1:]
    summary = (plain(crash.message) if crash else "".join(last_error) or message).partition("\n")[0]
    return {"outcome": report.outcome, "message": message, "summary": summary}
