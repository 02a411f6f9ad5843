"""Level 1: the tools and their receipts, with no model."""

import pytest

from harness import expect_receipt
from scenarios.order_desk.tools import executor

pytestmark = pytest.mark.executor


@pytest.mark.parametrize(
    ("name", "arguments", "part"),
    [
        ("query_order", {"order_id": "SO20260827001"}, '"status": "shipped"'),
        ("query_ticket", {"ticket_id": "T1001"}, "The lid leaks"),
        ("create_ticket", {"order_id": "SO20260827001", "problem": "Dented"}, "T1002"),
        ("search", {"query": "退货"}, "签收后30天内可免费退货"),
        ("get_time", {}, "2026-08-27"),
        ("calculate", {"expression": "19.99 * 3"}, '"value": 59.97}'),
        ("send_sms", {"phone": "555-0100", "text": "Hello"}, '"text_id": 1'),
    ],
    ids=lambda value: value if isinstance(value, str) and value in executor.tools else "",
)
def test_each_tool_gives_a_complete_receipt(name, arguments, part):
    receipt = executor.execute(name, arguments, call_id="call_1")

    expect_receipt(receipt, call_id="call_1", tool_name=name)
    assert receipt.status == "success"
    assert part in receipt.to_json()


@pytest.mark.parametrize(
    ("name", "arguments", "code"),
    [
        ("query_order", '{"order_id": 7}', "INVALID_ARGUMENTS"),
        ("query_order", '{"order_id": "SO2026', "INVALID_ARGUMENTS"),
        ("query_order", '{"order_id": "\' OR 1=1 --"}', "NOT_FOUND"),
        ("cancel_order", "{}", "UNKNOWN_TOOL"),
        ("calculate", '{"expression": "1 / 0"}', "BAD_EXPRESSION"),
        ("calculate", '{"expression": "9 ** 9 ** 9"}', "BAD_EXPRESSION"),
        ("calculate", '{"expression": "len([])"}', "BAD_EXPRESSION"),
    ],
)
def test_a_bad_call_gets_an_error_receipt(name, arguments, code):
    receipt = executor.execute(name, arguments)

    expect_receipt(receipt)
    assert (receipt.status, receipt.error.code) == ("failed", code)


def test_a_refused_text_is_not_sent(desk):
    receipt = executor.execute("send_sms", {"phone": "my mobile", "text": "Hello"})

    assert receipt.error.code == "INVALID_ARGUMENTS"
    assert desk.rows("SELECT * FROM texts") == []
