"""Commands that import the user's tools take them as projects keep them."""

import json
import os
from pathlib import Path

import pytest

TOOLS = """
import os
from types import SimpleNamespace

KEY = os.environ["ANTHROPIC_API_KEY"]  # as a client that is built at import does

class Shop:
    def share(self, people: int) -> float:
        return 10 / people

def held(function, **more):
    schema = {"type": "object", "properties": {"people": {"type": "integer"}}, "required": ["people"]}
    return [SimpleNamespace(name="split", description="Split a bill.", func=function, input_schema=schema, **more)]

objects, approved = held(Shop().share), held(Shop().share, needs_approval=True)
with_context, unbound = held(lambda context, people: 1), [Shop.share]
"""


@pytest.fixture(autouse=True)
def tools(cli, project, monkeypatch):
    monkeypatch.chdir(project.path)
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    project.makepyfile(my_tools=TOOLS)


def test_init_reads_a_frameworks_tools_with_no_key(cli):
    assert cli("init", "my_tools:objects").returncode == 0
    assert json.loads(Path("tests/agent/tools.json").read_text())[0]["function"]["name"] == "split"
    assert "ANTHROPIC_API_KEY" not in os.environ


def test_lint_reads_a_frameworks_tools_with_no_key(cli):
    assert "1 tool: 0 errors" in cli("lint", "my_tools:objects").stdout


def test_fuzz_runs_a_frameworks_tool_unless_it_needs_approval(cli):
    assert "ZeroDivisionError" in cli("fuzz", "my_tools:objects", "--examples", "0").stdout
    assert cli("fuzz", "my_tools:approved", "--examples", "0").returncode == 2


@pytest.mark.parametrize("command", ["init", "fuzz"])
@pytest.mark.parametrize(
    ("name", "problem"),
    [("Shop", "Shop needs an instance"), ("unbound", "Shop.share needs an instance"), ("with_context", "'context'")],
)
def test_a_tool_that_cannot_be_called_alone_is_refused(cli, command, name, problem):
    result = cli(command, f"my_tools:{name}")
    assert result.returncode == 2
    assert problem in result.stderr


@pytest.mark.parametrize("words", [["fuzz"], ["score", "cases.yaml", "--tools"]], ids=["fuzz", "score"])
def test_commands_that_may_need_a_cloud_account_hide_none(cli, project, monkeypatch, words):
    """A machine's role shows in no variable or file, and a `.env` in a folder above may name the region."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "CLOUDSDK_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(project.path))
    project.makepyfile(spy="import json, os, pathlib\npathlib.Path('seen').write_text(json.dumps(list(os.environ)))")
    Path("cases.yaml").write_text("- {id: a, prompt: Hi, expect: []}")
    cli(*words, "spy:tools")
    seen = json.loads(Path("seen").read_text())
    assert "ANTHROPIC_API_KEY" in seen
    assert not [name for name in seen if name.startswith(("AWS_", "GOOGLE_APPLICATION"))]
