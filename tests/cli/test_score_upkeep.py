"""`score` with recordings that are out of date."""

import json
import shlex
from pathlib import Path

import pytest
from openai import OpenAI

from tests.support.agent import TOOLS, Agent

RUNS = []
SYSTEM = ["Be kind."]


def agent(prompt):
    RUNS.append(prompt)
    return Agent(system=SYSTEM[0], client=OpenAI()).chat(prompt)


def two_turns(prompt):
    RUNS.append(prompt)
    desk = Agent(client=OpenAI())
    return desk.chat(prompt) + desk.chat(SYSTEM[0])


@pytest.fixture
def score(cli, provider):
    expect = [{"name": "get_order"}]
    cases = [{"id": name, "prompt": f"Where is {name}?", "expect": expect} for name in "abc"]
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    Path("tools.json").write_text(json.dumps(TOOLS))
    return lambda *words: cli("score", "cases.jsonl", "--cassettes", "tapes", *words)


def test_one_cause_one_command_and_no_endpoint_for_what_fits(score, cli, provider, monkeypatch):
    words = ("--tools", "tools.json", "--model", "m", "--system")
    assert score(*words, "Be kind.", "--record", "stale").returncode == 0
    failed = score(*words, "Be firm.")
    assert (failed.returncode, failed.stderr.count("firm+}")) == (2, 1)
    assert "the system prompt changed: 3 samples\n   Be [-kind-]{+firm+}.\n" in failed.stderr

    command = shlex.split(failed.stderr.partition("record again: harness ")[2])
    assert "recorded 3 cassettes again\nthe model behaves the same in 3 cassettes" in cli(*command).stdout
    monkeypatch.delenv("OPENAI_BASE_URL")
    again = cli(*command)
    assert (again.returncode, len(provider.requests), "no cassette was recorded" in again.stdout) == (0, 6, True)


def test_an_agent_runs_once_for_each_sample(score, provider, monkeypatch):
    words = ("--agent", f"{__name__}:agent", "--record", "stale", "--json")
    for system, sent, compared in [("Be kind.", 6, 0), ("Be kind.", 0, 0), ("Be firm.", 6, 3)]:
        monkeypatch.setattr(f"{__name__}.SYSTEM", [system])
        RUNS.clear()
        provider.requests.clear()
        done = score(*words)
        assert (done.returncode, len(RUNS), len(provider.requests)) == (0, 3, sent)
        assert len(done.json.get("rerecorded", ())) == compared


def test_missing_says_that_it_runs_an_agent_again_whose_recording_does_not_fit(score, monkeypatch, recwarn):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    words = ("--agent", f"{__name__}:agent", "--shard", "1/3", "--record", "missing")
    for system, runs, is_told in [("Be kind.", 1, False), ("Be kind.", 1, False), ("Be firm.", 2, True)]:
        monkeypatch.setattr(f"{__name__}.SYSTEM", [system])
        RUNS.clear()
        assert (score(*words).returncode, len(RUNS)) == (0, runs)
        assert any("runs a second time" in str(each.message) for each in recwarn) == is_told


def test_a_sample_that_must_run_a_second_time_says_so(score, monkeypatch):
    Path("pyproject.toml").write_text('[tool.harness]\nredact = ["has shipped"]\n')
    words = ("--agent", f"{__name__}:two_turns", "--shard", "1/3", "--record", "stale")
    score(*words)
    monkeypatch.setattr(f"{__name__}.SYSTEM", ["Thanks."])
    RUNS.clear()
    with pytest.warns(UserWarning, match="runs a second time, and so do its tools"):
        assert "recorded 1 cassette again" in score(*words).stdout
    assert len(RUNS) == 2
