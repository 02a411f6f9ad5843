"""`harness init`."""

import pytest

OWN_TOOLS = '''
from pathlib import Path
from typing import Literal
from harness import Executor

def send_mail(to: str, urgent: bool, kind: Literal["a", "b"]) -> str:
    """Send a mail."""
    Path("sent").touch()

listed, table, executor, number = [send_mail], {"mail": send_mail}, Executor([send_mail]), 3
'''


def test_init_writes_a_suite_that_passes_with_no_key(cli, tmp_path):
    assert cli("init").returncode == 0
    levels = cli("run", "--json", fresh=True).json["levels"]
    assert [(counts["passed"], sum(counts.values())) for counts in levels.values()] == [(4, 4), (2, 2), (1, 1)]
    (tmp_path / "out.jsonl").write_text('{"id": "first", "tool_calls": []}\n{"id": "no-tool-needed", "tool_calls": []}')
    scored = cli("score", "tests/agent/cases.yaml", "--tools", "tests/agent/tools.json", "--outputs", "out.jsonl")
    assert "50.0%" in scored.stdout


@pytest.mark.parametrize("name", ["listed", "table", "executor", "send_mail"])
def test_init_writes_tests_for_the_users_tools_that_never_run_them(project, cli, name, monkeypatch):
    monkeypatch.chdir(project.path)
    project.makepyfile(my_tools=OWN_TOOLS)
    assert cli("init", f"my_tools:{name}").returncode == 0
    project.runpytest().assert_outcomes(passed=6, skipped=1)
    assert not (project.path / "sent").exists()
    assert cli("init", "my_tools:number").returncode == 2


def test_init_never_touches_a_file(cli, tmp_path):
    mine = {"pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["checks"]', "checks/agent/cases.yaml": "mine"}
    (tmp_path / "checks/agent").mkdir(parents=True)
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    assert "[tool.harness]" in cli("init").stdout
    assert {name: (tmp_path / name).read_text() for name in mine} == mine
    assert (tmp_path / "checks/agent/conftest.py").exists()
    assert cli("init", "--json").json["written"] == []
