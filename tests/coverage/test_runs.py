"""The minimum, xdist, and the reports."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

KEY = "sk-proj-" + "a1B2c3D4" * 6
SUITE = f"""
import pytest
from harness import call, say
from tests.coverage.agent import converse, definition

TOOLS = [definition("pay", {{"amount": {{}}, "via": {{"enum": ["card", "cash", "<b>|`"]}}, "api_key": {{}}}})]

@pytest.mark.parametrize("via", ["card", "cash"])
def test_pay(model, via):
    model.script(call("pay", amount=50, via=via, api_key="{KEY}"), say("Hm."))
    converse(model, TOOLS)
    model.trace.expect(call("pay", via=via))

@pytest.mark.harness(tools={{"pay": {{"side_effects": True}}}})
def test_offer(model):
    model.script(say("Hm."))
    converse(model, TOOLS)
"""
GAPS = ['via is never "<b>|`"', "never seen to fail", "no expectation pins amount", "no expectation pins api_key"]


def test_xdist_gives_the_same_result(measure):
    alone, shared = measure(SUITE), measure(SUITE, "-p", "xdist", "-n", "2", "--harness-min-coverage=0.6")
    assert (alone.result.ret, alone.gaps) == (0, {"pay": GAPS})
    assert (shared.result.ret, shared.coverage["tools"]) == (1, alone.coverage["tools"])


def test_a_missed_minimum_is_in_every_report(project, cli):
    files = {"html": "r.html", "junit": "r.xml", "markdown": "r.md", "report-json": "r.json"}
    flags = [f"--{kind}={file}" for kind, file in files.items()]
    done = cli("run", project.makepyfile(test_reported=SUITE), "--min-coverage", "0.51", "--json", *flags)
    html, junit, markdown, saved = texts = [Path(file).read_text(encoding="utf-8") for file in files.values()]
    report, missed = json.loads(saved), "the coverage is 50%, below the minimum of 51%"

    assert (done.returncode, report["verdict"], report["headline"]) == (1, "failed", f"3 tests passed; {missed}")
    assert done.json["coverage"] == report["tool_coverage"]
    assert [failure.get("type") for failure in ElementTree.fromstring(junit).iter("failure")] == ["low-coverage"]
    assert '| `pay` | 4 of 8 | yes | `` via is never "<b>\\|`" ``, `never seen to fail`' in markdown
    assert "via is never &#34;&lt;b&gt;|`&#34;</summary>" in html
    assert all("def test_pay_fails(model):" in text for text in (html, markdown, done.stderr))
    assert not any(KEY in text for text in [*texts, done.stdout, done.stderr])
    for gap in report["tool_coverage"]["tools"][0]["gaps"]:
        compile(gap["test"], "the printed test", "exec")
    assert cli("report", "r.json", "--markdown=again.md").returncode in (0, 1)
    assert Path("again.md").read_text(encoding="utf-8") == markdown


def test_a_minimum_that_is_just_reached_passes(measure):
    assert measure(SUITE, "--harness-min-coverage=0.5").result.ret == 0


def test_no_minimum_is_reached_without_a_tool(measure):
    assert measure("def test_nothing(): pass").result.ret == 0
    result = measure("def test_nothing(): pass", "--harness-min-coverage=0").result
    assert result.ret == 1
    assert "no test offered or called a tool, so there is no coverage" in result.stdout.str()


@pytest.mark.parametrize("minimum", ["90", "nan"])
def test_a_minimum_is_a_fraction(project, cli, minimum):
    done = cli("run", "--min-coverage", minimum)
    assert done.returncode == 2
    assert f"the minimum coverage is a fraction such as 0.9, not {minimum}" in done.stderr


def test_listing_the_tests_measures_nothing(project):
    result = project.runpytest(project.makepyfile(test_listed=SUITE), "--collect-only", "--harness-min-coverage=1")
    assert result.ret == 0
    assert "harness coverage" not in result.stdout.str()
