"""Flags, files, and users' text in every kind of output."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.reports.samples import KEY, MARKUP, SPELT_OUT, tells, write_log, write_rows

FROZEN = Path(__file__).parent / "frozen_report.json"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.mark.parametrize(
    ("words", "page"),
    [
        (["--html", "chats.jsonl"], "reports/check.html"),
        (["chats.jsonl", "--html"], "reports/check.html"),
        (["--html", "mine.html", "chats.jsonl"], "mine.html"),
        (["--html=mine", "chats.jsonl"], "mine"),
    ],
)
def test_the_optional_file_never_swallows_the_input(cli, words, page):
    log = Path(write_log()).read_text()
    assert cli("check", *words, "--json").json["reports"] == {"html": str(Path(page))}
    assert Path(page).read_text("utf-8").startswith("<!doctype html>") and Path("chats.jsonl").read_text() == log


@pytest.mark.parametrize(
    ("words", "cause"), [(["--junit", "."], "is a folder"), (["--junit", "a", "--markdown", "./a"], "two kinds")]
)
def test_a_file_that_cannot_be_meant_is_refused_before_the_work(cli, words, cause):
    done = cli("check", write_log(), *words)
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True)


def test_a_full_disk_keeps_the_earlier_report_and_still_prints_the_outcome(cli, monkeypatch):
    def no_space(_):
        raise OSError(28, "No space left on device")

    cli("check", write_log(), "--html")
    earlier = Path("reports/check.html").read_bytes()
    monkeypatch.setattr(os, "fsync", no_space)
    done = cli("check", write_log("other"), "--html", "--json")
    assert (done.returncode, done.json["errors"], "No space left" in done.json["error"]) == (3, 1, True)
    assert [path.read_bytes() for path in Path("reports").iterdir()] == [earlier]


def test_the_step_summary_grows_up_to_githubs_limit_and_other_files_are_replaced(cli, monkeypatch):
    step, other = Path("step"), Path("other.md")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(step.resolve()))
    for file in (step, other) * 2:
        cli("check", write_log(), "--markdown", file)
    assert [file.read_text("utf-8").count("harness check") for file in (step, other)] == [2, 1]
    step.write_text("x" * (2**20 - 200))
    for _ in range(2):
        cli("check", "chats.jsonl", "--markdown", step)
    assert step.stat().st_size <= 2**20 and "The rest did not fit" in step.read_text("utf-8")


def test_markdown_fits_a_comment_however_much_failed(reported):
    write_rows("log.jsonl", [{"messages": [tells("订" * 900 + str(n)) for n in range(5)]}] * 200)
    markdown = reported("check", "log.jsonl").markdown
    assert len(markdown.encode()) <= 60_000 and markdown.count("```") % 2 == 0 and "1,000 errors" in markdown


def test_markup_and_control_characters_stay_text_everywhere(cli, reported):
    Path(write_log(MARKUP + "\x9b")).rename("a|`b`<i>.jsonl")
    made = reported("check", "a|`b`<i>.jsonl")
    as_json = cli("check", "a|`b`<i>.jsonl", "--json")
    assert [text for text in [*made.texts, as_json.stdout] if CONTROL.search(text)] == []
    assert as_json.json["findings"][0]["tool"] == MARKUP + "\x9b"
    assert SPELT_OUT in ElementTree.fromstring(made.junit).find(".//failure").text
    rendered = ElementTree.fromstring(f"<div>{MarkdownIt().enable('table').render(made.markdown)}</div>")
    assert {"img", "b", "i", "a"}.isdisjoint(element.tag for element in rendered.iter())
    assert rendered.findall(".//td/code")[-1].text == "a|`b`<i>.jsonl:2"
    assert SPELT_OUT in rendered.find(".//pre/code").text


def test_keys_and_the_users_redactions_reach_every_output(cli, reported, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "an-unshaped-secret")
    Path("scrubbing.py").write_text("def scrub(text): return text.replace('Ada', 'NAME')")
    Path("pyproject.toml").write_text('[tool.harness]\nredact = ["555-01..", "error"]\nredact_with = "scrubbing:scrub"')
    secrets = [KEY, "an-unshaped-secret", "555-0142", "Ada"]
    made, as_json = reported("check", write_log(" ".join(secrets))), cli("check", "chats.jsonl", "--json")
    texts = [*made.texts, as_json.stdout, cli("check", "555-0142.jsonl").stderr]
    assert [secret for secret in secrets for text in texts if secret in text] == []
    assert as_json.json["findings"][0]["tool"] == "REDACTED REDACTED REDACTED NAME"
    assert as_json.json["findings"][0]["severity"] == made.report["cases"][0]["findings"][0]["severity"] == "error"


def test_a_frozen_report_still_opens_and_renders(reported):
    made = reported("report", FROZEN)
    assert (made.done.returncode, made.report) == (0, json.loads(FROZEN.read_text(encoding="utf-8")))
    assert "3 of 8 tests failed" in made.markdown and ElementTree.fromstring(made.junit).get("failures") == "3"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": None}, "not a report"),
        ({"version": 2}, "format version 2"),
        ({"command": "../../elsewhere"}, "command"),
        ({"cases": [{"id": "a"}]}, "cases[0]"),
    ],
)
def test_a_file_that_is_no_report_is_refused(cli, change, cause):
    Path("saved.json").write_text(json.dumps(json.loads(FROZEN.read_text(encoding="utf-8")) | change))
    done = cli("report", "saved.json")
    assert (done.returncode, "saved.json" in done.stderr, cause in done.stderr) == (2, True, True)
