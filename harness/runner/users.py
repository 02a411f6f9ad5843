"""A simulated user: a model that is given a goal, or a function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from harness.base.errors import SIMULATED_USER, AssistingModelFailed, UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import show
from harness.checks.findings import Aborted
from harness.model.model import Model, playback_of
from harness.model.own_requests import AssistingModel
from harness.trace.messages import Message

STOP = "###STOP###"
DEFAULT_MAX_TURNS = 20

# A change to these words makes every recording of a simulated user out of date.
_INSTRUCTIONS = """\
You play a person who is chatting with an AI agent. You are the user, never the agent. Your goal:

{goal}

Write only your next message to the agent, briefly and in your own words.
Tell the agent what it needs as it asks, and make up no fact that your goal does not give you.
Once the agent has reported that your goal is met, or it is clear that it will not be,
reply with {stop} and nothing else."""
_GREETING = "Hello! How can I help you?"
_SILENCE = "(The agent says nothing.)"

Messages = Sequence[JsonObject]
"""What the user and the agent have said, each a `role`, which is "user" or "assistant", and a `content`."""


@dataclass(frozen=True)
class SimulatedUser:
    """A model that plays the user, until its goal is met or cannot be.

    Args:
        goal: what the user wants and knows, in words.
        model: the model's name. The default is OPENAI_MODEL, or the `format`'s own variable.
        format: the model's API, such as "chat" or "anthropic".
        base_url: the API's base URL. The default is OPENAI_BASE_URL, or the `format`'s own variable.
        parameters: more keys for each request, such as `temperature`.
    """

    goal: str
    model: str | None = None
    _: KW_ONLY
    format: str = "chat"
    base_url: str | None = None
    parameters: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.goal, str) and self.goal.strip()):
            raise UsageError(f"a simulated user needs a goal in words, not {self.goal!r}")


User = SimulatedUser | Callable[[Messages], object]


def next_message(user: User, messages: Messages, model: Model) -> str | None:
    """None once the user is done."""
    if isinstance(user, SimulatedUser):
        said: str | None = _by_a_model(user, messages, model)
    else:
        said = _by_a_function(user, messages, model)
    if said and STOP not in said:
        return said
    if not messages:
        raise AssistingModelFailed(SIMULATED_USER, "it stopped before it had said anything")
    return None


def _by_a_model(user: SimulatedUser, messages: Messages, model: Model) -> str:
    """The model writes as an assistant, so the roles are swapped."""
    history = [Message("system", _INSTRUCTIONS.format(goal=user.goal.strip(), stop=STOP)), Message("user", _GREETING)]
    for message in messages:
        is_own = message["role"] == "user"
        history.append(Message("assistant" if is_own else "user", message["content"].strip() or _SILENCE))
    simulator = AssistingModel(SIMULATED_USER, user.model, user.format, user.base_url, dict(user.parameters or {}))
    return simulator.ask(playback_of(model), history)


def _by_a_function(function: Callable[[Messages], object], messages: Messages, model: Model) -> str | None:
    try:
        with model.intercept(), model.aside():
            said = function([dict(message) for message in messages])
    except UsageError:
        raise
    except Exception as error:
        if playback_of(model).responder.refusals:
            raise Aborted([]) from None
        raise AssistingModelFailed(SIMULATED_USER, f"it raised {type(error).__name__}: {error}") from error
    if not isinstance(said, str | None):
        raise UsageError(f"a user's function returns its next message, or None when it is done; not {show(said, 60)}")
    return said
