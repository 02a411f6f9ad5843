"""A plain agent on pydantic-ai, with every setting at its default."""

import asyncio

from desk import MODEL, get_weather, serve
from pydantic_ai import Agent


def ask(prompt, *, chat, stream):
    agent = Agent(f"{'openai-chat' if chat else 'openai-responses'}:{MODEL}", tools=[get_weather])
    return asyncio.run(agent.run(prompt, event_stream_handler=read_events if stream else None)).output


async def read_events(context, events):
    async for _ in events:
        pass


if __name__ == "__main__":
    serve(ask)
