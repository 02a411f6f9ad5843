"""A plain agent on LangGraph, by LangChain's `create_agent`, with every setting at its default."""

from desk import MODEL, get_weather, serve
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI


def ask(prompt, *, chat, stream):
    agent = create_agent(ChatOpenAI(model=MODEL, streaming=stream, use_responses_api=not chat), [get_weather])
    return agent.invoke({"messages": [("user", prompt)]})["messages"][-1].content


if __name__ == "__main__":
    serve(ask)
