"""`harness cassettes`."""

import os
import shutil

import pytest

SUITE = """
import os, pytest
from tests.support.agent import Agent

def test_used(model):
    Agent().chat(os.environ.get("PROMPT", "Where is A1?"))

@pytest.mark.skipif("SKIP" in os.environ, reason="not today")
def test_skipped(model):
    Agent().chat("Where is A1?")
"""


def test_only_a_full_passing_run_deletes_and_only_what_no_test_owns(project, provider, cli, monkeypatch, pytestconfig):
    """`unused` gets a process of its own, since its audit hook cannot be removed and would slow every later test."""
    monkeypatch.chdir(project.path)
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath), prepend=os.pathsep)
    project.makepyfile(test_desk=SUITE, test_optional="import pytest\npytest.importorskip('absent')")
    project.runpytest("--harness-record=all").assert_outcomes(passed=2, skipped=1)
    folder, stale = project.path / "cassettes", ["test_desk/test_renamed.yaml", "test_gone/test_a.yaml"]
    for name in [*stale, "test_optional/test_a.yaml", "node.yaml"]:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(folder / "test_desk/test_used.yaml", folder / name)
    monkeypatch.setenv("SKIP", "1")

    listed = cli("cassettes", "unused", "--json", warm=True)
    assert listed.json["unused"] == [f"cassettes/{name}" for name in stale]
    monkeypatch.setenv("PROMPT", "changed")
    assert cli("cassettes", "unused", "--delete", warm=True).returncode == 2
    assert len(list(folder.rglob("*.yaml"))) == 6
    monkeypatch.delenv("PROMPT")
    cli("cassettes", "unused", "--delete", warm=True)
    assert sorted(path.stem for path in folder.rglob("*.yaml")) == ["node", "test_a", "test_skipped", "test_used"]

    shown = cli("cassettes", "show", folder / "node.yaml").stdout.splitlines()
    assert [line.split()[0] for line in shown] == ["system", "user", "call", "result", "assistant"]
    assert shown[2] == 'call      [call_real] get_order({"order_id": "A1"})'


@pytest.mark.parametrize("options", ["", "-p xdist -n 2"], ids=["xdist is not loaded", "workers are asked for"])
def test_a_file_that_a_test_opens_is_in_use_whatever_xdist_is_set_to(cli, tmp_path, options):
    (tmp_path / "pyproject.toml").write_text(f"[tool.harness]\n[tool.pytest.ini_options]\naddopts = '{options}'")
    (tmp_path / "test_desk.py").write_text("def test_it(): open('cassettes/test_desk/opened.yaml').close()")
    (tmp_path / "cassettes/test_desk").mkdir(parents=True)
    for name in ("opened", "left"):
        (tmp_path / f"cassettes/test_desk/{name}.yaml").touch()
    assert cli("cassettes", "unused", "--json", warm=True).json["unused"] == ["cassettes/test_desk/left.yaml"]
