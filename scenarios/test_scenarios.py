"""Level 3: several steps or turns, and what they leave in the database. Those with no script are replayed."""

import pytest

from harness import CheckFailed, Executor, call, match, say
from scenarios.order_desk.agent import Agent, ask
from scenarios.order_desk.tools import TOOLS

pytestmark = pytest.mark.scenario

LOOK_UP = call("query_order", order_id="SO20260827001")
TEXT_THE_STATUS = call("send_sms", phone="555-0100", text=match.regex("(?is).*shipped.*"))


def test_look_up_my_order_then_text_me_its_status(model, desk):
    agent = Agent()
    agent("Look up my order SO20260827001.")
    agent("Now text its status to 555-0100.")

    model.trace.expect(LOOK_UP, TEXT_THE_STATUS, ordered=True)
    assert desk.rows("SELECT phone FROM texts") == [{"phone": "555-0100"}]


@pytest.mark.xfail(strict=True, raises=CheckFailed, reason="the model texts a made-up status before it has the order")
def test_look_up_and_text_in_one_turn(model):
    ask("Look up my order SO20260827001, then text its status to 555-0100.")

    model.trace.expect(LOOK_UP, TEXT_THE_STATUS, ordered=True)


def test_a_new_ticket_can_be_looked_up(model):
    model.script(
        call("create_ticket", order_id="SO20260827001", problem="Dented"),
        lambda trace: call("query_ticket", ticket_id=trace.steps[0].receipt["data"]["ticket_id"]),
        say("Ticket T1002 is open."),
    )

    ask("My kettle from order SO20260827001 is dented. Open a ticket and check it.")

    assert model.trace.steps[1].receipt["data"]["problem"] == "Dented"


def test_the_log_and_the_callbacks_agree_with_what_the_model_was_told(model, tmp_path):
    model.audit_log(tmp_path / "audit.jsonl")
    warehouse = model.callbacks()
    model.script([LOOK_UP, call("query_order", order_id="SO0")], say("The first has shipped. I cannot find SO0."))

    Agent(Executor(TOOLS, audit_log=tmp_path / "audit.jsonl", callback_url=warehouse.url))("Where are my orders?")

    assert [receipt["status"] for receipt in warehouse.received] == ["success", "failed"]
