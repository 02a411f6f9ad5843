"""Whole commands, from their start to their exit. The size is how often each is run."""

import subprocess
import sys
from pathlib import Path

_TEST = """
import sys

def test_nothing_heavy_is_loaded():
    assert not {"openai", "pandas", "vcr"} & sys.modules.keys()
"""


def pytest_run(size, meter, *flags):
    Path("test_plain.py").write_text(_TEST)
    _repeat([sys.executable, "-m", "pytest", "-q", "test_plain.py", *flags], "1 passed", size, meter)


def pytest_run_without_harness(size, meter):
    pytest_run(size, meter, "-p", "no:harness")


def harness_help(size, meter):
    _repeat([Path(sys.executable).with_name("harness"), "--help"], "usage: harness", size, meter)


def empty(size, meter):
    _repeat([sys.executable, "-c", ""], "", size, meter)


def _repeat(command, expected, size, meter):
    with meter():
        runs = [subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(size)]
    assert all(expected in run.stdout for run in runs)
