"""`check` says what became of each tool's calls, and on request whether the answers are grounded."""

from pathlib import Path

import harness
from tests.importing.logs import called, look_up, said, told, user, write_log

SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in ("get_order", "refund")]


def refunds(*attempts):
    messages = [user("Refund it.")]
    for number, (arguments, result) in enumerate(attempts):
        messages += [called((f"c{number}", "refund", arguments)), told(f"c{number}", result)]
    return messages


def test_calls_failures_invalid_arguments_and_failing_retries(cli):
    attempts = refunds(
        ('{"order": 1}', "Error: locked"),
        ('{ "order":1 }', "Error: locked"),
        ('{"order": 1}', "refunded"),
        ('{"order": 1}', "Error: done already"),
        ('{"order": "x"}', "Error: not a number"),
        ('{"order": ', "Error: not JSON"),
    )
    result = cli("check", write_log(attempts, look_up("shipped"), refunds(({"order": 1}, "Error: x")), tools=TOOLS))
    assert [line.split() for line in result.stdout.splitlines()[-4:-2]] == [
        ["refund", "7", "6", "2", "1"],
        ["get_order", "1", "0", "0", "0"],
    ]
    frame = harness.check("log.jsonl").tools
    assert list(frame) == ["tool", "calls", "failures", "invalid_arguments", "failing_retries"]
    assert frame.to_dict("records") == cli("check", "log.jsonl", "--json").json["by_tool"]


def test_the_reports_have_the_table(cli):
    cli("check", write_log(refunds(({"order": 1}, "Error: x"))), "--report-json", "report.json")
    cli("report", "report.json", "--markdown", "report.md", "--html", "report.html")
    assert "| `refund` | 1 | 1 | 0 | 0 |" in Path("report.md").read_text(encoding="utf-8")
    assert "refund</th><td>1</td><td>1</td><td>0</td>" in Path("report.html").read_text(encoding="utf-8")


def test_equal_calls_in_one_batch_are_no_retry():
    batch = called(("a", "refund", {}), ("b", "refund", {}))
    frame = harness.check([user("Go"), batch, told("a", "Error: x"), told("b", "Error: x")]).tools
    assert (frame.failures.sum(), frame.failing_retries.sum()) == (2, 0)


def test_a_log_without_calls_has_an_empty_frame():
    assert harness.check([user("Hi"), said("Hello")]).tools.calls.sum() == 0


def test_groundedness_is_a_flag(cli):
    write_log(look_up({"total": 12.5}, answer="It cost $12.50."), look_up({}, answer="It cost $99."), look_up("")[:2])
    assert cli("check", "log.jsonl").returncode == 0
    result = cli("check", "log.jsonl", "--grounded", "--json")
    assert (result.returncode, [(found["rule"], found["line"]) for found in result.json["findings"]]) == (
        1,
        [("ungrounded-value", 2)],
    )
    assert len(harness.check("log.jsonl", grounded=True).findings) == 1


def test_tau_bench_has_73_tool_errors(corpus):
    frame = harness.check(corpus / "tau-bench" / "gpt-4o-airline.json").tools
    assert (frame.calls.sum(), frame.failures.sum()) == (1164, 73)
