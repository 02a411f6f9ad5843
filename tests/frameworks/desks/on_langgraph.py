from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver


@tool
def get_order(order_id: str) -> dict:
    """Look up an order."""
    return {"order_id": order_id, "state": "已发货"}


@tool("send_sms")
def sms(phone: str, text: str, config: RunnableConfig) -> str:
    """Send a text message."""
    return "sent"


TOOLS = [get_order, sms]


def llm(format="chat", stream=False, **options):
    return ChatOpenAI(model="m", streaming=stream, use_responses_api=format == "responses", **options)


def agent(llm, name="Desk", tools=TOOLS, **options):
    return create_agent(llm, tools, system_prompt=f"You are the {name}.", checkpointer=InMemorySaver(), **options)


def run(agent, prompt, thread="1"):
    return agent.invoke({"messages": [("user", prompt)]}, {"configurable": {"thread_id": thread}})


def chat(*prompts, **options):
    graph = agent(llm(**options))
    return [run(graph, prompt) for prompt in prompts][-1]["messages"][-1].text
