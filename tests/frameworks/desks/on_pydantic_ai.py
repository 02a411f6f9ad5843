import asyncio

from pydantic_ai import Agent, RunContext, Tool

# It sends reasoning back only to a model whose name says that it reasons.
MODELS = {"responses": "openai-responses:gpt-5-scripted", "chat": "openai-chat:m", "anthropic": "anthropic:m"}


@Tool
def get_order(order_id: str) -> dict:
    """Look up an order."""
    return {"order_id": order_id, "state": "已发货"}


async def sms(context: RunContext, phone: str, text: str) -> str:
    """Send a text message."""
    return "sent"


TOOLS = [get_order, Tool(sms, name="send_sms")]


def agent(name="Desk", format="responses", **options):
    return Agent(MODELS[format], instructions=f"You are the {name}.", **{"tools": TOOLS, **options})


async def ignore(context, events):
    async for _ in events:
        pass


async def run(agent, prompt, *, stream=False, **options):
    async with agent:
        return await agent.run(prompt, event_stream_handler=ignore if stream else None, **options)


def chat(*prompts, stream=False, format="responses"):
    history = []
    for prompt in prompts:
        result = asyncio.run(run(agent(format=format), prompt, stream=stream, message_history=history))
        history = result.all_messages()
    return result.output
