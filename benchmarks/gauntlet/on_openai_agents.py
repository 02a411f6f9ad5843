"""A plain agent on openai-agents, with every setting at its default."""

import asyncio

from agents import Agent, OpenAIProvider, RunConfig, Runner, function_tool
from desk import MODEL, get_weather, serve


def ask(prompt, *, chat, stream):
    agent = Agent(name="Weather", model=MODEL, tools=[function_tool(get_weather)])
    config = RunConfig(model_provider=OpenAIProvider(use_responses=not chat))
    return asyncio.run((streamed if stream else Runner.run)(agent, prompt, run_config=config)).final_output


async def streamed(agent, prompt, run_config):
    run = Runner.run_streamed(agent, prompt, run_config=run_config)
    async for _ in run.stream_events():
        pass
    return run


if __name__ == "__main__":
    serve(ask)
