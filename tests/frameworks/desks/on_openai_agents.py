import asyncio

from agents import Agent, RunConfig, RunContextWrapper, Runner, function_tool
from agents.models.openai_provider import OpenAIProvider
from openai import AsyncOpenAI


@function_tool
def get_order(order_id: str) -> dict:
    """Look up an order."""
    return {"order_id": order_id, "state": "已发货"}


@function_tool(name_override="send_sms")
async def sms(context: RunContextWrapper, phone: str, text: str) -> str:
    """Send a text message."""
    return "sent"


TOOLS = [get_order, sms]


def agent(name="Desk", **options):
    return Agent(name=name, instructions=f"You are the {name}.", model="m", **{"tools": TOOLS, **options})


async def run(agent, prompt, *, stream=False, format="responses", **options):
    async with AsyncOpenAI() as client:
        config = RunConfig(model_provider=OpenAIProvider(openai_client=client, use_responses=format == "responses"))
        if not stream:
            return await Runner.run(agent, prompt, run_config=config, **options)
        result = Runner.run_streamed(agent, prompt, run_config=config, **options)
        async for _ in result.stream_events():
            pass
        return result


def chat(*prompts, **options):
    history = []
    for prompt in prompts:
        result = asyncio.run(run(agent(), [*history, {"role": "user", "content": prompt}], **options))
        history = result.to_input_list()
    return result.final_output
