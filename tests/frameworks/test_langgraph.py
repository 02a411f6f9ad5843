import asyncio

import pytest
from pydantic import BaseModel

from harness import call, say, when

FRAMEWORK = "langgraph"
ORDER = call("get_order", order_id="A1")


class Ticket(BaseModel):
    state: str


@pytest.fixture(autouse=True)
def watched(desk, model):
    model.watch(desk.TOOLS)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_graph_built_by_hand_streams_its_tokens(desk, model, mode):
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    llm, tools = ChatOpenAI(model="m").bind_tools(desk.TOOLS), ToolNode(desk.TOOLS)
    builder = StateGraph(MessagesState).add_node("tools", tools)
    builder.add_node("llm", lambda state: {"messages": [llm.invoke(state["messages"])]})
    graph = builder.add_edge(START, "llm").add_conditional_edges("llm", tools_condition).add_edge("tools", "llm")
    request = {"input": {"messages": [("user", "Where is A1?")]}, "stream_mode": "messages"}

    async def gather():
        return [event async for event in graph.compile().astream(**request)]

    model.script(ORDER, say("It has shipped."))
    events = list(graph.compile().stream(**request)) if mode == "sync" else asyncio.run(gather())
    assert "".join(chunk.text for chunk, source in events if source["langgraph_node"] == "llm") == "It has shipped."
    assert len(model.trace.runs("get_order")) == 1


def test_a_sub_agent_has_a_conversation_of_its_own(desk, model):
    from langchain.tools import ToolRuntime, tool

    @tool
    def ask_desk(question: str, runtime: ToolRuntime) -> str:
        """Ask about orders."""
        return desk.run(desk.agent(desk.llm()), question, "2")["messages"][-1].text

    model.watch(ask_desk)
    model.script(when("the Desk", ORDER, say("Shipped.")), call("ask_desk", question="Where is A1?"), say("Shipped."))
    desk.run(desk.agent(desk.llm(), "Boss", [ask_desk]), "Where is A1?")
    names = [[step.call.name for step in conversation.steps] for conversation in model.trace.conversations]
    assert names == [["ask_desk"], ["get_order"]]
    assert model.trace.runs("ask_desk")[0].arguments == {"question": "Where is A1?"}


@pytest.mark.parametrize("strategy", ["ToolStrategy", "ProviderStrategy"])
def test_structured_output_over_two_turns(desk, model, strategy):
    from langchain.agents import structured_output

    ticket = call("Ticket", state="shipped") if strategy == "ToolStrategy" else say('{"state": "shipped"}')
    model.script(ORDER, ticket, ticket)
    agent = desk.agent(desk.llm(), response_format=getattr(structured_output, strategy)(Ticket))
    assert [desk.run(agent, prompt)["structured_response"].state for prompt in ("A1?", "Now?")] == ["shipped"] * 2


def test_a_router_before_the_agent(desk, model):
    model.script(call("Ticket", state="new"), ORDER, say("Shipped."))
    assert desk.llm().with_structured_output(Ticket, method="function_calling").invoke("Where is A1?").state == "new"
    assert desk.chat("Where is A1?") == "Shipped."


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
def test_previous_response_id(desk, model, stream):
    model.script(ORDER, say("Shipped."), say("Bye."))
    desk.chat("Where is A1?", "Thanks", format="responses", stream=stream, use_previous_response_id=True)
    assert all(exchange.request.previous_reply for exchange in model.trace.exchanges[1:])
    assert len(model.trace.conversations) == 1


def test_a_summary_replaces_the_history(desk, model):
    from langchain.agents.middleware import SummarizationMiddleware

    summaries = SummarizationMiddleware(desk.llm(), trigger=("messages", 4), keep=("messages", 2))
    model.script(when(lambda request: not request.tools, say("The user asks about orders."), repeat=True))
    model.script(ORDER, call("get_order", order_id="A2"), call("get_order", order_id="A3"), say("All shipped."))
    desk.run(desk.agent(desk.llm(), middleware=[summaries]), "Where are my orders?")
    assert len(model.trace.exchanges) > 4
    assert all(step.result for step in model.trace.steps)


def test_the_retry_middleware_does_not_really_sleep(desk, model):
    from langchain.agents.middleware import ToolRetryMiddleware

    model.fault("503", tool="get_order", first=2)
    model.script(ORDER, say("It has shipped."))
    desk.run(desk.agent(desk.llm(), middleware=[ToolRetryMiddleware(initial_delay=60)]), "Where is A1?")
    model.trace.expect_retries("get_order", at_least=2, at_most=2)


@pytest.mark.parametrize("verdict", ["approve", "reject"])
def test_a_call_that_waits_for_approval(desk, model, verdict):
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langgraph.types import Command

    model.script(ORDER, say("Noted."))
    agent = desk.agent(desk.llm(), middleware=[HumanInTheLoopMiddleware({"get_order": True})])
    desk.run(agent, "Where is A1?")
    agent.invoke(Command(resume={"decisions": [{"type": verdict}]}), {"configurable": {"thread_id": "1"}})
    assert len(model.trace.runs("get_order")) == (verdict == "approve")


def test_a_tool_that_interrupts_itself_has_run_once(desk, model):
    from langchain.tools import tool
    from langgraph.types import Command, interrupt

    @tool
    def refund(order_id: str) -> str:
        """Refund an order."""
        return "refunded" if interrupt("Sure?") else "cancelled"

    model.watch(refund, side_effects=True)
    model.script(call("refund", order_id="A1"), say("I have refunded it."))
    agent = desk.agent(desk.llm(), tools=[refund])
    desk.run(agent, "Refund A1")
    agent.invoke(Command(resume=True), {"configurable": {"thread_id": "1"}})
    assert [run.value for run in model.trace.runs("refund")] == ["refunded"]
