import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import call, say
from harness.checks.status import says_failure, sounds_like_success, status_of
from harness.trace.messages import Result
from tests.support.loop import chat
from tests.support.playing import errors, playing


def labelled_results():
    sections = {}
    for line in (Path(__file__).parents[2] / "data" / "results.txt").read_text(encoding="utf-8").splitlines():
        if line[1:-1] in ("failure", "success", "data", "unclear", "neither") and line[0] == "[":
            section = sections.setdefault(line[1:-1], [])
        elif line and not line.startswith("# "):
            section.append(line.replace("⏎", "\n"))
    return sections


RESULTS = labelled_results()
WRAPPERS = {
    "a JSON string": json.dumps,
    "a result field": lambda text: json.dumps({"result": text}),
    "a repr": lambda text: repr({"output": text}),
    "text blocks": lambda text: json.dumps([{"type": "text", "text": text}]),
    "an MCP result": lambda text: json.dumps({"content": [{"type": "text", "text": text}], "isError": False}),
    "an MCP repr": lambda text: f"CallToolResult(content=[TextContent(type='text', text={text!r})], is_error=False)",
}


def status(text):
    return status_of(Result("", text))


def test_failures():
    assert [text for text in RESULTS["failure"] if not says_failure(Result("", text))] == []


def test_successes():
    assert [text for text in RESULTS["success"] if not sounds_like_success(Result("", text))] == []


def test_data_about_a_failure_is_no_failure():
    assert [text for text in RESULTS["data"] + RESULTS["neither"] if says_failure(Result("", text))] == []


def test_a_hold_or_a_doubt_is_no_success():
    assert [text for text in RESULTS["unclear"] + RESULTS["neither"] if sounds_like_success(Result("", text))] == []


@pytest.mark.parametrize("inner", WRAPPERS)
def test_wrapping_changes_nothing(inner):
    texts = [text for section in RESULTS.values() for text in section]
    for outer in WRAPPERS.values():
        assert [text for text in texts if status(outer(WRAPPERS[inner](text))) != status(text)] == []


def test_a_tools_own_verb_says_success():
    assert sounds_like_success(Result("", "Invoice 7 voided"), None, "void_invoice")
    assert not sounds_like_success(Result("", "Invoice 7 voided"), None, "pay_invoice")
    assert not sounds_like_success(Result("", "Invoice 7 will be voided"), None, "void_invoice")


def test_a_flag_after_a_large_content_is_found():
    assert status(f"CallToolResult(content=[TextContent(text='{'a ' * 500_000}')], isError=True)") == "failed"


def test_a_document_is_not_read_for_its_first_sentence():
    assert status("The launch failed. " + "It was the third of the year. " * 30) is None


PIECES = [*"{}[]()<>'\"\\:=, \n", "error", "status", "ok", "True", "Result(", "<a>", "</a>", "\\u12", "1e999", "失败"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.sampled_from([1, 2000]))
def test_any_text_gets_an_answer(text, times):
    assert status(text * times) in (None, "success", "failed", "pending", "running", "timeout", "canceled")


def test_a_project_declares_its_own_patterns():
    def errors_after(result):
        with playing(call("send_invoice"), say("I have sent the invoice.")) as model:
            model.configure(contract={"failure_patterns": ["fehlgeschlagen"], "success_patterns": ["^0 errors"]})
            chat(lambda batch: [result])
            return errors(model)

    assert errors_after("Versand fehlgeschlagen") == ["unbacked-claim"]
    assert errors_after("Versand erledigt") == []


@pytest.mark.parametrize("text", ['{"status": "rejected"}', "Application rejected."])
def test_a_tool_whose_job_is_to_refuse_has_not_failed(text):
    assert status_of(Result("", text), None, "submit_application") == "failed"
    assert status_of(Result("", text), None, "reject_application") is None
    assert status_of(Result("", "Error: already rejected"), None, "reject_application") == "failed"
