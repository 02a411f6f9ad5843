"""Tests whose cassettes are out of date each fail in one line, and each cause is told once at the end of the run."""

import shlex
from os.path import relpath
from typing import Any

import pytest

from harness.base.jsonvalues import JsonObject
from harness.base.text import count, printable
from harness.checks.rules.cassettes import CASSETTE_MISSING
from harness.model.cassettes.mismatches.causes import cause_lines, is_out_of_date, shared_causes
from harness.plugin.session import recording_command, settings_of

_IN_FULL = 2
"""The verbosity at which each failure keeps its own account."""


def shorten_failures(terminal: Any, reports: list[Any]) -> None:
    """Only the terminal is left to show them, so report files keep each in full."""
    found = _out_of_date(reports)
    if not found or terminal.verbosity >= _IN_FULL:
        return
    causes = shared_causes((report.nodeid, finding) for report, finding in found)
    for report, finding in found:
        numbers = [str(number) for number, cause in enumerate(causes, 1) if report.nodeid in cause.diffs]
        which = f"cause {', '.join(numbers)} under " if len(causes) > 1 else ""
        errors = dict.fromkeys(each["rule"] for each in report.harness["findings"] if each["severity"] == "error")
        others = [rule for rule in errors if rule != finding["rule"]]
        heading = f"{finding['rule']}  {finding['place']}".rstrip()
        also = f" (also {', '.join(others)})" if others else ""
        report.longrepr, report.sections = printable(f'{heading}: see {which}"{_title(found)}"{also}'), []


def print_causes(terminal: Any, reports: list[Any]) -> None:
    found = _out_of_date(reports)
    if not found:
        return
    config = terminal.config
    lines = cause_lines(shared_causes((report.nodeid, finding) for report, finding in found), "test")
    afresh = dict.fromkeys(report.nodeid for report, finding in found if finding.get("needs_all"))
    if afresh:
        command = recording_command(config, "all", [_from_here(config, test) for test in afresh])
        lines.append(
            f"to record {count(len(afresh), 'test')} afresh, which runs the tools again: {shlex.join(command)}"
        )
    if len(afresh) < len({report.nodeid for report, _ in found}):
        command = recording_command(config, "stale", list(config.invocation_params.args))
        if _are_all_missing(found):
            lines.append(f"script the model in these tests, or record them: {shlex.join(command)}")
        else:
            lines.append(f"if the change is meant, record again: {shlex.join(command)}")
    terminal.section(_title(found), red=True)
    terminal.write_line(printable(settings_of(config).redactor()("\n".join(lines))))


def _out_of_date(reports: list[Any]) -> list[tuple[Any, JsonObject]]:
    """Nothing for a single test, whose own failure says it all, nor for one that stopped early by its own fault."""
    failed = [report for report in reports if report.failed and report.harness["only_out_of_date"]]
    failed.sort(key=lambda report: report.nodeid)
    found = [(report, each) for report in failed for each in report.harness["findings"] if is_out_of_date(each)]
    return found if len({report.nodeid for report, _ in found}) > 1 else []


def _are_all_missing(found: list[tuple[Any, JsonObject]]) -> bool:
    return all(finding["rule"] == CASSETTE_MISSING.name for _, finding in found)


def _title(found: list[tuple[Any, JsonObject]]) -> str:
    return "missing cassettes" if _are_all_missing(found) else "out-of-date cassettes"


def _from_here(config: pytest.Config, test: str) -> str:
    file, separator, name = test.partition("::")
    return relpath(config.rootpath / file, config.invocation_params.dir) + separator + name
