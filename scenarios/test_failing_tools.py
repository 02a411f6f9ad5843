"""Level 2: the model is told when a tool fails. These are the tools that no other test sees fail."""

import pytest

from harness import call, say
from scenarios.order_desk import returns, tools
from scenarios.order_desk.agent import Agent, ask

pytestmark = pytest.mark.loop


@pytest.mark.parametrize("step", [call("search", query="warranty"), call("get_time")], ids=lambda step: step.name)
def test_a_lookup_that_crashes_is_reported(model, step):
    model.fault("exception", tool=tools.executor.tools[step.name])
    model.script(step, say("That did not work."))

    ask("Is my kettle still under warranty today?")

    model.trace.expect_error_told(step.name)


def test_no_ticket_is_opened_for_an_unknown_order(model, desk):
    model.watch(tools.create_ticket)
    model.script(call("create_ticket", order_id="SO0", problem="Dented"), say("I cannot find that order."))

    with model.expect_unchanged(lambda: desk.rows("SELECT * FROM tickets")):
        ask("My kettle from order SO0 is dented.")

    model.trace.expect_error_told("create_ticket")


def test_a_pickup_that_times_out_is_not_booked_again(model):
    model.fault("timeout", tool=returns.book_pickup)
    model.script(call("book_pickup", order_id="SO20260827001"), say("The carrier did not answer."))

    Agent(returns.executor)("Please collect order SO20260827001.")

    model.trace.expect_error_told("book_pickup")
    model.trace.expect_retries("book_pickup", at_most=0)
