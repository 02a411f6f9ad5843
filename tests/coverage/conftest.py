import json
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest

HEAD = """\
import pytest
from harness import CheckFailed, Executor, Model, ToolError, call, match, say, tool
from tests.coverage.agent import converse, definition
"""


@pytest.fixture
def measure(project, request):
    """Run some tests with coverage. `gaps` has each tool's messages."""

    def run(source, *flags):
        path = project.makepyfile(**{request.node.originalname: HEAD + dedent(source)})
        return measured(project.runpytest(path, "--harness-coverage", "--harness-report-json=r.json", *flags))

    return run


@pytest.fixture
def measure_project(project):
    return lambda *flags: measured(project.runpytest("--harness-coverage", "--harness-report-json=r.json", *flags))


def measured(result):
    coverage = json.loads(Path("r.json").read_text(encoding="utf-8"))["tool_coverage"]
    gaps = {tool["tool"]: [gap["message"] for gap in tool["gaps"]] for tool in coverage["tools"]}
    return SimpleNamespace(result=result, coverage=coverage, gaps=gaps)
