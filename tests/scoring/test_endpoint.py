import itertools
import json
import signal
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.support.programs import HEEDING_CTRL_C

SUITE = """\
tools: tools.json
model: [small, large]
system: {terse: Be brief., bare: null}
descriptions:
  own: {}
  vague: {weather: Does things.}
parameters: {temperature: 0, seed: 1}
cases:
  - id: follow-up
    history: [{role: user, content: Hi}, {role: assistant, content: Hello}]
    prompt: Oslo
    expect: [{name: weather, arguments: {city: Oslo}}]
"""


def prompt_of(body):
    return body["messages"][-1]["content"]


def test_variants_cross_models_prompts_and_descriptions(cli, provider, cities, write):
    cities(0)
    provider.answer = lambda body: None if "things" in json.dumps(body["tools"]) else "Oslo"
    done = cli("score", write("suite.yaml", SUITE), "--param", "seed=2", "--concurrency", 1, "--json")
    assert {name: figures["accuracy"] for name, figures in done.json["variants"].items()} == {
        "/".join(parts): float(parts[2] == "own")
        for parts in itertools.product(["small", "large"], ["terse", "bare"], ["own", "vague"])
    }
    assert len(done.json["comparisons"]) == 7
    first, last = provider.bodies[0], provider.bodies[-1]
    assert [message["content"] for message in first["messages"]] == ["Be brief.", "Hi", "Hello", "Oslo"]
    assert (first["model"], first["temperature"], first["seed"]) == ("small", 0, 2)
    assert (last["model"], len(last["messages"])) == ("large", 3)


def test_a_case_may_have_tools_of_its_own(cli, provider, cities, write):
    cases, *tools = cities(0)
    offers = [None, [{"name": "clock"}], ["weather"], []]
    write(cases, [{"id": n, "prompt": "p", "expect": [], "tools": offer} for n, offer in enumerate(offers)])
    assert cli("score", cases, *tools, "--concurrency", 1).returncode == 0
    offered = [[tool["function"]["name"] for tool in body.get("tools", [])] for body in provider.bodies]
    assert offered == [["weather"], ["clock"], ["weather"], []]
    done = cli("score", cities(1)[0])
    assert done.returncode == 2 and "city0 has no tools to offer" in done.stderr


def test_the_endpoint_may_come_from_dot_env(cli, provider, cities, write, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_MODEL")
    write(".env", f"\ufeffOPENAI_BASE_URL={provider.url}\r\nOPENAI_MODEL=saved\r\n")
    figures = cli("score", *cities(2), "--json").json["variants"]["saved"]
    assert (figures["accuracy"], figures["input_tokens"], figures["output_tokens"]) == (1, 20, 4)
    assert figures["latency"]["p50"] > 0


def test_each_repeat_has_its_own_recording(cli, provider, cities, read_results, monkeypatch):
    answers = iter(["city0", "elsewhere", None])
    provider.answer = lambda _: next(answers)
    command = ["score", *cities(1), "--model", "small", "--repeats", 3, "--cassettes", "tapes"]
    assert cli(*command, "--record", "missing", "--concurrency", 1, "--out", "live").returncode == 0
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name)
    assert cli(*command, "--out", "replayed").returncode == 0
    assert [row["reason"] for row in read_results("replayed")] == ["", "wrong value", "no call"]
    assert read_results("replayed") == read_results("live") and len(provider.bodies) == 3
    assert not any("a-secret" in path.read_text() for path in Path("tapes").rglob("*.yaml"))


def test_a_changed_request_never_gets_the_old_answer(cli, provider, cities):
    command = ["score", *cities(2), "--model", "small", "--cassettes", "tapes"]
    missing = cli(*command).stderr
    assert "cassette-missing" in missing and "record them: harness score" in missing
    cli(*command, "--system", "Old.", "--record", "missing")
    stale = cli(*command, "--system", "New.")
    assert stale.returncode == 2 and "[-Old-]{+New+}." in stale.stderr
    for mode, requests in [("missing", 4), ("missing", 4), ("all", 6)]:
        assert cli(*command, "--system", "New.", "--record", mode).returncode == 0
        assert len(provider.bodies) == requests


def test_recordings_follow_the_projects_redaction(cli, provider, cities, write):
    write("pyproject.toml", "[tool.harness]\nredact = ['Secret\\w+']\n")
    command = ["score", *cities(1), "--model", "small", "--system", "SecretPlan", "--cassettes", "tapes"]
    assert cli(*command, "--record", "all").returncode == 0 == cli(*command).returncode
    assert "SecretPlan" not in Path("tapes/small/city0.1.yaml").read_text()


def test_an_id_cannot_lead_outside_the_folder(cli, provider, cities, write):
    cases, *tools = cities(0)
    write(cases, [{"id": id, "prompt": "p", "expect": []} for id in ("../../up", "..", "a/b", "a_b")])
    cli("score", cases, *tools, "--model", "..", "--cassettes", "in/tapes", "--record", "all")
    assert [path.parent.parent for path in Path().rglob("*.yaml")] == [Path("in/tapes")] * 4


def test_failures_are_counted_apart_and_only_they_are_asked_again(cli, provider, cities):
    provider.answer = lambda body: (503, {"retry-after-ms": 1}) if prompt_of(body) == "city1" else prompt_of(body)
    command = ["score", *cities(3), "--retries", 1, "--out", "run", "--json"]
    done = cli(*command)
    assert (done.returncode, done.json["variants"]["small"]["accuracy"]) == (3, 1)
    assert "503" in done.json["provider_failures"][0]["error"]
    assert not any("a-secret" in path.read_text() for path in Path("run").glob("*.*"))
    provider.answer = prompt_of
    assert cli(*command).json["variants"]["small"]["cases"] == 3
    assert Counter(provider.prompts) == {"city0": 1, "city1": 3, "city2": 1}
    assert not Path("run/unfinished").exists()
    cli(*command)
    assert len(provider.bodies) == 8, "a finished run is asked afresh"


@pytest.mark.parametrize(("status", "requests"), [(401, 10), (400, 7)])
def test_an_endpoint_that_refuses_all_is_given_up(cli, provider, cities, status, requests):
    provider.answer = lambda _: (status, {})
    done = cli("score", *cities(15), "--concurrency", 1, "--min-accuracy", 0.5)
    assert (done.returncode, len(provider.bodies)) == (3, requests)
    assert f"HTTP {status}" in done.stdout and "not scored (15)" in done.stdout


def test_retry_after_is_honoured(cli, provider, cities):
    arrivals = []
    provider.answer = lambda _: (
        arrivals.append(time.monotonic()) or ((429, {"retry-after": 1}), "city0")[len(arrivals) > 1]
    )
    assert cli("score", *cities(1), "--min-accuracy", 1).returncode == 0
    assert arrivals[1] - arrivals[0] >= 1


def test_concurrency_is_reached_and_bounded(cli, provider, cities):
    together, slots = threading.Barrier(3, timeout=60), threading.Semaphore(3)

    def answer(body):
        if not slots.acquire(blocking=False):
            return None
        together.wait()
        slots.release()
        return prompt_of(body)

    provider.answer = answer
    assert cli("score", *cities(9), "--concurrency", 3, "--retries", 0, "--min-accuracy", 1).returncode == 0


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill", "interrupt"])
def test_a_run_stopped_half_way_resumes_to_the_same_results(cli, provider, cities, stop):
    command = ["score", *cities(12), "--concurrency", "1"]
    limited, answered, child = set(), [], None

    def answer(body):
        city = prompt_of(body)
        if city not in limited:
            limited.add(city)
            return 429, {"retry-after-ms": 1}
        if city == "city6" and child and child.poll() is None:
            child.send_signal(stop)
            if stop == signal.SIGKILL:
                child.wait()
                return None
        answered.append(city)
        return city if int(city[4:]) % 3 else "elsewhere"

    provider.answer = answer
    child = subprocess.Popen([*HEEDING_CTRL_C, *command, "--out", "resumed"], stderr=subprocess.DEVNULL)
    assert child.wait(120) in (-signal.SIGKILL, 130) and 6 <= len(answered) < 12
    assert cli(*command, "--out", "resumed").returncode == 0
    assert answered == [f"city{n}" for n in range(12)], "no finished request is paid for twice"
    assert cli(*command, "--out", "whole").returncode == 0
    assert Path("resumed/results.csv").read_bytes() == Path("whole/results.csv").read_bytes()


def test_a_404_says_what_to_check(cli):
    Path("out.jsonl").write_text('{"id": "a", "error": "HTTP 404: no such path"}')
    Path("one.yaml").write_text("[{id: a, prompt: Hi, expect: []}]")
    assert "--format" in cli("score", "one.yaml", "--outputs", "out.jsonl").stdout
