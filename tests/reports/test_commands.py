"""What each command puts in its report."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.reports.samples import KEY, asks, tells, user, write_log, write_rows, write_score_inputs

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 9}}, "required": ["n"]}
FORGETFUL_AGENT = """
import json, os, urllib.request

tools = [{"type": "function", "function": {"name": "ping", "parameters": {"type": "object"}}}]
messages = [{"role": "user", "content": "Ping"}]
for _ in range(2):
    body = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
    request.add_header("content-type", "application/json")
    messages += [json.load(urllib.request.urlopen(request))["choices"][0]["message"], {"role": "user", "content": "?"}]
"""


@pytest.fixture(autouse=True)
def every_report_opens_again(cli):
    yield
    assert cli("report", "out/r.json", "--markdown", "again.md").returncode == 0
    assert Path("again.md").read_bytes() == Path("out/r.md").read_bytes()


def statuses(made):
    return {name: one["status"] for name, one in made.cases.items()}


def test_check_lists_broken_unreadable_and_clean_transcripts(reported):
    with Path(write_log()).open("a") as log:
        log.write("{cut off\n")
    made = reported("check", "chats.jsonl")
    assert made.report["headline"] == "1 error and 2 warnings in 2 transcripts and 3 calls; 1 unreadable"
    assert statuses(made) == {
        "chats.jsonl:3": "error",
        "chats.jsonl:2": "failed",
        "transcripts with no finding": "passed",
    }
    assert [(row["id"], "receipt" in row) for row in made.cases["chats.jsonl:2"]["timeline"] if "findings" in row] == [
        ("c1", True),
        ("ok", False),
    ]


def test_a_timeline_shows_stray_results_and_the_times_that_receipts_state(reported):
    timed = {"started_at": "2026-01-01T00:00:00Z", "finished_at": "2026-01-01T00:00:01.5Z"}
    receipts = [timed, {"execute_time_ms": 20}, timed | {"finished_at": "soon"}]
    results = [tells(f"c{number}", json.dumps(receipt)) for number, receipt in enumerate(receipts)]
    write_rows("log.jsonl", [{"messages": [user("Hi"), asks("c0", "c1", "c2"), *results, tells("c9")]}] * 2)
    *_, first, second, third, stray = reported("check", "log.jsonl").cases["log.jsonl:1"]["timeline"]
    assert [row["receipt"].get("seconds") for row in (first, second, third)] == [1.5, 0.02, None]
    assert (stray["kind"], stray["id"], stray["findings"]) == ("tool", "c9", [0])


def test_score_has_its_figures_its_gate_and_every_sample(reported):
    write_score_inputs(cases=20)
    made = reported("score", "cases.jsonl", "--outputs", "new.jsonl", "--min-accuracy", "0.9")
    (variant,) = made.report["variants"]
    assert (made.report["headline"], variant["interval"][0] < 0.7) == ("Accuracy 70.0% on 20 cases", True)
    assert variant["confusion"]["labels"] == ["create_ticket", "get_order", "search", "send_sms", "(no call)"]
    assert variant["confusion"]["counts"][3] == [0, 0, 1, 4, 0]
    assert made.cases["case-1"]["tools"] == ["search", "send_sms"]
    assert made.report["cases"][0]["id"] == "low-accuracy, variant new"
    assert [ElementTree.fromstring(made.junit).get(key) for key in ("tests", "failures")] == ["21", "7"]


def test_of_many_tools_the_confusion_matrix_keeps_the_confused_pairs(reported):
    write_rows("cases.jsonl", [{"id": f"c{n}", "prompt": "Hi", "expect": [{"name": f"a{n}"}]} for n in range(30)])
    calls = [{"name": f"a{n}" if n < 20 else f"b{n}", "arguments": {}} for n in range(30)]
    write_rows("outputs.jsonl", [{"id": f"c{n}", "tool_calls": [call]} for n, call in enumerate(calls)])
    confusion = reported("score", "cases.jsonl", "--outputs", "outputs.jsonl").report["variants"][0]["confusion"]
    assert (len(confusion["labels"]), confusion["left_out"], sum(map(sum, confusion["counts"]))) == (14, 26, 7)
    assert {"a20", "b20"} <= {*confusion["labels"]} and "a0" not in confusion["labels"]


def test_compare_counts_only_broken_cases_as_problems(cli, reported):
    write_score_inputs(cases=10)
    for name in ("old", "new"):
        cli("score", "cases.jsonl", "--outputs", f"{name}.jsonl", "--out", name)
    made = reported("compare", "old", "new")
    assert [*statuses(made).values()] == ["broken"] * 3 + ["mended"] + ["unchanged"] * 6
    assert sum(row["errors"] for row in made.report["triage"]) == 3
    assert "- 3 broken: `case-1`, `case-2`, `case-3`\n- 1 mended: `case-0`" in made.markdown


def test_fuzz_has_coverage_and_findings_per_tool(reported):
    Path("tools.json").write_text(json.dumps([{"name": "half", "parameters": SCHEMA}]))
    Path("trusting.py").write_text("def dispatch(name, text): return {'status': 'success'}")
    made = reported("fuzz", "trusting:dispatch", "--tools", "tools.json", "--examples", "2")
    (covered,) = made.report["coverage"]
    assert statuses(made) == {"half": "failed"} and "def test_" in made.cases["half"]["findings"][0]["regression_test"]
    assert f"<strong>{len(covered['tried'])} of" in made.texts[2] and covered["tried"]


def test_lint_has_a_case_for_each_tool_with_a_finding(reported):
    sound = {"name": "time", "description": "Get the current date and time in UTC.", "parameters": {"type": "object"}}
    Path("tools.json").write_text(json.dumps([{"name": "half", "parameters": SCHEMA | {"required": ["m"]}}, sound]))
    assert statuses(reported("lint", "tools.json", "--provider=none")) == {
        "half": "failed",
        "tools with no finding": "passed",
    }


def test_exec_has_its_conversation_and_leaves_the_programs_flags_alone(reported):
    Path("agent.py").write_text(FORGETFUL_AGENT + "import sys; print(sys.argv[1:])")
    Path("script.json").write_text('[{"name": "ping"}, {"say": "Hm."}]')
    made = reported("exec", "--script", "script.json", "--", sys.executable, "agent.py", "--html")
    (only,) = made.report["cases"]
    assert "['--html']" in made.done.stdout
    assert [row["tool"] for row in only["timeline"] if "findings" in row] == ["ping"]


def test_gauntlet_has_a_case_for_each_trial(reported):
    Path("agent.py").write_text(FORGETFUL_AGENT)
    made = reported("gauntlet", "--tool", "ping", "--trial", "plain-call", "--", sys.executable, "agent.py")
    assert statuses(made) == {"plain-call": "failed"}
    assert made.cases["plain-call"]["timeline"] and "rerun: harness gauntlet --tool ping" in made.markdown


def test_check_keeps_the_worst_conversations_that_fit_and_says_what_it_left_out(reported, monkeypatch):
    monkeypatch.setattr("harness.reports.timeline.MOST_CHARACTERS", 7500)
    sound, broken = [user("x" * 3000)], [user("y" * 3000), tells("c1")]
    write_rows("log.jsonl", [{"messages": messages} for messages in (sound, sound, broken, broken, broken, sound)])
    made = reported("check", "log.jsonl")
    assert ["timeline" in case for case in made.report["cases"]] == [True, True, False, False]
    _, _, last, clean = made.report["cases"]
    assert last["findings"] and last["left_out"].startswith("This conversation was left out")
    assert clean["left_out"].startswith("3 more transcripts were left out") and clean["left_out"] in made.texts[2]
    assert made.report["notes"] == ["The report has room for 2 of the 6 conversations."]


def test_a_page_leaves_out_the_conversations_beyond_its_room_and_says_so(reported, cli, monkeypatch):
    write_rows("log.jsonl", [{"messages": [user("x" * 3000)]}, {"messages": [user("y" * 3000), tells("c1")]}])
    assert "x" * 3000 in reported("check", "log.jsonl").texts[2]
    monkeypatch.setattr("harness.reports.timeline.MOST_CHARACTERS", 4000)
    cli("report", "out/r.json", "--html=small.html")
    page = Path("small.html").read_text(encoding="utf-8")
    assert ("y" * 3000 in page, "x" * 3000 in page, page.count("left out to keep this page small")) == (True, False, 1)


def test_a_variant_that_scores_lower_has_no_neutral_header(reported):
    write_score_inputs(cases=10)
    made = reported("score", "cases.jsonl", "--outputs", "old.jsonl", "--outputs", "new.jsonl")
    assert made.markdown.startswith("## ⚠️ harness score: no gate failed, but a variant scored lower")
    assert "**the suite is too small to tell**" in made.markdown and '<header class="warn">' in made.texts[2]
    assert [side["label"] for side in made.report["cases"][1]["sides"]] == ["old", "new"]


def test_compare_needs_no_table_of_results_and_saves_no_secret_of_a_case(cli, reported):
    expect = [{"name": "log_in", "arguments": {"key": {"$one_of": ["demo", KEY]}}}]
    write_rows("cases.jsonl", [{"id": "a", "prompt": "Log in", "expect": expect}])
    write_rows("outputs.jsonl", [{"id": "a", "tool_calls": [{"name": "log_in", "arguments": {"key": "demo"}}]}])
    cli("score", "cases.jsonl", "--outputs", "outputs.jsonl", "--out", "run")
    Path("run/results.csv").unlink()
    (case,) = reported("compare", "run", "run").report["cases"]
    assert "demo" in case["expected"] and case["summary"] == "passes in both runs"
    assert KEY not in Path("run/samples.jsonl").read_text(encoding="utf-8")


def test_a_password_that_only_a_call_names_is_hidden_in_the_history_too(reported):
    secret = "hunter2" * 3
    write_rows("cases.jsonl", [{"id": "a", "history": [user(f"Use {secret}")], "expect": [{"name": "log_in"}]}])
    write_rows("outputs.jsonl", [{"id": "a", "tool_calls": [{"name": "log_in", "arguments": {"password": secret}}]}])
    made = reported("score", "cases.jsonl", "--outputs", "outputs.jsonl")
    assert made.cases["a"]["prompt"].startswith("Use REDACTED") and not any(secret in text for text in made.texts)
