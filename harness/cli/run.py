"""Run every test found, through pytest, with a summary per level. Paths and other flags go to pytest as they are."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.base.errors import AGENT_WRONG, MISUSED, PASSED, PROVIDER_FAILED
from harness.base.jsonvalues import JsonObject
from harness.cli.outcome import Outcome

EXAMPLE = "harness run scenarios -k order --record missing"
_WORDS = {"xfailed": "failed as expected"}


def configure(parser: ArgumentParser) -> None:
    parser.usage = "harness run [PATH ...] [options] [pytest's options]"
    parser.add_argument(
        "--record", choices=("none", "missing", "all"), help="which cassettes to record (default: none)"
    )
    parser.set_defaults(passed_on=[])


def run(arguments: Namespace) -> Outcome:
    import pytest

    from harness.plugin.results import Results

    if str(Path.cwd()) not in sys.path:  # as `python -m pytest` does
        sys.path.insert(0, str(Path.cwd()))
    results = Results()
    record = [f"--harness-record={arguments.record}"] if arguments.record else []
    status = pytest.main(["-p", "harness", *record, *arguments.passed_on], plugins=[results])
    tests, levels = list(results.tests.values()), results.by_level()
    findings = [found | {"test": test["id"]} for test in tests for found in test["findings"]]
    data = {"tests": len(tests), "levels": levels, "findings": findings}
    text = "\n".join(f"{level:<10}{_tally(counts)}" for level, counts in levels.items()) if tests else ""
    return Outcome(_exit_code(status, tests), data, text, lambda: {"results": tests})


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{number} {_WORDS.get(word, word)}" for word, number in counts.items() if number) or "no tests"


def _exit_code(status: int, tests: list[JsonObject]) -> int:
    """pytest's 1 is any failed test. Its other codes mean a run that was cut short or found no test."""
    if status != 1:
        return {0: PASSED, 3: PROVIDER_FAILED}.get(status, MISUSED)
    if any(test.get("misused") for test in tests):
        return MISUSED
    return PROVIDER_FAILED if any(test.get("provider_failed") for test in tests) else AGENT_WRONG
