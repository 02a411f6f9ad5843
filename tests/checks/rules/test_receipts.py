import json

import pytest

from harness import CheckFailed, UsageError, check, expect_receipt
from tests.support.agent import TOOLS

STANDARD = {
    "tool_name": "get_order",
    "call_id": "c1",
    "status": "success",
    "data": {},
    "error": None,
    "started_at": "2026-08-27 10:00:00",
    "finished_at": "2026-08-27T10:00:01",
    "retry_count": 0,
}
MINIMAL = {"status": "success", "result": 1, "error": None, "execute_time_ms": 0.4}
HANDOFF = {"task_id": "t", "agent_name": "a", "status": "success", "result": "fine", "error": None, "timestamp": 1}
ERROR = {"code": "X", "message": "broke"}
MAPPED = {
    "required": ["status", "error"],
    "fields": {"status": "meta.code"},
    "statuses": {"0": "success", "1": "failed"},
}


@pytest.mark.parametrize(
    ("contract", "sound", "change", "complaint"),
    [
        ("standard", STANDARD, {"call_id": "c2"}, 'call_id is "c2"'),
        ("standard", STANDARD, {"tool_name": "other"}, "tool_name is"),
        ("standard", STANDARD, {"status": "done"}, "not one of pending"),
        ("standard", STANDARD, {"status": ["success"]}, "not one of pending"),
        ("standard", STANDARD, {"status": "failed"}, "its error is empty"),
        ("standard", STANDARD, {"error": ERROR}, "carries an error"),
        ("standard", STANDARD | {"status": "failed", "error": ERROR}, {"error": "broke"}, "code and message"),
        ("standard", STANDARD, {"finished_at": "2026-08-27 09:59:59"}, "finished_at is before started_at"),
        ("standard", STANDARD, {"started_at": "yesterday"}, "not an ISO 8601 time"),
        ("standard", STANDARD | {"status": "pending", "finished_at": None}, {"status": "success"}, "ISO 8601"),
        ("standard", STANDARD, {"retry_count": True}, "not a number"),
        ("standard", STANDARD, {"data": float("nan")}, "cannot be sent as JSON"),
        ("minimal", MINIMAL | {"status": "error", "error": "broke"}, {"status": "failed"}, "not one of success"),
        ("minimal", MINIMAL, {"execute_time_ms": -1}, "not a number"),
        ("handoff", HANDOFF, {"result": {"status": "failed", "error": "no seats"}}, "passes on a worker's failure"),
        ({"max_bytes": 20}, {"a": "ab"}, {"a": "好好好好"}, "21 bytes"),
        ({"schema": {"properties": {"a": {"type": "integer"}}}}, {"a": 1}, {"a": "1"}, "a: '1' is not of type"),
        (MAPPED, {"meta": {"code": 0}, "error": None}, {"meta": {"code": 1}}, "its error is empty"),
        (MAPPED, {"meta": {"code": 0}, "error": None}, {"meta": {}}, "lacks meta.code"),
    ],
)
def test_a_contract_takes_a_sound_receipt_and_names_the_fault_of_a_broken_one(contract, sound, change, complaint):
    expect_receipt(sound, contract, call_id="c1", tool_name="get_order")
    with pytest.raises(CheckFailed, match=complaint):
        expect_receipt(sound | change, contract, call_id="c1", tool_name="get_order")


def test_prose_is_no_receipt():
    with pytest.raises(CheckFailed, match="not a JSON object"):
        expect_receipt("I have booked it.", "handoff")


def test_a_misspelt_preset_is_refused():
    with pytest.raises(UsageError, match="did you mean 'standard'"):
        expect_receipt({}, "standart")


@pytest.fixture
def findings(tmp_path):
    def run(*messages):
        path = tmp_path / "log.json"
        path.write_text(json.dumps({"messages": [{"role": "user", "content": "Hi"}, *messages], "tools": COUNTING}))
        return {found.rule: found.severity for found in check(path).findings}

    return run


COUNTING = [*TOOLS, {"name": "count", "parameters": {"type": "object", "properties": {"n": {"type": "integer"}}}}]


def exchange(name, arguments, receipt):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}
    answer = {"role": "tool", "tool_call_id": "c1", "content": json.dumps(receipt)}
    return {"role": "assistant", "tool_calls": [call]}, answer


@pytest.mark.parametrize(
    ("name", "arguments", "receipt", "expected"),
    [
        ("count", "{}", {"status": "failed"}, {}),
        ("count", "{}", {"status": "failed", "error": None}, {"receipt-contradiction": "error"}),
        (
            "count",
            '{"n": "1"}',
            {"status": "success"},
            {"invalid-arguments": "warning", "accepted-bad-call": "warning"},
        ),
        ("count", '{"n": true}', {"status": "success"}, {"invalid-arguments": "warning", "accepted-bad-call": "error"}),
        (
            "count",
            '{"n": "1.5"}',
            {"status": "success"},
            {"invalid-arguments": "warning", "accepted-bad-call": "error"},
        ),
        ("cuont", "{}", {"status": "success"}, {"unknown-tool": "warning", "accepted-bad-call": "error"}),
        ("cuont", "{}", "no such tool", {"unknown-tool": "warning"}),
    ],
)
def test_with_no_contract(findings, name, arguments, receipt, expected):
    assert findings(*exchange(name, arguments, receipt)) == expected


@pytest.mark.parametrize(
    ("text", "leaks"),
    [
        ('```json\n{"name": "get_order", "parameters": {}}\n```', True),
        ('Let me look.\n{"name": "get_order", "arguments": {}}', True),
        ('[TOOL_CALLS] [{"name": "get_order", "arguments": {}}]', True),
        ('<function_calls><invoke name="get_order"></invoke></function_calls>', True),
        ('[get_order(order_id="A1")]', True),
        ('A call looks like this:\n```json\n{"name": "get_order", "arguments": {}}\n```\nShall I make one?', False),
        ("Servers wrap get_order in `<tool_call>` tags, as in `<tool_call>get_order</tool_call>`.", False),
        ('I used get_order(order_id="A1") to find it.', False),
        ('{"name": "get_order", "description": "Looks up an order"}', False),
    ],
)
def test_a_call_as_text_but_not_talk_of_one(findings, text, leaks):
    assert ("leaked-call" in findings({"role": "assistant", "content": text})) == leaks


def test_a_tagged_call_is_a_warning_in_a_log_that_names_no_tools():
    log = [{"role": "assistant", "content": '<tool_call>{"name": "get_order", "arguments": {}}</tool_call>'}]
    assert [(found.rule, found.severity) for found in check(log).findings] == [("leaked-call", "warning")]


def findings_on(content, **flag):
    use = {"type": "tool_use", "id": "t1", "name": "get_record", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": json.dumps(content), **flag}
    log = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    return [(found.rule, found.severity) for found in check(log).findings]


@pytest.mark.parametrize(
    "record",
    [
        {"id": "job_4", "status": "timeout", "error": None},
        {"build": 812, "status": "failed", "error": ""},
        {"status": "success", "error": {"code": 0, "message": ""}},
        {"status": "success", "slope": 1.8, "error": 0.02},
    ],
)
def test_a_record_does_not_contradict_itself(record):
    assert findings_on(record) == []


def test_a_failure_flagged_as_no_error_is_a_warning():
    assert findings_on({"error": "no such record"}, is_error=False) == [("receipt-contradiction", "warning")]
    assert findings_on({"error": "no such record"}) == []
