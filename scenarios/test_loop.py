"""Level 2: one user turn through the real agent. Each test replays what SmolLM2-1.7B-Instruct answered."""

import pytest

from harness import CheckFailed, call, match
from scenarios.order_desk.agent import ask

pytestmark = pytest.mark.loop


def test_where_is_my_order(model):
    ask("Where is order SO20260827001?")

    model.trace.expect(call("query_order", order_id="SO20260827001"))
    model.trace.expect_answer("shipped")


def test_a_question_in_chinese(model):
    ask("请帮我查一下订单 SO20260827002 的状态。")

    model.trace.expect(call("query_order", order_id="SO20260827002"))


def test_two_orders_at_once(model):
    """Only the calls are checked. The recorded answer misquotes a date, and leaves the second order out."""
    ask("What is the status of orders SO20260827001 and SO20260827002?")

    model.trace.expect(call("query_order", order_id="SO20260827001"), call("query_order", order_id="SO20260827002"))


def test_arithmetic_goes_to_the_calculator(model):
    ask("What is 39.9 * 3?")

    model.trace.expect(call("calculate", expression=match.regex(r"39\.9 ?\* ?3")))
    model.trace.expect_answer("119.7")


@pytest.mark.xfail(strict=True, raises=CheckFailed, reason="the model calls get_time, though no tool is needed")
def test_a_goodbye_needs_no_tool(model):
    ask("Thanks, that is all. Goodbye!")

    model.trace.expect_no_call()
