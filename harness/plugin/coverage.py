"""`--harness-coverage`. Each test's evidence rides on its reports, and is added up where those arrive."""

import json
from collections.abc import Generator
from typing import Any

import pytest

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import printable
from harness.checks.expectations.unmet import EXPECTATION
from harness.checks.observing import Observed, noting_in
from harness.coverage.evidence import evidence_in
from harness.coverage.summary import summary_of
from harness.coverage.text import summary_lines
from harness.coverage.totals import SuiteTotals
from harness.plugin.results import Results
from harness.plugin.session import marked_settings, settings_of
from harness.reports.formatting import finding_text
from harness.reports.redaction import redacted
from harness.settings import Settings

_EVIDENCE = "harness_coverage"
"""The attribute of a report."""


def measure_coverage(config: pytest.Config) -> None:
    minimum = config.getoption("harness_min_coverage")
    try:
        if minimum is not None and not 0 <= minimum <= 1:
            raise UsageError(f"the minimum coverage is a fraction such as 0.9, not {minimum:g}")
        settings_of(config).redactor()
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None
    config.pluginmanager.register(CoverageObserver())
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(CoverageCollector(config, minimum))


class CoverageObserver:
    """A pytest plugin, for the process that runs the tests."""

    def __init__(self) -> None:
        self._observed = Observed()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, object, object]:
        with noting_in(self._observed):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        """Before the fixtures are torn down, since a matcher may need them, and once more afterwards."""
        report = yield
        is_under_way = report.when == "setup" and report.passed
        if not is_under_way and self._observed != Observed():
            observed = self._observed.take()
            with noting_in(None):
                tools = evidence_in(observed, _settings_of(item))
            is_made_up = "harness_trial" in getattr(item, "fixturenames", ())
            # As text, since xdist cannot carry every string that JSON can.
            setattr(report, _EVIDENCE, json.dumps({"tools": tools, "is_made_up": is_made_up}))
        return report


class CoverageCollector:
    """A pytest plugin, for the controller only."""

    def __init__(self, config: pytest.Config, minimum: float | None) -> None:
        self._config, self._minimum = config, minimum
        self._suite = SuiteTotals()
        self._running: dict[tuple[str, object], list[pytest.TestReport]] = {}
        self._summary: JsonObject | None = None

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        key = report.nodeid, getattr(report, "node", None)
        self._running.setdefault(key, []).append(report)
        if report.when == "teardown" or report.outcome == "rerun":  # type: ignore[comparison-overlap]
            self._add(self._running.pop(key))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        """A run that is cut short has no coverage to speak of. pytest takes its exit status from `testsfailed`."""
        result = yield
        if session.testscollected and not self._only_lists():
            self._summary = summary = self._summarise()
            for plugin in self._config.pluginmanager.get_plugins():
                if isinstance(plugin, Results):
                    plugin.coverage = summary
            if any(found["severity"] == "error" for found in summary["findings"]):
                session.testsfailed += 1
        return result

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._summary:
            return
        terminalreporter.section("harness coverage")
        for line in summary_lines(self._summary, every_test=terminalreporter.verbosity > 0):
            terminalreporter.write_line(printable(line))
        for found in self._summary["findings"]:
            terminalreporter.write_line(f"\n{finding_text(found)}", red=found["severity"] == "error")

    def _add(self, reports: list[pytest.TestReport]) -> None:
        self._suite.test_names.add(reports[0].location[2].partition("[")[0])
        can_pin = all(map(_has_simply_passed, reports))
        for report in reports:
            if text := vars(report).pop(_EVIDENCE, None):  # pytest keeps every report to the end of the run
                evidence = json.loads(text)
                self._suite.add(report.nodeid, evidence["tools"], can_pin=can_pin, is_made_up=evidence["is_made_up"])

    def _only_lists(self) -> bool:
        return any(self._config.getoption(name, False) for name in ("collectonly", "setuponly", "setupplan"))

    def _summarise(self) -> JsonObject:
        settings = settings_of(self._config)
        summary: JsonObject = redacted(summary_of(self._suite, settings, self._minimum), settings.redactor())
        return summary


def _settings_of(item: pytest.Item) -> Settings:
    try:
        return marked_settings(item)
    except UsageError:  # which is the test's to report
        return settings_of(item.config)


def _has_simply_passed(report: pytest.TestReport) -> bool:
    """Whether an unmet expectation would have failed the run. Under `xfail` or `expect_findings` it would not."""
    findings = getattr(report, "harness", {}).get("findings", ())
    is_excused = any(found["rule"] == EXPECTATION.name and found.get("was_expected") for found in findings)
    return report.passed and not hasattr(report, "wasxfail") and not is_excused
