"""`harness init` and `harness cassettes`."""

import shutil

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


SUITE = """
import os, pytest
from tests.support.agent import Agent

def test_used(model):
    Agent().chat(os.environ.get("PROMPT", "Where is A1?"))

@pytest.mark.skipif("SKIP" in os.environ, reason="not today")
def test_skipped(model):
    Agent().chat("Where is A1?")
"""


def test_only_a_full_passing_run_deletes_and_only_what_no_test_owns(project, provider, cli, monkeypatch):
    monkeypatch.chdir(project.path)
    project.makepyfile(test_desk=SUITE, test_optional="import pytest\npytest.importorskip('absent')")
    project.runpytest("--harness-record=all").assert_outcomes(passed=2, skipped=1)
    folder, stale = project.path / "cassettes", ["test_desk/test_renamed.yaml", "test_gone/test_a.yaml"]
    for name in [*stale, "test_optional/test_a.yaml", "node.yaml"]:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(folder / "test_desk/test_used.yaml", folder / name)
    monkeypatch.setenv("SKIP", "1")

    assert cli("cassettes", "unused", "--json").json["unused"] == [f"cassettes/{name}" for name in stale]
    monkeypatch.setenv("PROMPT", "changed")
    assert cli("cassettes", "unused", "--delete").returncode == 2
    assert len(list(folder.rglob("*.yaml"))) == 6
    monkeypatch.delenv("PROMPT")
    cli("cassettes", "unused", "--delete")
    assert sorted(path.stem for path in folder.rglob("*.yaml")) == ["node", "test_a", "test_skipped", "test_used"]

    shown = cli("cassettes", "show", folder / "node.yaml").stdout.splitlines()
    assert [line.split()[0] for line in shown] == ["system", "user", "call", "result", "assistant"]
    assert shown[2] == 'call      [call_real] get_order({"order_id": "A1"})'
