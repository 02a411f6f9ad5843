"""`harness cassettes diff` and `harness cassettes convert`."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.model.cassettes.store import load_cassette, save_cassette
from tests.support.recordings import asks, calls, recording, says


def record(name, amount=50, answer="Sent.", cassette_format=2, **more):
    talk = recording(asks("I was late"), calls("credit", amount=amount), says(answer), **more)
    save_cassette(Path(name), talk, cassette_format)
    return Path(name)


def test_three_changes_among_forty_are_listed_alone(cli):
    for number in range(40):
        record(f"old/{number}.yaml", cassette_format=1)
        record(f"new/{number}.yaml", system="Be very brief.", model="n")
    same = cli("cassettes", "diff", "old", "new")
    assert (same.returncode, same.stdout.splitlines()[0]) == (0, "the model behaves the same in 40 cassettes")

    record("new/7.yaml", amount=500, model="n")
    record("new/12.yaml", answer="No.", model="n")
    save_cassette(Path("new/9.yaml"), recording(asks("I was late"), says("Sent."), model="n"))
    done = cli("cassettes", "diff", "old", "new")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "7.yaml",
        "  turn 1: credit amount: 50 -> 500",
        "9.yaml",
        '  turn 1: call dropped: credit({"amount": 50})',
        "12.yaml, in what the model says",
        '  turn 1: answer: "Sent." -> "No."',
        "the model behaves differently in 3 of 40 cassettes (1 only in what it says)",
        "model: m -> n",
        "tokens: input 3,120 -> 3,441 (+10.3%), output 400 -> 395 (-1.2%)",
    ]
    (found,) = cli("cassettes", "diff", "--json", "old/7.yaml", "new/7.yaml").json["cassettes"]
    assert found["changes"] == [
        {
            "kind": "arguments",
            "conversation": None,
            "turn": 1,
            "tool": "credit",
            "path": "amount",
            "old": 50,
            "new": 500,
        }
    ]


def test_a_cassette_on_one_side_is_a_difference_and_a_damaged_one_is_no_pass(cli):
    record("old/a.yaml"), record("new/a.yaml"), record("old/gone.yaml")
    Path("new/settings.yaml").write_text("colour: red")
    done = cli("cassettes", "diff", "old", "new")
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "only in the old recording: gone.yaml")
    Path("new/gone.yaml").write_text("")
    done = cli("cassettes", "diff", "old", "new")
    assert done.returncode == 2 and "gone.yaml: not a vcrpy cassette: it is empty" in done.stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["diff", "old", "old/a.yaml"], "give two files or two folders"),
        (["diff", "old", "absent"], "absent: there is no such file or folder"),
        (["diff", "absent", "old"], "absent: there is no such file, folder or git revision"),
        (["diff", "empty", "empty"], "neither empty nor empty holds a cassette"),
        (["diff", "old", "old", "--jsno"], "unrecognized arguments: --jsno"),
        (["show", "old/a.yaml", "--markdown=a.md"], "only `diff` writes reports"),
        (["show"], "say either"),
    ],
)
def test_misuse(cli, words, cause):
    record("old/a.yaml")
    Path("empty").mkdir()
    done = cli("cassettes", *words)
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_against_a_git_revision(cli, monkeypatch):
    def statuses(*words):
        return {
            each["cassette"]: each["status"] for each in cli("cassettes", "diff", *words, "--json").json["cassettes"]
        }

    record("cassettes/t[退款 1].yaml"), record("cassettes/gone/a.yaml"), record("cassettes/same.yaml")
    who = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], [*who, "commit", "-m", "Record"], ["tag", "before"]):
        subprocess.run(["git", *words], check=True, capture_output=True)
    assert cli("cassettes", "diff").returncode == 0
    record("cassettes/t[退款 1].yaml", amount=500), record("cassettes/fresh.yaml")
    shutil.rmtree("cassettes/gone")
    assert (
        statuses()
        == statuses("before")
        == statuses("before", "cassettes")
        == {
            "cassettes/fresh.yaml": "added",
            "cassettes/gone/a.yaml": "removed",
            "cassettes/same.yaml": "same",
            "cassettes/t[退款 1].yaml": "changed",
        }
    )
    assert statuses("before", "cassettes/gone") == {"cassettes/gone/a.yaml": "removed"}
    monkeypatch.chdir("cassettes")
    assert statuses("t[退款 1].yaml") == {"t[退款 1].yaml": "changed"}


def test_a_secret_in_the_arguments_of_a_cassette_stays_out_of_the_diff(cli):
    for name in ("old", "new"):
        save_cassette(Path(name), recording(asks("Hi"), calls("credit", password=f"hunter2-{name}", amount=name)))
    for flags in ([], ["--json"]):
        done = cli("cassettes", "diff", "old", "new", *flags)
        assert done.returncode == 1 and "hunter2" not in done.stdout


@pytest.mark.parametrize("more", [{}, {"format": "bedrock", "stream": True}, {"format": "responses", "stream": True}])
def test_converting_there_and_back_gives_the_same_file(cli, more):
    path = record("cassettes/a.yaml", cassette_format=1, **more)
    path.chmod(0o600)
    original = path.read_bytes()
    assert cli("cassettes", "convert", "--json").json["converted"] == ["cassettes/a.yaml"]
    assert b"harness_format: 2" in path.read_bytes() and path.stat().st_mode & 0o777 == 0o600
    assert cli("cassettes", "convert").stdout == "0 cassettes converted to format 2; 1 had it already\n"
    assert cli("check", path).returncode == cli("cassettes", "secrets").returncode == 0
    Path("pyproject.toml").write_text("[tool.harness]\ncassette_format = 1")
    assert cli("cassettes", "convert").returncode == 0
    assert path.read_bytes() == original


def test_converting_leaves_alone_whatever_it_could_harm(cli):
    text = record("cassettes/sound.yaml", answer="Ticket #7 ✓", cassette_format=1).read_text(encoding="utf-8")
    others = {
        "foreign": text.replace("harness_format: 1\n", ""),
        "comment": text + "# recorded before the policy changed\n",
        "key": text.replace("- request:", "- reviewed: true\n  request:"),
        "header": text.replace("    headers:\n", "    headers:\n      x-tenant: [a]\n"),
        "json": json.dumps(yaml.safe_load(text)),
        "cut": text[:-60],
    }
    for name, content in others.items():
        Path(f"cassettes/{name}.yaml").write_text(content, encoding="utf-8")
    done = cli("cassettes", "convert", "--json")
    assert (done.returncode, done.json["converted"], len(done.json["unread"])) == (2, ["cassettes/sound.yaml"], 1)
    assert [one["reason"] for one in done.json["left"]] == [
        "its comments would be lost",
        "another recorder wrote it, and may need it as it is",
        "interactions[0] holds something that a recording leaves out",
        "it is not plain YAML",
        "its key 'reviewed' would be lost",
    ]
    assert {name: Path(f"cassettes/{name}.yaml").read_text(encoding="utf-8") for name in others} == others
    assert len(load_cassette(Path("cassettes/sound.yaml"))) == 2
