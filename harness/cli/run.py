"""Run every test found, through pytest, with a summary per level and an HTML report. Other flags go to pytest."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.cli.outcome import Outcome
from harness.model.cassettes import RECORD_HELP, RECORD_MODES

EXAMPLE = "harness run scenarios -k order --record missing"


def configure(parser: ArgumentParser) -> None:
    parser.usage = "harness run [PATH ...] [options] [pytest's options]"
    parser.add_argument("--record", choices=RECORD_MODES, help=RECORD_HELP)
    parser.add_argument("--coverage", action="store_true", help="show what the suite never tests about each tool")
    parser.add_argument(
        "--min-coverage", metavar="FRACTION", type=float, help="show the coverage, and fail the run if it is lower"
    )
    parser.set_defaults(passed_on=[])


def run(arguments: Namespace) -> Outcome:
    from harness.plugin import LEVELS
    from harness.plugin.results import Results
    from harness.reports.formatting import outcomes

    results = Results(LEVELS)
    record = [f"--harness-record={arguments.record}"] if arguments.record else []
    coverage = ["--harness-coverage"] if arguments.coverage else []
    if arguments.min_coverage is not None:
        coverage.append(f"--harness-min-coverage={arguments.min_coverage}")
    status = run_pytest([*record, *coverage, *arguments.passed_on], [results])
    tests, levels = results.tests, results.by_level()
    only_listed = status == 0 and not tests  # as with --collect-only, which must not replace the last run's report
    if arguments.html is None and results.root and not only_listed:
        arguments.html = ""
    arguments.project = results.root
    findings = [found | {"test": test["id"]} for test in tests for found in test["findings"]]
    data = {"tests": len(tests), "levels": levels, "findings": findings}
    if results.coverage:
        data["coverage"] = results.coverage
    if rerecorded := [test["rerecorded"] for test in tests if "rerecorded" in test]:
        data["rerecorded"] = rerecorded
    has_levels = any(test["level"] for test in tests)
    lines = [f"{level:<10}{outcomes(counts)}" for level, counts in levels.items() if any(counts.values())]
    text = "\n".join(lines) if has_levels else ""
    return Outcome(results.exit_code(status), data, text, lambda: results.details(status))


def run_pytest(words: list[str], plugins: list[object]) -> int:
    import pytest

    from harness.plugin.session import AlwaysPrepare

    if str(Path.cwd()) not in sys.path:  # as `python -m pytest` does
        sys.path.insert(0, str(Path.cwd()))
    try:
        return pytest.main(["-p", "harness", *words], plugins=[AlwaysPrepare(), *plugins])
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return pytest.ExitCode.INTERRUPTED
