"""A call with all that became of it, and the conversations that hold them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.trace.messages import Call, Exchange, Message, Result, ToolSpec


class Place(NamedTuple):
    """A location in a Trace."""

    request: int | None = None
    """The number of the request, from 1. It is None in a transcript, which is one list of messages."""
    path: str = ""
    """The place within the request, such as "messages[2]", or "reply"."""

    def __str__(self) -> str:
        return ", ".join(filter(None, [f"request {self.request}" if self.request else "", self.path]))


@dataclass(slots=True, weakref_slot=True, eq=False)
class Run:
    """One real execution of a watched tool."""

    tool: str
    """The name of the tool."""
    arguments: JsonObject
    """The arguments that the function received."""
    started: float
    """When the run began, on the same clock as `Exchange.started`."""
    finished: float | None = None
    """When the run ended, or None while it is under way."""
    outcome: Literal["running", "returned", "raised", "timeout"] = "running"
    """How the run ended."""
    value: Json = None
    """What the tool returned."""
    error: BaseException | None = None
    """What the tool raised."""
    took_effect: bool = False
    """Whether the tool's body ran to its end, whatever its caller saw."""
    returned: Json = field(default=MISSING, repr=False)
    """A JSON copy of `value` as it was at the end of the run. The object itself may change later."""
    _other_form: Json = field(default=MISSING, repr=False)
    """The text of an MCP result whose structured content is the value."""
    _was_delayed: bool = field(default=False, repr=False)
    """By an injected `slow` or `hang`."""
    defaults: JsonObject = field(default_factory=dict, repr=False)
    """The arguments that have their default values."""
    parent: "Run | None" = field(default=None, repr=False)
    """The run of a watched tool that started this one."""
    follows: Exchange | None = field(default=None, repr=False)
    """The last request of the thread or task that started it, where that is known."""
    requests: list[Exchange] = field(default_factory=list, repr=False)
    """The requests that the tool itself sent to the model, as a sub-agent does."""


@dataclass(slots=True, eq=False)
class Step:
    """One tool call, together with the real runs of the tool and the result that the model was sent."""

    call: Call
    """The call as the model made it."""
    message: Message
    """The assistant message that holds the call."""
    request: int | None
    """The number of the request whose reply made the call, or else of the first one that quoted it."""
    tools: dict[str, ToolSpec] | None
    """The tools that this request offered, by name, or None where they are not known."""
    live: bool = False
    """Whether the model's own reply was seen, rather than only a history that quotes it."""
    turn: int = 0
    """Which user turn the call belongs to, from 1."""
    echo: "Step | None" = None
    """The call as the agent first sent it back."""
    answer: Message | None = None
    """The message that holds the result."""
    answered_in: int | None = None
    passed_over_in: int | None = None
    """A request that went on with the conversation, but left the call out."""
    runs: tuple[Run, ...] = ()
    """The real runs that the call caused, if the tool is watched."""
    is_final_answer: bool = False
    """Whether the call is the agent's answer, given through a tool."""
    text_after: Message | None = None
    """Text that came in place of a result. Its role is "tool" where it seems to hold results of the call's batch."""
    _was_running: bool = field(default=False, repr=False)
    """Whether a result has kept it open."""

    @property
    def place(self) -> Place:
        """The location of the call."""
        return Place(self.request, "reply" if self.live else self.message.path)

    @property
    def result(self) -> Result | None:
        """The result that the agent sent, or None while there is none."""
        return self.answer.result if self.answer else None

    @property
    def result_place(self) -> Place:
        """The location of the result, or of the call if it has no result."""
        return Place(self.answered_in, self.answer.path) if self.answer else self.place

    @property
    def receipt(self) -> Json:
        """The parsed result if it is JSON, and otherwise its text. It is None while there is no result."""
        return result.value if (result := self.result) else None


def is_async(step: Step) -> bool:
    """Whether the conversation may go on before the call has ended."""
    return step.call._is_async or step._was_running or (step.echo is not None and is_async(step.echo))


def is_running(step: Step) -> bool:
    """Whether it is async, and its last result is still to come."""
    result = step.result
    return result._is_running if result else is_async(step)


@dataclass(slots=True, eq=False)
class Entry:
    """One message of a conversation. It has a single entry, however many requests repeat it."""

    message: Message
    """The message itself."""
    request: int | None
    """The number of the request that first held the message, or that the message was the reply to."""
    tools: dict[str, ToolSpec] | None
    """The tools that this request offered, by name, or None where they are not known."""
    turn: int
    """Which user turn it belongs to, from 1. A turn lasts until the model has answered."""
    steps: list[Step]
    """An assistant message's calls, or the call that a result answers."""
    live: bool = False
    """Whether the harness saw the message as the model's reply, and not only in a later request."""

    @property
    def place(self) -> Place:
        """The location of the message."""
        return Place(self.request, "reply" if self.live else self.message.path)


def final_answers(entry: Entry) -> list[Step]:
    """The calls through which an assistant message gives the agent's answer."""
    return [step for step in entry.steps if step.is_final_answer] if entry.message.calls else []


@dataclass(slots=True, eq=False)
class Conversation:
    """The messages between one agent and the model. Two that fork share the entries before the fork."""

    entries: list[Entry] = field(default_factory=list)
    """The messages, in order."""

    @property
    def batches(self) -> list[list[Step]]:
        """The steps, grouped by the assistant message that made their calls."""
        return [entry.steps for entry in self.entries if entry.message.calls and entry.steps]

    @property
    def steps(self) -> list[Step]:
        """Every tool call of the conversation, with its result."""
        return [step for batch in self.batches for step in batch]
