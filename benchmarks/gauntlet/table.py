"""Run the gauntlet on the three frameworks, and print the table of docs/guides/gauntlet.md.

    python benchmarks/gauntlet/table.py [--traffic]

Needs the `frameworks` dependency group. The agents run in this process, so that their tool can be watched.
`--traffic` also prints each failure with its last request. A failure that `confirm.py` does not also see without the
harness is marked as unconfirmed, and the exit status is then 1.
"""

import sys
from importlib.metadata import version

from columns import COLUMNS
from confirm import CASES, plain_server, what_goes_wrong
from desk import get_weather

from harness.gauntlet.function import run_function
from harness.gauntlet.plan import plan_for
from harness.gauntlet.text import report
from harness.gauntlet.trials import TRIALS
from harness.settings import Settings

PACKAGES = ("openai-agents", "pydantic-ai-slim", "langgraph", "langchain", "langchain-openai", "openai")
PASS, FAIL, UNCONFIRMED, DOES_NOT_APPLY = "pass", "**fail**", "**unconfirmed**", "-"


def gauntlet(title, agent, server):
    settings = Settings().updated({"tools": {"get_weather": {"side_effects": True}}}, title)
    plan = plan_for("get_weather", settings, None, None, None, 100)
    verdicts = [run_function(agent, trial, plan, get_weather, {}) for trial in TRIALS.values()]
    if "--traffic" in sys.argv and (failed := [verdict for verdict in verdicts if verdict.passed is False]):
        print(f"# {title}\n\n{report(failed, lambda name: f'--trial {name}', with_traffic=True)}\n", flush=True)
    return {verdict.trial.name: mark(verdict, agent, server) for verdict in verdicts}


def mark(verdict, agent, server):
    if verdict.passed is not False:
        return PASS if verdict.passed else DOES_NOT_APPLY
    trial = verdict.trial.name
    return FAIL if trial in CASES and what_goes_wrong(server, agent, trial) else UNCONFIRMED


def print_row(*cells):
    print("|", " | ".join(cells), "|")


def main():
    with plain_server() as server:
        columns = [gauntlet(title, agent, server) for title, agent in COLUMNS.items()]
    print(", ".join(f"{package} {version(package)}" for package in PACKAGES), end="\n\n")
    print_row("Trial", *COLUMNS)
    print_row(*["---"] * (len(columns) + 1))
    for trial in TRIALS:
        if any(column[trial] in (FAIL, UNCONFIRMED) for column in columns):
            print_row(f"`{trial}`", *(column[trial] for column in columns))
    results = [[cell for cell in column.values() if cell != DOES_NOT_APPLY] for column in columns]
    print_row("Passed, of those that apply", *(f"{cells.count(PASS)} of {len(cells)}" for cells in results))
    return 1 if any(UNCONFIRMED in cells for cells in results) else 0


if __name__ == "__main__":
    sys.exit(main())
