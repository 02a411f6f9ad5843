"""Reports of a pytest run, from `harness run` and from plain pytest."""

import json
from xml.etree import ElementTree

import pytest

from harness.reports.timeline import TimelineLimits
from tests.reports.samples import KEY, SUITE

HEAD = "import pytest\nfrom harness import call, say\nfrom tests.support.agent import Agent, get_order\n"
WITHOUT_AN_SDK = r"""
import json, pytest, urllib.request
from harness import call, say

def ask(model, messages):
    body = json.dumps({"model": "m", "messages": messages}).encode()
    reply = urllib.request.urlopen(model.url + "/chat/completions", body)
    return json.load(reply)["choices"][0]["message"]

@pytest.mark.loop
@pytest.mark.parametrize("order", ["A1", "B2", chr(0xD83D)])
@pytest.mark.parametrize("text", ["已发货", "shipped"])
def test_order(model, order, text):
    model.script(call("get_order", order_id="A1"), say("Hm."))
    messages = [{"role": "user", "content": order}]
    asked = ask(model, messages)
    ask(model, [*messages, asked, {"role": "tool", "tool_call_id": asked["tool_calls"][0]["id"], "content": text}])
    model.trace.expect(call("get_order", order_id=order))
"""


@pytest.fixture
def run_suite(project, reported, request):
    """`harness run` in this process, where each test's module needs a name of its own."""

    def run(source, *words):
        return reported("run", project.makepyfile(**{request.node.originalname: source}), *words)

    return run


def without_times(value):
    if isinstance(value, dict):
        return {key: without_times(item) for key, item in value.items() if key not in ("seconds", "after", "created")}
    return list(map(without_times, value)) if isinstance(value, list) else value


def test_a_failing_run_says_what_broke_and_where(run_suite):
    made = run_suite(SUITE)
    assert (made.done.returncode, made.report["verdict"]) == (1, "failed")
    assert [(row["stage"], row["cause"], row["rule"]) for row in made.report["triage"]] == [
        ("The tool itself", "tool test failed", "(no rule)"),
        ("The tool itself", "timeout", "receipt-contradiction"),
        ("The model's choice", "bad arguments", "expectation"),
    ]
    rows = made.cases["test_texts_the_status"]["timeline"]
    assert [row.get("tool") or row.get("calls") or row["kind"] for row in rows] == [
        *("system", "user", 2, "get_order", "get_order", 1, "send_sms", "assistant")
    ]
    assert (rows[6]["findings"], rows[6]["receipt"]["status"], rows[6]["runs"][0]["outcome"]) == (
        [0],
        "success",
        "timeout",
    )
    for name in ("test_expects_its_finding", "test_known_bug"):
        assert [found["was_expected"] for found in made.cases[name]["findings"]] == [True]
    assert "id-mismatch" not in made.junit + made.markdown and "duplicate-result" not in made.junit + made.markdown
    suites = ElementTree.fromstring(made.junit)
    assert [suites.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["8", "3", "0", "2"]
    assert "assert 'shipped' == 'packed'" in suites.find(".//*[@name='test_knows_the_state']/failure").get("message")


def test_two_workers_give_the_report_of_one_process(project, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    project.makepyfile(test_orders=WITHOUT_AN_SDK)
    for workers in ("0", "2"):
        project.runpytest("-p", "harness", "-p", "xdist", "-n", workers, f"--harness-report-json={workers}.json")
    alone, merged = (json.loads((project.path / f"{workers}.json").read_text("utf-8")) for workers in "02")
    assert [(one["status"], len(one["timeline"])) for one in merged["cases"]] == [("failed", 4)] * 4 + [
        ("passed", 4)
    ] * 2
    assert without_times(merged) == without_times(alone)


def test_harness_run_always_writes_the_page_under_the_reports_setting(project, cli):
    project.makepyprojecttoml('[tool.harness]\nreports = "out/pages"\n[tool.pytest.ini_options]')
    test = project.makepyfile(test_always="def test_a(): pass")
    page = project.path / "out/pages/report.html"
    assert cli("run", test).stdout.endswith(f"html report: {page}\n")
    cli("run", test, "--collect-only")
    assert "<h1>1 test passed</h1>" in page.read_text(encoding="utf-8")


def test_the_bare_flag_of_pytest_does_not_take_a_path_for_its_file(project):
    project.makepyfile(test_a="def test_a(): pass", test_b="def test_b(): assert False")
    result = project.runpytest("--harness-html", "test_a.py", "--harness-junit", "junit.xml")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["html report: reports?report.html", "junit report: *junit.xml"])
    assert (project.path / "test_a.py").read_text() == "def test_a(): pass"


def test_conversations_travel_only_when_a_report_is_asked_for(project):
    project.makepyfile(HEAD + "def test_a(model): model.script(say('Hi.')); Agent().chat('Hi')")
    for flags, expected in [([], False), (["--harness-markdown=summary.md"], True)]:
        (report,), _, _ = project.inline_run(*flags).listoutcomes()
        assert ("timeline" in report.harness) is expected


def test_a_long_conversation_is_cut_around_its_finding(run_suite, monkeypatch):
    monkeypatch.setattr("harness.plugin.verdicts.IN_FULL", TimelineLimits(rows=20, characters=4000))
    source = """
def test_long(model):
    model.script([call("get_order", order_id=f"A{n}") for n in range(60)], say("Hm."))
    Agent().chat("x" * 100_000)
    model.trace.expect_never(call("get_order", order_id="A30"))
"""
    rows = run_suite(HEAD + source).cases["test_long"]["timeline"]
    gaps = [row["rows"] for row in rows if row["kind"] == "gap"]
    assert (len(rows) - len(gaps), sum(gaps)) == (20, 44)
    assert [row["arguments"] for row in rows if "findings" in row] == ['{"order_id": "A30"}']
    assert "[96,000 characters left out]" in rows[1]["text"]


def test_a_failed_request_stands_in_the_timeline(run_suite):
    source = "def test_a(model): model.fault(429, first=1); model.script(say('Hi.')); Agent().chat('Hi')"
    rows = run_suite(HEAD + source).cases["test_a"]["timeline"]
    assert [row.get("http_status", row["kind"]) for row in rows] == ["system", "user", 429, "assistant"]


def test_a_tests_own_redact_setting_reaches_every_output(run_suite):
    source = f"""
@pytest.mark.harness(redact=["555-01.."])
def test_secret(model):
    model.script(call("get_order", order_id="555-0142"), say("Hm."))
    print(Agent("invents an id").chat("My key is {KEY}"), "555-0142")
    assert "555-0142" == "{KEY}"
"""
    made = run_suite(HEAD + source)
    assert [text for text in made.texts if "555-0142" in text or KEY[:12] in text] == []
    assert 'get_order(order_id="REDACTED")' in made.done.stdout


def test_an_agents_exception_cannot_steer_the_terminal(run_suite):
    made = run_suite("def test_a(model): raise ValueError(chr(27) + ']0;title' + chr(7))")
    assert [text for text in made.texts if "\x1b]" in text] == []
    assert r"ValueError: \x1b]0;title\x07" in made.done.stdout


def test_a_file_that_cannot_be_collected_is_an_error(run_suite):
    made = run_suite("import nothing_of_the_kind")
    assert (made.done.returncode, made.report["verdict"]) == (2, "misused")
    assert "No module named 'nothing_of_the_kind'" in made.report["triage"][0]["message"]


def test_a_run_with_no_test_is_not_green_in_junit(run_suite):
    assert ElementTree.fromstring(run_suite("x = 1").junit).find(".//error").text == "No test ran."
