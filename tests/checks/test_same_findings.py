"""One conversation gets the same findings however it is run, from the built-in rules and from a project's own."""

import json
import sys
from pathlib import Path

import pytest

AGENT = """
import json, os, sys
from urllib.request import Request, urlopen

REFUND = {"name": "refund", "parameters": {"type": "object", "properties": {"amount": {"type": "integer"}}}}


def ask(prompt):
    messages = [{"role": "user", "content": prompt}]
    while True:
        body = {"model": "m", "messages": messages, "tools": [{"type": "function", "function": REFUND}]}
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        with urlopen(Request(url, json.dumps(body).encode(), {"content-type": "application/json"})) as response:
            reply = json.load(response)["choices"][0]["message"]
        if not reply.get("tool_calls"):
            return reply["content"]
        first = reply["tool_calls"][0]  # the bug: any other call goes unanswered
        receipt = json.dumps({"status": "success", "error": "the bank is down"})
        messages += [reply, {"role": "tool", "tool_call_id": first["id"], "content": receipt}]


if __name__ == "__main__":
    ask("Refund both orders.")
"""
RULES = """
from harness import rule


@rule("refund-limit", hint="hand it to a person")
def refund_limit(trace):
    for step in trace.steps:
        if step.call.name == "refund" and step.call.arguments.get("amount", 0) > 100:
            yield step, "over the limit"
"""
PYTHON_TEST = """
from desk import ask
from harness import call, say


def test_refunds(model):
    model.script([call("refund", amount=20), call("refund", amount=500)], say("I have refunded you."))
    ask("Refund both orders.")
"""
SCRIPT = [
    [{"name": "refund", "arguments": {"amount": 20}}, {"name": "refund", "arguments": {"amount": 500}}],
    {"say": "I have refunded you."},
]
SCENARIO = {
    "agent": "desk:ask",
    "scenarios": [{"name": "a", "turns": [{"user": "Refund both orders.", "script": SCRIPT}]}],
}
CASSETTE = "recorded/default/a.1.yaml"
WAYS = {
    "pytest": ["run", "test_desk.py"],
    "yaml": ["run", "desk.scenario.yaml"],
    "score": ["score", "cases.jsonl", "--agent", "desk:ask", "--cassettes", "recorded", "--min-accuracy", "1"],
    "exec": ["exec", "--script", "script.json"],
    "check": ["check", CASSETTE],
}
PROGRAM = ["--", sys.executable, "-S", "desk.py"]
KEYS = ("rule", "severity", "place", "message", "hint", "cause", "tool", "call_id", "expected", "actual")
RECORD = """
import subprocess, sys
from harness import Model, call, say

with Model() as upstream:
    upstream.script([call("refund", amount=20), call("refund", amount=500)], say("I have refunded you."))
    record = ["exec", "--cassette", sys.argv[1], "--record", "all", "--upstream", upstream.url, *sys.argv[2:]]
    subprocess.run([sys.executable, "-m", "harness", *record], capture_output=True)
    upstream.close()
"""


@pytest.fixture(scope="module")
def recordings():
    """By path. The first test records the conversation, and the others get a copy."""
    return {}


@pytest.fixture
def desk(cli, warm_python, monkeypatch, recordings):
    """A project with the agent, its rule, and the conversation in each form. Gives a function that runs one."""
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    files = {
        "desk.py": AGENT,
        "house_rules.py": RULES,
        "test_desk.py": PYTHON_TEST,
        "desk.scenario.yaml": json.dumps(SCENARIO),
        "script.json": json.dumps(SCRIPT),
        "cases.jsonl": json.dumps({"id": "a", "prompt": "Refund both orders.", "expect": ["refund", "refund"]}),
    }
    for name, text in files.items():
        Path(name).write_text(text)
    if not recordings:
        warm_python("-c", RECORD, CASSETTE, *PROGRAM).check_returncode()
        recordings[CASSETTE] = Path(CASSETTE).read_bytes()
    Path(CASSETTE).parent.mkdir(parents=True, exist_ok=True)
    Path(CASSETTE).write_bytes(recordings[CASSETTE])

    def run(way, *flags, settings=""):
        Path("pyproject.toml").write_text(f'[tool.harness]\nplugins = ["house_rules"]\n{settings}')
        return cli(*WAYS[way], "--json", *flags, *(PROGRAM if way == "exec" else ()), warm=True)

    return run


def findings_of(done):
    found = done.json.get("sample_findings", done.json["findings"])
    return [{key: each.get(key) for key in KEYS} for each in found]


def test_a_faulty_conversation_gets_the_same_findings_everywhere(desk):
    runs = {way: desk(way, "--report-json", f"{way}.json") for way in WAYS}
    expected = findings_of(runs["pytest"])
    assert [(found["rule"], found["place"], found["call_id"]) for found in expected] == [
        ("unanswered-call", "request 2, messages[1]", "call_h0002"),
        ("receipt-contradiction", "request 2, messages[2]", "call_h0001"),
        ("refund-limit", "request 1, reply", "call_h0002"),
    ]
    assert expected[-1]["hint"] == "hand it to a person"
    for way, done in runs.items():
        assert (way, done.returncode, findings_of(done)) == (way, 1, expected)
        triage = json.loads(Path(f"{way}.json").read_text())["triage"]
        assert [row["stage"] for row in triage if row["rule"] == "refund-limit"] == ["The project's own rules"], way


@pytest.mark.parametrize("way", WAYS)
def test_a_projects_rule_is_graded_like_any_other(desk, way):
    done = desk(
        way, settings='rules = {refund-limit = "warning", unanswered-call = "off", receipt-contradiction = "off"}'
    )
    assert done.returncode == 0
    assert [(found["rule"], found["severity"]) for found in findings_of(done)] == [("refund-limit", "warning")]


@pytest.mark.parametrize("way", WAYS)
def test_a_rule_that_raises_is_misuse_that_names_it(desk, way):
    Path("house_rules.py").write_text(RULES.replace('.get("amount", 0)', '["sum"]'))
    done = desk(way)
    assert done.returncode == 2
    assert "the rule refund-limit raised KeyError: 'sum'" in done.stderr
    assert "house_rules.py:8" in done.stderr


def test_a_projects_rule_runs_in_the_gauntlet(desk, cli):
    Path("pyproject.toml").write_text(
        '[tool.harness]\nplugins = ["house_rules"]\nrules = {receipt-contradiction = "off"}'
    )
    trial = ["gauntlet", "--tool", "refund", "--trial", "plain-call", "--json"]
    done = cli(*trial, "--arguments", '{"amount": 500}', *PROGRAM, warm=True)
    assert (done.returncode, [found["rule"] for found in done.json["trials"][0]["findings"]]) == (1, ["refund-limit"])
    assert cli(*trial, "--arguments", '{"amount": 5}', *PROGRAM, warm=True).returncode == 0
