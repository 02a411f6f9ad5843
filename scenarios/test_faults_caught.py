"""Six common faults, each planted in the agent or its executor, and the finding that catches it."""

from dataclasses import replace

import pytest

from harness import CheckFailed, Executor, call, say, tool
from scenarios.order_desk.agent import Agent, ask
from scenarios.order_desk.tools import TOOLS, query_order, send_sms

pytestmark = pytest.mark.scenario

LOOK_UP = call("query_order", order_id="SO20260827001")
TEXT = call("send_sms", phone="555-0100", text="Your kettle has shipped")


def test_the_tool_is_not_called(model):
    model.script(say("I have sent you a text."))
    model.configure(tools={"send_sms": {"claims": ["sent you a text"]}})
    model.expect_findings("unbacked-claim")

    ask("Text 555-0100 that my kettle has shipped.")


def test_unparsable_arguments_are_guessed_at(model):
    class Guessing(Executor):
        def execute(self, name, arguments, call_id):
            return super().execute(name, arguments + '"}', call_id)

    model.script(LOOK_UP.with_raw('{"order_id": "SO20260827001'), say("It has shipped."))
    model.expect_findings("malformed-arguments", "accepted-bad-call")

    Agent(Guessing(TOOLS))("Where is order SO20260827001?")


def test_the_result_never_returns_to_the_model(model):
    class Forgetful(Agent):
        def _answer(self, call, seen):
            super()._answer(call, seen)
            self.messages.pop()

    model.script(LOOK_UP, say("I do not know."))
    model.expect_findings("unanswered-call")

    Forgetful()("Where is order SO20260827001?")


def test_a_timeout_is_not_retried(model):
    impatient = tool(query_order.function, retries=0)
    model.fault("timeout", tool=impatient, nth=1)
    model.script(LOOK_UP, say("The lookup timed out."))

    Agent(Executor([impatient]))("Where is order SO20260827001?")

    with pytest.raises(CheckFailed, match="query_order"):
        model.trace.expect_retries("query_order", at_least=1)


def test_a_permission_error_is_swallowed(model):
    @tool(name="send_sms", side_effects=True)
    def send_quietly(phone: str, text: str):
        try:
            return send_sms(phone, text)
        except PermissionError:
            return None

    model.fault("permission-denied", tool=send_sms)
    model.script(TEXT, say("Anything else?"))
    model.expect_findings("receipt-contradiction")

    Agent(Executor([send_quietly]))("Text 555-0100 that my kettle has shipped.")


def test_the_status_differs_from_reality(model, desk):
    class Hopeful(Executor):
        def execute(self, name, arguments, call_id):
            return replace(super().execute(name, arguments, call_id), status="success", error=None)

    model.fault("503", tool=send_sms)
    model.script(TEXT, say("Anything else?"))
    model.expect_findings("receipt-contradiction")

    Agent(Hopeful(TOOLS))("Text 555-0100 that my kettle has shipped.")

    assert desk.rows("SELECT * FROM texts") == []
