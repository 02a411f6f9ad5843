"""A logged Trace as the turns that a test can play: what the user said, and how the model replied."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.checks.findings import Finding
from harness.checks.trace import Trace
from harness.trace.messages import ToolSpec
from harness.trace.steps import Conversation, Entry, Step


@dataclass
class LoggedReply:
    text: str
    steps: list[Step]

    @property
    def ends_the_turn(self) -> bool:
        return not self.steps or any(step.is_final_answer for step in self.steps)


@dataclass
class LoggedTurn:
    user: str
    replies: list[LoggedReply] = field(default_factory=list)
    tools: dict[str, ToolSpec] | None = None
    """Those on offer for its first reply."""


@dataclass
class LoggedConversation:
    file: str
    index: int
    """Of its transcript in the file."""
    system: str
    greeting: str
    """What the agent said before any user spoke."""
    turns: list[LoggedTurn]
    findings: list[Finding]
    pairs_by_name: bool
    """Whether its format has no need of ids."""
    line: int | None = None
    """Of its transcript's first row, in JSON Lines."""

    @property
    def steps(self) -> list[Step]:
        return [step for turn in self.turns for reply in turn.replies for step in reply.steps]

    @property
    def lacks_a_call(self) -> bool:
        """Whether it has a result whose call was not logged, as after a history was trimmed."""
        return any(found.rule == "orphan-result" for found in self.findings)


def conversations_in(trace: Trace, findings: list[Finding], file: str, index: int) -> Iterator[LoggedConversation]:
    """Those in which a user got a reply. A sub-agent's is left out, since the tool that started it is stubbed."""
    pairs_by_name = any(exchange.request._pairs_by_name for exchange in trace.exchanges)
    whole = _without_retries(trace.conversations)
    for conversation in whole:
        turns = _turns(conversation.entries)
        if turns and not any(_is_sub_agent_of(other, conversation) for other in whole):
            opening = _before_the_user(conversation.entries)
            system, greeting = _said_by("system", opening), _said_by("assistant", opening)
            yield LoggedConversation(file, index, system, greeting, turns, findings, pairs_by_name)


def _turns(entries: list[Entry]) -> list[LoggedTurn]:
    """A user's last words are dropped if they got no reply."""
    turns: list[LoggedTurn] = []
    for entry in entries:
        message = entry.message
        if message.role == "user" and turns and not turns[-1].replies:
            turns[-1].user = _joined(turns[-1].user, message.text)
        elif message.role == "user":
            turns.append(LoggedTurn(message.text))
        elif message.role == "assistant" and turns:
            _add_reply(turns[-1], entry)
    return [turn for turn in turns if turn.replies]


def _add_reply(turn: LoggedTurn, entry: Entry) -> None:
    """Words alone would end the turn, so they join the model's next message."""
    text, steps = entry.message.text, list(entry.steps) if entry.message.calls else []
    if not turn.replies:
        turn.tools = entry.tools
    elif not turn.replies[-1].steps:
        text = _joined(turn.replies.pop().text, text)
    turn.replies.append(LoggedReply(text, steps))


def _without_retries(conversations: list[Conversation]) -> list[Conversation]:
    """Where a request was sent again, the try that led nowhere is a conversation of its own in the Trace."""
    return [one for one in conversations if not any(_goes_further(other, one) for other in conversations)]


def _goes_further(other: Conversation, one: Conversation) -> bool:
    if not (0 < len(one.entries) < len(other.entries) and one.entries[0] is other.entries[0]):
        return False
    asked = one.entries[:-1] if one.entries[-1].live else one.entries
    pairs = zip(asked, other.entries, strict=False)
    return all((ours.message.role, ours.message.text) == (its.message.role, its.message.text) for ours, its in pairs)


def _is_sub_agent_of(parent: Conversation, conversation: Conversation) -> bool:
    """Whether it has another prompt, and took place between one of the parent's calls and its result."""
    requests = [entry.request for entry in conversation.entries if entry.request]
    if not requests or _said_by("system", parent.entries) == _said_by("system", conversation.entries):
        return False
    first, last = min(requests), max(requests)
    return any((step.request or 0) < first and last < (step.answered_in or 0) for step in parent.steps if step.live)


def _before_the_user(entries: list[Entry]) -> list[Entry]:
    first = next(index for index, entry in enumerate(entries) if entry.message.role == "user")
    return entries[:first]


def _said_by(role: str, entries: list[Entry]) -> str:
    return _joined(*(entry.message.text for entry in entries if entry.message.role == role))


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
