"""Run the gauntlet on the three frameworks, and print the table of docs/gauntlet.md.

    python benchmarks/gauntlet/table.py [--traffic]

Needs the `frameworks` dependency group. The agents run in this process, so that their tool can be watched.
`--traffic` also prints each failure with its last request.
"""

import os
import sys
from functools import partial
from importlib.metadata import version

import on_langgraph
import on_openai_agents
import on_pydantic_ai
from desk import get_weather

from harness.base.redaction import PLACEHOLDER_KEY
from harness.gauntlet.function import run_function
from harness.gauntlet.plan import plan_for
from harness.gauntlet.text import report
from harness.gauntlet.trials import TRIALS
from harness.settings import Settings

PACKAGES = ("openai-agents", "pydantic-ai-slim", "langgraph", "langchain", "langchain-openai", "openai")
# Each framework on its default API, and then streamed on Chat Completions, where the streaming trials are.
COLUMNS = {
    "openai-agents": partial(on_openai_agents.ask, chat=False, stream=False),
    "openai-agents, streamed": partial(on_openai_agents.ask, chat=True, stream=True),
    "pydantic-ai": partial(on_pydantic_ai.ask, chat=False, stream=False),
    "pydantic-ai, streamed": partial(on_pydantic_ai.ask, chat=True, stream=True),
    "LangGraph": partial(on_langgraph.ask, chat=True, stream=False),
    "LangGraph, streamed": partial(on_langgraph.ask, chat=True, stream=True),
}
MARKS = {True: "pass", False: "**fail**", None: "-"}


def gauntlet(title, agent):
    settings = Settings().updated({"tools": {"get_weather": {"side_effects": True}}}, title)
    plan = plan_for("get_weather", settings, None, None, None, 100)
    verdicts = [run_function(agent, trial, plan, get_weather, {}) for trial in TRIALS.values()]
    if "--traffic" in sys.argv and (failed := [verdict for verdict in verdicts if verdict.passed is False]):
        print(f"# {title}\n\n{report(failed, lambda name: f'--trial {name}', with_traffic=True)}\n", flush=True)
    return {verdict.trial.name: verdict.passed for verdict in verdicts}


def print_row(*cells):
    print("|", " | ".join(cells), "|")


def main():
    os.environ.update(OPENAI_API_KEY=PLACEHOLDER_KEY, OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING="false")
    os.environ["OPENAI_BASE_URL"] = "http://model.invalid/v1"
    columns = [gauntlet(title, agent) for title, agent in COLUMNS.items()]
    print(", ".join(f"{package} {version(package)}" for package in PACKAGES), end="\n\n")
    print_row("Trial", *COLUMNS)
    print_row(*["---"] * (len(columns) + 1))
    for trial in TRIALS:
        if any(column[trial] is False for column in columns):
            print_row(f"`{trial}`", *(MARKS[column[trial]] for column in columns))
    results = [[passed for passed in column.values() if passed is not None] for column in columns]
    print_row("Passed, of those that apply", *(f"{sum(passed)} of {len(passed)}" for passed in results))


if __name__ == "__main__":
    main()
