"""`score --agent` where the agent has no API key."""

import json
import os
from pathlib import Path

import pytest
from anthropic import Anthropic
from openai import OpenAI

from tests.support.agent import Agent


def with_openai(prompt):
    return Agent(client=OpenAI()).chat(prompt)


def with_anthropic(prompt):
    client = Anthropic(base_url=os.environ["OPENAI_BASE_URL"])
    return client.messages.create(model="m", max_tokens=5, messages=[{"role": "user", "content": prompt}])


def with_a_variable_of_its_own(prompt):
    try:
        return Agent(client=OpenAI(api_key=os.environ["DESK_API_KEY"])).chat(prompt)
    except KeyError as error:
        raise RuntimeError("could not start") from error


def with_a_bug(prompt):
    raise ValueError(f"MAX_TOKENS is too low for {prompt}")


def with_a_bug_after_asking(prompt):
    Agent(client=OpenAI(api_key="unused")).chat(prompt)
    raise KeyError("DESK_API_KEY")


@pytest.fixture
def score(cli, provider):
    case = {"id": "a", "prompt": "Reset my API key", "expect": [{"name": "get_order"}]}
    Path("cases.jsonl").write_text(json.dumps(case))

    def run(agent, mode):
        words = ("--cassettes", "tapes", "--record", mode) if mode else ()
        return cli("score", "cases.jsonl", "--agent", f"{__name__}:{agent.__name__}", *words)

    return run


@pytest.mark.parametrize(
    ("agent", "mode"),
    [(with_openai, "missing"), (with_openai, None), (with_anthropic, "all"), (with_a_variable_of_its_own, "stale")],
)
def test_a_missing_key_is_misuse(score, provider, agent, mode):
    done = score(agent, mode)
    assert (done.returncode, done.stdout, provider.requests) == (2, "", [])
    assert "case a: the agent has no API key" in done.stderr


@pytest.mark.parametrize("agent", [with_a_bug, with_a_bug_after_asking])
def test_any_other_crash_is_a_wrong_answer(score, agent):
    done = score(agent, "missing")
    assert (done.returncode, "1 agent crashed" in done.stdout) == (0, True)


@pytest.mark.parametrize("key", ["", "a-wrong-key"])
def test_a_refused_placeholder_is_named_as_a_missing_key(score, provider, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    provider.statuses.append(401)
    done = score(with_openai, "stale")
    assert (done.returncode, "no API key is set" in done.stdout) == (3, not key)
