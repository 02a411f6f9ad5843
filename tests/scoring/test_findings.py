"""A sample passes only if its calls are right and no finding is an error."""

import json
from pathlib import Path

import pytest

import harness

RULES = """\
from harness import rule


@rule("no-atlantis", hint="ask for a real city")
def no_atlantis(trace):
    for step in trace.steps:
        if "atlantis" in step.call.raw_arguments:
            yield step, f"asks about {step.call.arguments['city']}"


@rule("no-apology", severity="warning")
def no_apology(trace):
    if "Sorry" in (trace.answer or ""):
        yield "apologises"
"""
ORPHAN = {
    "rule": "orphan-result",
    "severity": "error",
    "message": "answers c9",
    "place": "request 2, messages[1]",
    "hint": "trim whole turns",
    "cause": "history damaged",
    "call_id": "c9",
}
REPEATS = ORPHAN | {"rule": "no-progress", "severity": "warning", "message": "asks again"}


def weather(city):
    return {"name": "weather", "arguments": {"city": city}}


def case(id, **more):
    return {"id": id, "prompt": id, "expect": ["weather"], **more}


def output(id, city=None, **more):
    return {"id": id, "tool_calls": [weather(city or id)], **more}


def exchange(city, call_id="h1"):
    """A question, its call, the result and the answer, as a case's history."""
    function = {"name": "weather", "arguments": json.dumps({"city": city})}
    return [
        {"role": "user", "content": f"And in {city}?"},
        {"role": "assistant", "tool_calls": [{"id": call_id, "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": call_id, "content": "rain"},
        {"role": "assistant", "content": "Rain."},
    ]


@pytest.fixture
def configure(write, request):
    """Write the settings. The project's rules are in a module of each test's own, since Python imports a name once."""

    def save(*lines, rules=None):
        module = f"rules_{request.node.originalname}_{id(request)}"
        if rules:
            write(f"{module}.py", rules)
            lines = (f'plugins = ["{module}"]', *lines)
        write("pyproject.toml", "\n".join(["[tool.harness]", *lines]))

    return save


@pytest.fixture
def score(cli, write):
    def run(cases, outputs, *flags, out="run"):
        write("cases.jsonl", cases)
        return cli("score", "cases.jsonl", "--outputs", write("outputs.jsonl", outputs), "--out", out, *flags)

    return run


def saved_samples(folder="run"):
    return [json.loads(line) for line in Path(folder, "samples.jsonl").read_text().splitlines()]


def rules_of(frame):
    return [[found["rule"] for found in findings] for findings in frame.findings]


def test_the_one_reason_is_the_crash_then_the_calls_then_the_first_error():
    second = ORPHAN | {"rule": "id-mismatch"}
    outputs = [
        output("crash", findings=[ORPHAN], crash="boom"),
        output("calls", findings=[ORPHAN], tool_calls=[]),
        output("error", findings=[REPEATS, ORPHAN, second]),
        output("warning", findings=[REPEATS]),
        output("clean"),
    ]
    frame = harness.score([case(row["id"]) for row in outputs], outputs=outputs)
    assert list(frame.reason) == ["agent crashed", "no call", "orphan-result", "", ""]
    assert list(frame.passed) == [False, False, False, True, True]
    assert (frame.message[2], frame.right_tools[2]) == ("answers c9", True)
    assert list(frame.findings[2:]) == [[REPEATS, ORPHAN, second], [REPEATS], []]
    assert frame.attrs["sample_findings"][-1] == REPEATS | {"case": "warning", "variant": "default", "trial": 1}
    assert frame.attrs["findings"] == []
    assert frame.attrs["variants"]["default"]["reasons"] == {"agent crashed": 1, "no call": 1, "orphan-result": 1}


def test_the_terminal_counts_errors_and_warnings_by_rule(score):
    outputs = [output("a", findings=[ORPHAN, REPEATS]), output("b", findings=[REPEATS])]
    text = score([case("a"), case("b")], outputs).stdout
    assert "errors: 1 orphan-result\n  warnings: 2 no-progress" in text
    assert "a: orphan-result: answers c9" in text


@pytest.mark.parametrize(
    ("setting", "reason", "left"),
    [
        ('orphan-result = "warning"', "", 2),
        ('orphan-result = "off"', "", 1),
        ('orphan-result = "off", no-progress = "error"', "no-progress", 1),
    ],
)
def test_saved_findings_are_graded_again(score, configure, setting, reason, left):
    score([case("a")], [output("a", findings=[ORPHAN, REPEATS])])
    assert saved_samples()[0]["findings"] == [ORPHAN, REPEATS]
    configure(f"rules = {{{setting}}}")
    frame = harness.score("cases.jsonl", outputs="run")
    assert (frame.reason[0], len(frame.findings[0])) == (reason, left)


@pytest.mark.parametrize(
    "stray", ["fine", 3, None, [], ["slow"], {"rule": "x"}, [{"rule": "x"}], [ORPHAN | {"severity": "high"}]]
)
def test_a_findings_key_of_the_users_own_is_ignored(configure, stray):
    configure(rules=RULES)
    outputs = [output(id, findings=stray) for id in ("oslo", "atlantis")]
    frame = harness.score([case("oslo"), case("atlantis")], outputs=outputs)
    assert list(frame.reason) == ["", "no-atlantis"]


def test_only_the_projects_rules_run_on_saved_outputs(configure):
    leaked = {"id": "leak", "tool_calls": [], "text": 'Sorry. <tool_call>{"name": "weather"}</tool_call>'}
    cases = [case("atlantis"), case("oslo", history=exchange("atlantis")), case("leak", expect=[])]
    outputs = [output("atlantis"), output("oslo"), leaked]
    configure()
    assert rules_of(harness.score(cases, outputs=outputs)) == [[], [], []]
    configure(rules=RULES)
    frame = harness.score(cases, outputs=outputs)
    assert rules_of(frame) == [["no-atlantis"], [], ["no-apology"]]
    assert list(frame.passed) == [False, True, True]
    [found] = frame.findings[0]
    assert (found["place"], found["hint"], found["tool"]) == ("request 1, reply", "ask for a real city", "weather")


def test_a_rule_that_raises_is_a_usage_error(score, configure):
    configure(rules=RULES)
    done = score([case("a")], [{"id": "a", "tool_calls": [{"name": "weather", "arguments": '{"atlantis'}]}])
    assert done.returncode == 2 and "case a: the rule no-atlantis raised TypeError" in done.stderr


def test_a_run_that_found_nothing_is_not_judged_again_on_less_evidence(score, configure):
    configure(rules=RULES)
    row = output("atlantis", variant="default", trial=1, passed=True, findings=[])
    assert score([case("atlantis")], [row], "--min-accuracy", 1).returncode == 0


def test_every_rule_runs_on_the_endpoints_reply_and_shards_merge(cli, provider, cities, write, configure):
    configure(rules=RULES)
    provider.answer = lambda body: {"seven": 7}.get(prompt := body["messages"][-1]["content"], prompt)
    _, *tools = cities(1)
    broken_history = exchange("atlantis")[:2] + exchange("rome", "h2")[2:]
    write("cases.jsonl", [case("atlantis"), case("seven"), case("oslo", history=broken_history)])
    asking = ["score", "cases.jsonl", *tools, "--system", "Be brief.", "--cassettes", "tapes", "--model", "small"]
    live = cli(*asking, "--record", "missing", "--json").json
    assert [(one["case"], one["rule"]) for one in live["sample_findings"]] == [
        ("atlantis", "no-atlantis"),
        ("seven", "invalid-arguments"),
    ]
    assert cli(*asking, "--out", "whole", "--json").json["sample_findings"] == live["sample_findings"]
    for part in (1, 2):
        cli(*asking, "--shard", f"{part}/2", "--out", part)
    cli("score", "cases.jsonl", *tools, "--outputs", 2, "--outputs", 1, "--out", "merged")
    for name in ("summary.json", "results.csv", "samples.jsonl"):
        assert Path("merged", name).read_bytes() == Path("whole", name).read_bytes()


def test_a_broken_plugin_stops_the_run_before_any_request(cli, provider, cities, configure):
    configure('plugins = ["no_such_module"]')
    done = cli("score", *cities(2))
    assert done.returncode == 2 and "no_such_module" in done.stderr and not provider.bodies


@pytest.mark.parametrize(
    ("history", "kept", "rules"),
    [
        (exchange("atlantis"), 4, []),
        (exchange("rome")[2:], 2, []),
        (exchange("rome"), 2, ["orphan-result"]),
        (exchange("rome") + exchange("bern", "h2")[2:], 2, []),
    ],
    ids=["breaks a rule", "is damaged", "is cut by the agent", "is damaged and cut"],
)
def test_an_agent_answers_only_for_what_it_did_to_the_history(provider, configure, history, kept, rules):
    from openai import OpenAI

    def agent(prompt, history):
        messages = [{"role": "system", "content": "Be brief."}, *history[-kept:], {"role": "user", "content": prompt}]
        OpenAI().chat.completions.create(model="own", messages=messages)

    configure(rules=RULES)
    provider.answer = lambda _: None
    frame = harness.score([case("hello", expect=[], history=history)], agent=agent)
    assert (rules_of(frame), frame.passed[0]) == ([rules], not rules)


def test_only_a_projects_rule_fails_a_bfcl_case(write):
    questions = [
        {"id": f"irrelevance_{n}", "question": [[{"role": "user", "content": "Hi"}]], "function": []} for n in (0, 1)
    ]
    outputs = [
        {"id": "irrelevance_0", "tool_calls": [], "findings": [ORPHAN]},
        {"id": "irrelevance_1", "tool_calls": [], "findings": [ORPHAN, ORPHAN | {"rule": "house-rule"}]},
    ]
    frame = harness.score(write("BFCL_v4_irrelevance.json", questions), outputs=outputs)
    assert (list(frame.reason), frame.findings[0]) == (["", "house-rule"], [ORPHAN])


def test_no_secret_reaches_the_saved_findings(score, write, configure, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "key-of-the-environment")
    write(".env", "OTHER_API_KEY=key-of-the-env-file\n")
    configure("redact = ['card-\\d+', 'error']", rules=RULES)
    secrets = "key-of-the-environment key-of-the-env-file card-4242"
    stored = ORPHAN | {"actual": secrets, "more": {"deep": [secrets]}}
    score([case("a"), case("b")], [output("a", f"atlantis {secrets}"), output("b", findings=[stored])])
    ruled, read = (row["findings"][0] for row in saved_samples())
    hidden = "REDACTED REDACTED REDACTED"
    assert ruled["message"] == saved_samples()[0]["message"] == f"asks about atlantis {hidden}"
    assert read == ORPHAN | {"actual": hidden, "more": {"deep": [hidden]}}
    assert not any(secret in Path("run/summary.json").read_text() for secret in secrets.split())


def test_compare_shows_the_findings(cli, score):
    cases = [case(id) for id in ("broken", "mended", "warned", "unpaired")]
    score(cases[:3], [output("broken"), output("mended", findings=[ORPHAN]), output("warned")], out="base")
    now = [output("broken", findings=[ORPHAN]), output("mended"), output("warned", findings=[REPEATS])]
    score(cases, [*now, output("unpaired", findings=[ORPHAN])], out="new")
    assert "findings: no-progress 0 -> 1, orphan-result 1 -> 1" in cli("compare", "base", "new").stdout
    pairs = harness.compare("base", harness.score("cases.jsonl", outputs="new"))
    assert list(pairs.change) == ["broken", "mended", "same"]
    assert list(pairs.findings) == [[ORPHAN], [ORPHAN], [REPEATS]]
    assert pairs.attrs["findings_by_rule"]["no-progress"] == {"base": 0, "new": 1}

    cli("compare", "base", "new", "--report-json", "report.json")
    report = json.loads(Path("report.json").read_text())
    broken, mended, _ = (one["findings"] for one in report["cases"])
    assert broken == [ORPHAN]
    assert mended == [ORPHAN | {"was_expected": True, "place": "request 2, messages[1], in the base run"}]


def test_every_report_has_the_findings_on_the_samples_case(score):
    odd = REPEATS | {"cause": "of a later version"}
    outputs = [
        output("a", findings=[ORPHAN]),
        output("b", findings=[ORPHAN], tool_calls=[]),
        output("c", findings=[odd]),
    ]
    files = ["--report-json", "r.json", "--html", "r.html", "--markdown", "r.md", "--junit", "r.xml"]
    assert score([case(id) for id in "abc"], outputs, *files).returncode == 0
    a, b, c = json.loads(Path("r.json").read_text())["cases"]
    assert (a["status"], a["findings"]) == ("failed", [ORPHAN])
    assert [found["rule"] for found in b["findings"]] == ["no call", "orphan-result"]
    assert (c["status"], c["findings"][0]["rule"]) == ("passed", "no-progress")
    for name in ("r.html", "r.md", "r.xml"):
        assert all(ORPHAN[key] in Path(name).read_text() for key in ("rule", "place", "hint"))


@pytest.mark.parametrize(("grade", "status", "shown"), [("error", 1, True), ("warning", 0, True), ("off", 0, False)])
def test_the_gates_obey_the_rules_setting(cli, score, configure, grade, status, shown):
    cases = [case(str(n)) for n in range(8)]
    score(cases, [output(one["id"]) for one in cases], out="base")
    configure(f'rules = {{low-accuracy = "{grade}", accuracy-drop = "{grade}"}}')
    wrong = [output(one["id"], tool_calls=[]) for one in cases]
    for rule, done in [
        ("low-accuracy", score(cases, wrong, "--min-accuracy", 0.5)),
        ("accuracy-drop", score(cases, wrong, "--baseline", "base")),
        ("accuracy-drop", cli("compare", "base", "run", "--fail-on-drop")),
    ]:
        assert (done.returncode, rule in done.stdout) == (status, shown)


def test_a_gate_that_is_a_warning_warns_in_python(configure):
    configure('rules = {low-accuracy = "warning"}')
    with pytest.warns(UserWarning, match="low-accuracy"):
        frame = harness.score([case("a")], outputs=[output("a", tool_calls=[])], min_accuracy=1)
    assert frame.attrs["findings"][0]["severity"] == "warning"
