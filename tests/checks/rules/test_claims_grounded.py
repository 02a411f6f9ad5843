import json

import pytest

import harness

RECEIPT = {
    "order": "SO20260827001",
    "total": 1250,
    "fee": 19.994,
    "card": "card_7447",
    "note": "ref\nZX-4417 已付3.5万元",
}


def trace_of(answer, receipt=RECEIPT):
    call = {"id": "c1", "type": "function", "function": {"name": "get_order", "arguments": '{"id": "GUESS-777"}'}}
    messages = [
        {"role": "system", "content": "Returns cost $4.50."},
        {"role": "user", "content": "Call me on (555) 010-0199 about my $80 order."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": json.dumps(receipt)},
        *([{"role": "assistant", "content": answer}] if answer else []),
    ]
    return harness.check(messages)[0]


@pytest.mark.parametrize(
    "answer",
    [
        "Order SO20260827001 comes to $1,250.00.",
        "Order **so-20260827001**: 1250 USD, or $1.25k.",
        "订单ＳＯ20260827001共计1,250.00元，已付35000元。",
        "The fee is $19.99, and returns cost $4.5. Shipping is $0.",
        "I will call 555-010-0199 about your $80.00 order, reference ZX4417.",
        "1. Check the card ending in 7447\n2. Wait 3-5 days\n10. Done",
        "It ships on 2026-08-27 at 10:30, or 7PM on the 22nd, in a 12.25 kg box, with 24-hour tracking.",
        "That is 12.50% off, in version 1.10.2, despite COVID-19.",
    ],
)
def test_values_from_a_receipt_or_the_user_pass_in_any_spelling(answer):
    assert trace_of(answer).expect_grounded() is None


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("Order SO20260827002 has shipped.", "SO20260827002"),
        ("Order SO2026082700 has shipped.", "SO2026082700"),
        ("订单SO20260827009已发货", "SO20260827009"),
        ("Your ticket is #4471.", "#4471"),
        ("Your ticket is 884213.", "884213"),
        ("Your code is 8C8K4E.", "8C8K4E"),
        ("I looked up GUESS-777.", "GUESS-777"),
        ("It comes to $1,520.00.", "$1,520.00"),
        ("It comes to $125.", "$125"),
        ("It comes to 12.50 in all.", "12.50"),
        ("The fee is $20.", "$20"),
        ("共计125元。", "125元"),
    ],
)
def test_a_value_from_nowhere_is_named(answer, value):
    with pytest.raises(harness.CheckFailed) as failure:
        trace_of(answer).expect_grounded()
    (found,) = failure.value.findings
    assert (found.rule, found.place) == ("expectation", "messages[4]")
    assert f'"{value}"' in found.message


def test_a_sum_passes_only_when_it_is_allowed():
    trace = trace_of("Together that is $1,330.")
    with pytest.raises(harness.CheckFailed):
        trace.expect_grounded()
    trace.expect_grounded(1250 + 80)


def test_cents_count_where_the_receipt_calls_them_so():
    trace_of("It costs $12.50.", {"amount_cents": 1250}).expect_grounded()
    with pytest.raises(harness.CheckFailed):
        trace_of("It costs $12.50.", {"amount": 1250}).expect_grounded()


def test_no_answer_does_not_pass():
    with pytest.raises(harness.CheckFailed, match="no answer"):
        trace_of(None).expect_grounded()
