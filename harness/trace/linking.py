"""Find the exchange that a request carries on from, so that sub-agents and concurrent users stay apart."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from harness.trace.messages import Exchange, Message, Request, ToolChange, ToolSpec, name_and_arguments
from harness.trace.prompts import have_same_prompt
from harness.trace.steps import Conversation, Step
from harness.trace.text_results import from_first_label, holds_a_label
from harness.trace.tools import tools_after

_MOST_CANDIDATES = 256  # per id, text or history; keeps thousands of identical conversations linear


@dataclass(slots=True, eq=False)
class LinkedExchange:
    """An exchange, with its place in a conversation."""

    number: int
    exchange: Exchange
    tools: dict[str, ToolSpec] | None
    """The request's own, or those that the server holds for it."""
    messages: list[Message]
    """The request's history without system prompts, which may change from one request to the next."""
    prefixes: list[int]
    """The hash of the first n messages, at index n."""
    said: Message | None = None
    """The reply, if it arrived whole."""
    conversation: Conversation = field(default_factory=Conversation)
    end: int = 0
    """How many entries its conversation had after the reply."""
    steps: list[Step] = field(default_factory=list)
    continued: bool = False
    tool_changes: tuple[ToolChange, ...] = ()
    """Those of its whole history, with the part that the server holds."""
    running: list[Step] = field(default_factory=list)
    """The async calls of earlier replies that had not ended with this request."""

    @property
    def request(self) -> Request:
        return self.exchange.request

    @property
    def tool_names(self) -> set[str]:
        return set(self.tools or ())

    def has_same_agent(self, other: "LinkedExchange") -> bool:
        """Whether both have the same system prompt and tools, unlike a router and the agent behind it."""
        return self.tool_names == other.tool_names and have_same_prompt(self.request, other.request)


class Link(NamedTuple):
    parent: LinkedExchange | None
    start: int
    """The index of the first message that the parent's request did not hold."""
    appended: Message | None = None
    """What the agent has added to the text of the parent's last message."""


class Linker:
    """An index of the exchanges so far."""

    def __init__(self) -> None:
        self._index: dict[tuple[str, object], list[LinkedExchange]] = defaultdict(list)

    def prepare(self, number: int, exchange: Exchange) -> LinkedExchange:
        """The exchange, ready to be linked."""
        request = exchange.request
        tools, changes = request.tools, request._tool_changes
        if held := self._held_by_server(request):
            tools, changes = tools_after(request, held.tools, held.tool_changes), held.tool_changes + changes
        messages = [message for message in request.messages if message.role != "system"]
        prefixes = [hash((request.previous_reply, request.conversation))]
        for message in messages:
            prefixes.append(hash((prefixes[-1], _identity(message))))
        return LinkedExchange(number, exchange, tools, messages, prefixes, tool_changes=changes)

    def add(self, linked: LinkedExchange) -> None:
        """Make it one that later requests can carry on from."""
        keys: set[tuple[str, object]] = {("history", linked.prefixes[-1])}
        if linked.said and linked.exchange.reply:
            keys.add(("reply", linked.exchange.reply.id))
            keys.add(("conversation", linked.request.conversation))
            keys.update(("call", call.id) for call in linked.said.calls)
            keys.update(("call", call.id) for choice in linked.exchange.reply._other_choices for call in choice.calls)
            if linked.request._pairs_by_name:
                keys.update(("asked for", name_and_arguments(call)) for call in linked.said.calls)
            if not linked.said.calls:
                keys.add(("text", linked.said.text))
            if linked.steps and linked.messages and linked.messages[-1].role == "user":
                keys.add(("all but the last", linked.prefixes[-2]))
        for kind, value in keys:
            if value:
                self._index[kind, value].append(linked)

    def same_request_as(self, linked: LinkedExchange) -> LinkedExchange | None:
        """The last exchange that sent the very same request."""
        earlier = self._find("history", linked.prefixes[-1])
        return earlier[-1] if earlier and earlier[-1].has_same_agent(linked) else None

    def link(self, linked: LinkedExchange) -> Link:
        request = linked.request
        earlier = self.same_request_as(linked)
        if earlier and earlier.said is None and not earlier.continued:
            return Link(earlier, len(linked.messages))  # a retry
        if request.previous_reply or request.conversation:
            return Link(self._held_by_server(request), 0)
        if grown := self._by_grown_message(linked):
            return grown
        quoted_ids = {call.id for message in linked.messages for call in message.calls}
        for index in reversed(range(len(linked.messages))):
            message = linked.messages[index]
            candidates = self._origins_of(message, quoted_ids, request)
            if index > 0:
                candidates += self._find("history", linked.prefixes[index])
            if candidates:
                parent = candidates[0]
                if len(set(candidates)) > 1:
                    parent = max(candidates, key=lambda candidate: _likeness(candidate, linked, message))
                if _extends(linked, parent):
                    return Link(parent, len(parent.messages))
                return Link(parent, _start_of_quote(linked, parent, index))
        return Link(None, 0)

    def _by_grown_message(self, linked: LinkedExchange) -> Link | None:
        """An agent that sends results as a user's text may append them to the message that it sent last."""
        if not linked.messages or (last := linked.messages[-1]).role != "user":
            return None
        candidates = self._find("all but the last", linked.prefixes[-2])
        if not (candidates and holds_a_label(last.text)):
            return None
        begun = [each for each in candidates if last.text.startswith(each.messages[-1].text)]
        parent = max(
            begun, key=lambda each: (len(each.messages[-1].text), not each.continued, each.number), default=None
        )
        if parent and (results := from_first_label(last.text[len(parent.messages[-1].text) :])):
            return Link(parent, len(linked.messages), replace(last, text=results))
        return None

    def _held_by_server(self, request: Request) -> LinkedExchange | None:
        named = self._find("reply", request.previous_reply) or self._find("conversation", request.conversation)
        return named[-1] if named else None

    def _origins_of(self, message: Message, quoted_ids: set[str], request: Request) -> list[LinkedExchange]:
        """The exchanges whose reply this message may quote or, lacking the quote, answer."""
        if message.result:
            if message.result.call_id in quoted_ids:
                return []
            return [linked for linked in self._find("call", message.result.call_id) if not linked.continued]
        if message.calls:
            found = self._find("call", message.calls[0].id)
            if not found and request._pairs_by_name:
                found = self._find("asked for", name_and_arguments(message.calls[0]))
            return [linked for linked in found if not linked.continued or _quotes(message, linked)]
        return self._find("text", message.text) if message.role == "assistant" else []

    def _find(self, kind: str, value: object) -> list[LinkedExchange]:
        return self._index.get((kind, value), [])[-_MOST_CANDIDATES:]


def _identity(message: Message) -> tuple[object, ...]:
    if message.result:
        return message.result.call_id, message.result._tool, message.result.text
    return message.role, message.text, *[(call.id, call.name, call.raw_arguments) for call in message.calls]


def _extends(linked: LinkedExchange, parent: LinkedExchange) -> bool:
    """Whether its history begins with the parent's whole history."""
    length = len(parent.messages)
    return length < len(linked.prefixes) and linked.prefixes[length] == parent.prefixes[-1]


def _quotes(message: Message, linked: LinkedExchange) -> bool:
    if not linked.said:
        return False
    if not message.calls:
        return message.text == linked.said.text
    first = message.calls[0]
    return any(call.name == first.name and call.arguments == first.arguments for call in linked.said.calls)


def _likeness(candidate: LinkedExchange, linked: LinkedExchange, message: Message) -> tuple[bool | int, ...]:
    """The signs that the candidate is the parent, strongest first."""
    call_id = None
    if message.result:
        call_id = message.result.call_id
    elif message.calls:
        call_id = message.calls[0].id
    return (
        bool(call_id) and any(step.call.id == call_id for step in candidate.steps),
        _extends(linked, candidate),
        _quotes(message, candidate),
        candidate.said is not None and not set(message.reasoning).isdisjoint(candidate.said.reasoning),
        not candidate.continued,
        candidate.has_same_agent(linked),
        candidate.tool_names == linked.tool_names,
        candidate.number,
    )


def _start_of_quote(linked: LinkedExchange, parent: LinkedExchange, index: int) -> int:
    """Where the quote of the parent's reply begins in a trimmed history. A batch may be quoted call by call."""
    unseen = {step.call.id for step in parent.steps} - {call.id for call in linked.messages[index].calls}
    start = index
    for earlier in reversed(range(index)):
        message = linked.messages[earlier]
        ids = {call.id for call in message.calls}
        if ids and ids <= unseen:
            start = earlier
            unseen -= ids
        elif message.result is None:
            break
        elif not linked.messages[index].calls and message.result.call_id in unseen:
            start = earlier
    return start
