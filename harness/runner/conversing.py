"""`harness.converse`: a whole conversation in a Python test."""

from collections.abc import Callable
from functools import partial
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.model.model import Model
from harness.runner.agents import FunctionAgent, caller_for_agents
from harness.runner.run import play
from harness.runner.scenario import Scenario
from harness.runner.users import DEFAULT_MAX_TURNS, SimulatedUser


def converse(
    model: Model,
    agent: Callable[[str], Any],
    user: SimulatedUser | Callable[[list[JsonObject]], Any],
    *,
    max_turns: int = DEFAULT_MAX_TURNS,
) -> list[JsonObject]:
    """Let a simulated user talk to the agent until the user is done, and return their messages.

    Each message has a `role` and a `content`. The user's own requests stay out of `model.trace`. Raises what the agent
    raises, and ProviderError if the simulated user's model fails.

    Args:
        model: the Model that answers both the agent and the simulated user.
        agent: a sync or async function that takes one user message, and keeps its own history.
        user: a SimulatedUser, or a function that takes the messages so far and returns the next one, or None to end.
        max_turns: the most messages that the user may send. Reaching this number gives a warning.
    """
    __tracebackhide__ = True
    if not (isinstance(user, SimulatedUser) or callable(user)):
        raise UsageError(f"converse() takes a SimulatedUser or a function as the user, not {user!r}")
    if not (isinstance(max_turns, int) and max_turns >= 1):
        raise UsageError(f"max_turns must be a whole number of at least 1, not {max_turns!r}")
    with caller_for_agents() as caller:

        def ask_function(messages: Any) -> object:
            assert callable(user)
            return caller.call(partial(user, messages))

        scenario = Scenario(turns=[], user=ask_function if callable(user) else user, max_turns=max_turns)
        played = play(scenario, FunctionAgent(agent, caller), model)
    if played.ending.error:
        raise played.ending.error
    return played.messages
