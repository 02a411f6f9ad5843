import sys

import pytest

from harness.gauntlet.function import run_function
from harness.gauntlet.plan import plan_for
from harness.gauntlet.trials import TRIALS
from harness.settings import Settings
from tests.gauntlet import agent as plain


@pytest.fixture
def play(monkeypatch):
    """One trial in this process. Unless `watched`, it knows only the traffic, as it does of a command."""
    monkeypatch.setenv("OPENAI_BASE_URL", "http://model.invalid/v1")

    def run(trial, agent, *, tool="weather", watched=False, arguments=None, side_answer=None, max_requests=15, **table):
        stubs = {tool: table.pop("returns")} if "returns" in table else {}
        settings = Settings().updated({"tools": {tool: {"side_effects": True}}, **table}, "test")
        plan = plan_for(tool, settings, None, arguments, side_answer, max_requests)
        agent = plain.Agent(*agent.split()) if isinstance(agent, str) else agent
        function = getattr(plain, tool) if watched or TRIALS[trial].watched else None
        return run_function(agent, TRIALS[trial], plan, function, stubs)

    return run


@pytest.fixture
def command(cli):
    """`harness gauntlet` on the plain agent as a program, with these words as its habits."""

    def run(habits, *flags, tool="weather"):
        return cli("gauntlet", "--tool", tool, *flags, "--", sys.executable, "-S", plain.__file__, *habits.split())

    return run
