"""Neither redaction, an outage, a kill nor a second writer changes or loses a run."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import harness

CARD, WRONG = "4111111111111111", "5555555555554444"


def case(name, city=CARD):
    return {"id": name, "prompt": f"{name} {CARD}", "expect": [{"name": "weather", "arguments": {"city": city}}]}


@pytest.fixture
def score(cli, cities, write, provider):
    """Two cases whose answers are the same once redacted, of which the model gets one wrong."""
    command = ["score", *cities(0), "--json", "--retries", "0"]
    write("cases.jsonl", [case("right"), case("wrong")])
    write("pyproject.toml", "[tool.harness]\nredact = ['\\d{16}']\n")
    provider.answer = lambda body: CARD if "right" in body["messages"][-1]["content"] else WRONG
    return lambda *words: cli(*command, *words)


def verdicts(folder):
    rows = map(json.loads, Path(folder, "samples.jsonl").read_text().splitlines())
    return {row["id"]: row.get("passed") for row in rows}


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*"))


def test_a_redacted_run_scores_the_same_live_replayed_and_rescored(score):
    score("--cassettes", "tapes", "--record", "all", "--out", "live")
    replayed = score("--cassettes", "tapes", "--model", "small", "--out", "replayed")
    score("--outputs", "live", "--out", "again")
    score("--outputs", "replayed", "--out", "once-more")
    for folder in ("live", "replayed", "again", "once-more"):
        assert verdicts(folder) == {"right": True, "wrong": False}
    assert [one["grade"] for one in replayed.json["redacted_samples"]] == ["kept", "kept"]
    written = "".join(path.read_text() for path in Path().glob("*/**/*") if path.is_file())
    assert CARD not in written and WRONG not in written


def test_a_redacted_run_resumes_to_the_same_score(score, provider):
    provider.answer = lambda body: CARD if "right" in body["messages"][-1]["content"] else (500, {})
    assert score("--out", "run").returncode == 3
    provider.answer, provider.bodies = lambda body: WRONG, []
    assert score("--out", "run").returncode == 0
    assert (verdicts("run"), len(provider.bodies)) == ({"right": True, "wrong": False}, 1)
    assert files("run") == ["results.csv", "samples.jsonl", "summary.json"]


def test_a_kept_grade_does_not_outlive_a_change_of_the_case(score, write, provider):
    score("--cassettes", "tapes", "--record", "all", "--out", "live")
    write("cases.jsonl", [case("right", city="Oslo"), case("wrong")])
    for source in (["--outputs", "live"], ["--cassettes", "tapes", "--model", "small"]):
        done = score(*source, "--out", "again")
        assert [one["grade"] for one in done.json["redacted_samples"]] == ["doubtful", "kept"]
        assert verdicts("again") == {"right": False, "wrong": False}
    with pytest.warns(UserWarning, match="graded on REDACTED .*: right"):
        harness.score("cases.jsonl", outputs="live")
    provider.bodies.clear()
    score("--cassettes", "tapes", "--record", "missing")
    assert provider.prompts == [f"right {CARD}"]


def test_an_outage_does_not_replace_a_finished_run(score, provider):
    score("--out", "run")
    before, answer = Path("run/samples.jsonl").read_text(), provider.answer
    provider.answer = lambda body: (401, {})
    assert score("--out", "run").returncode == 3
    assert Path("run/samples.jsonl").read_text() == before
    assert verdicts("run/unfinished") == {"right": None, "wrong": None}
    provider.answer = answer
    assert score("--out", "run").returncode == 0
    assert files("run") == ["results.csv", "samples.jsonl", "summary.json"]


@pytest.mark.parametrize("more", [[], ["--agent", "asker:ask"]])
@pytest.mark.parametrize("told", [{"error": {"code": 502, "message": "disconnected"}}, {}])
def test_an_error_under_status_200_is_an_outage(score, provider, write, more, told):
    ask = "OpenAI().chat.completions.create(model='m', messages=[{'role': 'user', 'content': prompt}])"
    write("asker.py", f"from openai import OpenAI\ndef ask(prompt):\n    {ask}\n")
    score("--out", "run")
    provider.answer = lambda body: {"finish_reason": "error", "message": {"role": "assistant", "content": ""}, **told}
    done = score("--out", "run", *more)
    assert (done.returncode, len(done.json["provider_failures"])) == (3, 2)
    assert verdicts("run") == {"right": True, "wrong": False}


def test_a_small_run_that_fails_does_not_replace_a_large_one_with_more_failures(cli, cities, provider):
    provider.answer = lambda body: "Oslo" if body["messages"][-1]["content"] > "city1" else (500, {})
    cli("score", *cities(5), "--retries", "0", "--out", "run")
    cli("score", *cities(1), "--retries", "0", "--out", "run")
    assert (len(verdicts("run")), verdicts("run/unfinished")) == (5, {"city0": None})


def test_rescoring_without_the_tools_names_the_samples_that_it_lets_pass(cli, write, provider):
    schema = {"type": "object", "properties": {"city": {"enum": ["Oslo"]}}}
    write("tools.json", json.dumps([{"name": "weather", "parameters": schema}]))
    write("cases.jsonl", [case("rome", city="Rome")])
    provider.answer = lambda body: "Rome"
    cli("score", "cases.jsonl", "--tools", "tools.json", "--out", "run")
    assert "no --tools were given (1): rome" in cli("score", "cases.jsonl", "--outputs", "run").stdout
    assert "no --tools" not in cli("score", "cases.jsonl", "--outputs", "run", "--tools", "tools.json").stdout


def test_what_a_killed_run_was_writing_is_cleared_away(score, write):
    for name in ("run/.summary.json", "run/unfinished/small/.right.1.yaml", "tapes/small/.right.1.yaml"):
        write(f"{name}.0a1b2c3d.tmp", "half")
    write("run/.mine.tmp", "the user's")
    score("--out", "run")
    assert files("run") == [".mine.tmp", "results.csv", "samples.jsonl", "summary.json"]
    score("--cassettes", "tapes", "--record", "missing")
    assert list(Path("tapes").rglob("*.tmp")) == []


def test_two_runs_in_one_folder_take_turns(cities, provider):
    cases, _, tools = cities(4)

    def run(model):
        harness.score(cases, tools=tools, model=model, out="run", concurrency=1)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, "ab"))
    assert "".join(body["model"] for body in provider.bodies) in ("aaaabbbb", "bbbbaaaa")
    assert files("run") == ["results.csv", "samples.jsonl", "summary.json"]
