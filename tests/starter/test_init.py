"""`harness init`."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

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
    assert "/report.html" in (tmp_path / "reports/.gitignore").read_text()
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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\ntestpaths =\n  spec\n  other\nlog_format = %(message)s"),
        ("tox.ini", "[tox]\n[pytest]\ntestpaths = spec\npython_files = *_spec.py"),
        ("setup.cfg", "[tool:pytest]\ntestpaths = sp*"),
        ("pyproject.toml", '[tool.pytest.ini_options]\npython_files = ["tests.py", "check_*.py"]'),
    ],
)
def test_the_suite_is_collected_under_the_projects_own_pytest_settings(project, cli, monkeypatch, name, text):
    monkeypatch.chdir(project.path)
    Path("pyproject.toml").write_text("")
    Path("spec").mkdir()
    Path(name).write_text(text)
    assert cli("init").returncode == 0
    project.runpytest().assert_outcomes(passed=7)
    assert "pythonpath" not in Path("pyproject.toml").read_text()


def test_a_file_that_configures_only_other_tools_does_not_count_as_pytests(cli):
    Path("setup.cfg").write_text("[flake8]\nmax-line-length = 100")
    assert cli("init").returncode == 0
    assert tomllib.loads(Path("pyproject.toml").read_text())["tool"]["pytest"]["ini_options"] == {"pythonpath": ["."]}
    Path("setup.cfg").write_text("no section")
    Path("pyproject.toml").unlink()
    done = cli("init")
    assert done.returncode == 2 and "setup.cfg: not a valid INI file" in done.stderr


def test_init_changes_no_file_but_the_project(cli, tmp_path):
    mine = {"checks/agent/cases.yaml": "mine", ".github/workflows/agent-tests.yml": "mine too"}
    for name, text in mine.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "pyproject.toml").write_text('[tool.pytest.ini_options]\ntestpaths = ["checks"]')
    assert "added [tool.harness] to pyproject.toml" in cli("init", "--ci").stdout
    assert {name: (tmp_path / name).read_text() for name in mine} == mine
    assert (tmp_path / "checks/agent/conftest.py").exists()
    again = cli("init", "--ci", "--json").json
    assert again["written"] == again["changed"] == []


@pytest.mark.parametrize(
    "before",
    [
        b"",
        b'[project]\nname = "shop"  # no last newline',
        b'\xef\xbb\xbf[project]\r\nname = "caf\xc3\xa9"\r\n',
        b"# [tool.harness] is to come\n[tool.harnessed]\nx = 1\n",
        b"[tool]\nruff.line-length = 100\n",
    ],
)
def test_the_settings_are_added_and_every_byte_is_kept(cli, tmp_path, before):
    real, link = tmp_path / "real.toml", tmp_path / "pyproject.toml"
    real.write_bytes(before)
    link.symlink_to(real)
    assert cli("init", "--json").json["changed"] == ["pyproject.toml"]
    after = real.read_bytes()
    assert after.startswith(before) and link.is_symlink()
    assert tomllib.loads(after.decode("utf-8-sig"))["tool"]["harness"]["cassettes"] == "cassettes"
    assert after.count(b"\r\n") == (after.count(b"\n") if b"\r\n" in before else 0)


@pytest.mark.parametrize(
    "before", ["[tool.harness.rules]\n", "[tool]\nharness.timeout = 5\n", '[tool."harness"]\n', "tool = {ruff = {}}\n"]
)
def test_a_project_that_has_settings_or_cannot_take_them_is_kept(cli, before):
    Path("pyproject.toml").write_text(before)
    done = cli("init")
    assert done.returncode == 0 and "kept  pyproject.toml" in done.stdout
    assert ("inline table" in done.stdout) == before.startswith("tool =")
    assert Path("pyproject.toml").read_text() == before


def test_a_broken_project_file_is_named_and_nothing_is_written(cli, tmp_path):
    Path("pyproject.toml").write_text("[project\n")
    done = cli("init", "--folder", "checks")
    assert done.returncode == 2 and "pyproject.toml: not valid TOML" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["pyproject.toml"]


def job_in(repository):
    return yaml.safe_load((repository / ".github/workflows/agent-tests.yml").read_text())["jobs"]["test"]


@pytest.mark.parametrize(
    ("files", "installed"),
    [
        ({}, []),
        ({"requirements.txt": "openai"}, ["-r", "requirements.txt"]),
        ({"pyproject.toml": '[project]\nname = "app"'}, ["-r", "pyproject.toml"]),
        ({"pyproject.toml": "[build-system]\n[dependency-groups]\ndev = []"}, ["-e", ".", "--group", "dev"]),
        (
            {"pyproject.toml": "[project]\n[build-system]\n[tool.poetry]\npackage-mode=false"},
            ["-r", "pyproject.toml"],
        ),
    ],
)
def test_the_workflow_installs_the_project_and_the_harness_from_its_source(cli, tmp_path, files, installed):
    for name, text in files.items():
        Path(name).write_text(text)
    assert cli("init").returncode == 0 and not Path(".github").exists()
    cli("init", "--ci")
    script = 'pip() { :; }; uv() { echo "$@"; }\n' + job_in(tmp_path)["steps"][2]["run"]

    def install(source):
        return subprocess.run(
            ["/bin/sh", "-ec", script], env={"HARNESS_SOURCE": source}, capture_output=True, text=True
        )

    assert install("git+URL").stdout.split() == ["pip", "install", "--system", *installed, "git+URL"]
    assert install("").returncode != 0 and "set the repository variable" in install("").stderr


def test_the_workflow_goes_to_the_top_of_the_repository(cli, tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (project := tmp_path / "services/desk: #1").mkdir(parents=True)
    monkeypatch.chdir(project)
    cli("init", "--ci")
    assert job_in(tmp_path)["defaults"]["run"]["working-directory"] == "services/desk: #1"
    assert job_in(tmp_path)["steps"][-1]["with"]["path"] == "services/desk: #1/reports"


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://me:secret@git.example/harness.git", "git+https://git.example/harness.git@abc123"),
        ("file:///clones/harness", "${{ vars.HARNESS_SOURCE }}"),
    ],
)
def test_the_workflow_pins_the_commit_that_is_installed(cli, tmp_path, monkeypatch, url, source):
    (installed := tmp_path / "site/toolcall_harness-0.1.0.dist-info").mkdir(parents=True)
    (installed / "METADATA").write_text("Name: toolcall-harness\nVersion: 0.1.0\n")
    (installed / "direct_url.json").write_text(json.dumps({"url": url, "vcs_info": {"commit_id": "abc123"}}))
    monkeypatch.syspath_prepend(installed.parent)
    assert ("set the repository variable" in cli("init", "--ci").stdout) == source.startswith("$")
    assert job_in(tmp_path)["steps"][2]["env"] == {"HARNESS_SOURCE": source}


def test_a_new_project_inside_another_ignores_its_own_reports(cli, tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text('[tool.harness]\nreports = "out"\n')
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    assert cli("init").returncode == 0
    assert [path.parent.name for path in tmp_path.rglob(".gitignore")] == ["reports"]


@pytest.mark.parametrize(
    ("parent", "expected"), [("", {"ini_options": {"pythonpath": ["."]}}), ("[tool.pytest]", None)]
)
def test_plain_pytest_can_import_a_flat_project_unless_it_has_settings(cli, tmp_path, monkeypatch, parent, expected):
    (tmp_path / "pyproject.toml").write_text(parent)
    project = tmp_path / "desk/pyproject.toml"
    project.parent.mkdir()
    project.write_text('[project]\nname = "desk"\n')
    monkeypatch.chdir(project.parent)
    assert cli("init").returncode == 0
    assert tomllib.loads(project.read_text())["tool"].get("pytest") == expected
