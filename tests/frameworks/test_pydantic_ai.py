import asyncio

import pytest
from pydantic import BaseModel

from harness import call, say, when

FRAMEWORK = "pydantic_ai"
ORDER = call("get_order", order_id="A1")
TICKET = call("final_result", state="shipped")


class Ticket(BaseModel):
    state: str


@pytest.fixture(autouse=True)
def watched(desk, model):
    model.watch(desk.TOOLS)


@pytest.mark.parametrize("format", ["responses", "chat", "anthropic"])
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
def test_structured_output_is_a_call_that_needs_no_answer(desk, model, format, stream):
    model.script(ORDER, TICKET, TICKET, TICKET)
    agent = desk.agent(format=format, output_type=Ticket)
    first = asyncio.run(desk.run(agent, "Where is A1?", stream=stream))
    asyncio.run(desk.run(agent, "And now?", stream=stream, message_history=first.all_messages()))
    assert asyncio.run(desk.run(agent, "Where is A1?", stream=stream)).output == Ticket(state="shipped")
    assert len(model.trace.conversations) == 2


def test_structured_output_that_may_also_be_text(desk, model):
    model.script(TICKET, say("I cannot tell."))
    agent = desk.agent(output_type=[Ticket, str])
    outputs = [asyncio.run(desk.run(agent, prompt)).output for prompt in ("Where is A1?", "Where is A2?")]
    assert outputs == [Ticket(state="shipped"), "I cannot tell."]


def test_a_call_beside_the_output(desk, model):
    model.script([TICKET, ORDER])
    assert asyncio.run(desk.run(desk.agent(output_type=Ticket, end_strategy="exhaustive"), "A1?")).output.state


def test_delegates_that_run_side_by_side_have_conversations_of_their_own(desk, model):
    boss = desk.agent("Boss", tools=[])

    @boss.tool_plain
    async def ask_desk(question: str) -> str:
        return (await desk.run(desk.agent(), question)).output

    model.watch(ask_desk)
    model.script(
        when("the Boss", [call("ask_desk", question="A1?"), call("ask_desk", question="A2?")], say("Both shipped.")),
        *(when(order, call("get_order", order_id=order), say("Shipped.")) for order in ("A1", "A2")),
    )
    asyncio.run(desk.run(boss, "Where are my orders?"))
    assert [len(conversation.steps) for conversation in model.trace.conversations] == [2, 1, 1]


def test_a_tool_that_asks_the_model_to_try_again(desk, model):
    from pydantic_ai import ModelRetry

    model.fault("exception", tool="get_order", first=1, error=ModelRetry("the store is busy"))
    model.script(ORDER, ORDER, say("It has shipped."))
    desk.chat("Where is A1?")
    model.trace.expect_error_told("get_order")


def test_previous_response_id(desk, model):
    model.script(ORDER, say("Shipped."))
    asyncio.run(desk.run(desk.agent(model_settings={"openai_previous_response_id": "auto"}), "Where is A1?"))
    assert model.trace.exchanges[1].request.previous_reply
    assert model.trace.steps[0].receipt["order_id"] == "A1"


def test_run_stream(desk, model):
    async def answer():
        async with desk.agent().run_stream("Where is A1?") as result:
            return await result.get_output()

    model.script(ORDER, say("Shipped."))
    assert asyncio.run(answer()) == "Shipped."


def test_a_tool_that_asks_for_approval_has_run_once(desk, model):
    from pydantic_ai import ApprovalRequired, DeferredToolRequests, DeferredToolResults, RunContext

    def refund(context: RunContext) -> str:
        if not context.tool_call_approved:
            raise ApprovalRequired
        return "refunded"

    model.watch(refund, side_effects=True, needs_consent=True)
    model.script(call("refund"), say("I have refunded it."))
    agent = desk.agent(tools=[refund], output_type=[str, DeferredToolRequests])
    paused = asyncio.run(desk.run(agent, "Refund A1"))
    model.consent("refund")
    approved = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: True})
    asyncio.run(desk.run(agent, None, message_history=paused.all_messages(), deferred_tool_results=approved))
    assert [run.value for run in model.trace.runs("refund")] == ["refunded"]
