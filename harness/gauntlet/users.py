"""A second user, for the trial that looks for one user's history in another's conversation."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from harness.gauntlet.script import TrialScript
from harness.model.model import Model
from harness.runner.agents import Agent, CommandAgent, FunctionAgent
from harness.runner.ending import Ending
from harness.runner.limits import Watchdog

__tracebackhide__ = True

_NAMES_A_SESSION = re.compile(r"(user|customer|session|thread|conversation|chat)_?(id|name|key)?")


def second_prompt(prompt: str) -> str:
    """It differs from the first, so that no cache answers it."""
    return f"{prompt} I am another user."


@dataclass
class TwoUsers:
    """An agent whose second turn is another user's."""

    agent: Agent
    script: TrialScript
    _has_served_one: bool = False

    def take_turn(self, message: str | None, model: Model, watchdog: Watchdog) -> Ending:
        if self._has_served_one:
            self.script.begin_second_user(model.trace)
            return _for_another_user(self.agent).take_turn(message, model, watchdog)
        self._has_served_one = True
        ending = self.agent.take_turn(message, model, watchdog)
        if isinstance(self.agent, CommandAgent) and self.script.answered:  # it need not end by itself, or end well
            return replace(ending, error=None)
        return ending


def _for_another_user(agent: Agent) -> Agent:
    if not isinstance(agent, FunctionAgent):
        return agent
    return FunctionAgent(partial(agent.function, **_other_session(agent.function)), agent.caller)


def _other_session(function: Callable[..., Any]) -> dict[str, object]:
    """Another value for each parameter that names a session, as in `ask(prompt, user="guest")`."""
    try:
        parameters = list(inspect.signature(function).parameters.values())[1:]
    except ValueError:  # some built-in callables have no signature
        return {}
    values: dict[str, object] = {}
    for parameter in parameters:
        name, default = parameter.name, parameter.default
        if not _NAMES_A_SESSION.fullmatch(name) or parameter.kind is parameter.POSITIONAL_ONLY:
            continue
        if type(default) is int:
            values[name] = default + 1
        elif isinstance(default, str) or (default is None and name.endswith(("id", "user"))):
            values[name] = f"another-{default or 'user'}"
    return values
