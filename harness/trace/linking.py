"""Find the exchange that a request carries on from, so that sub-agents and concurrent users stay apart."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from harness.trace.messages import Exchange, Message, Request, ToolSpec
from harness.trace.steps import Conversation, Step

_MOST_CANDIDATES = 256  # per id, text or history; keeps thousands of identical conversations linear


@dataclass(slots=True, eq=False)
class Node:
    """An exchange, with its place in a conversation."""

    number: int
    exchange: Exchange
    messages: list[Message]
    """The request's history without system prompts, which may change from one request to the next."""
    prefixes: list[int]
    """The hash of the first n messages, at index n."""
    conversation: Conversation = field(default_factory=Conversation)
    end: int = 0
    """How many entries its conversation had after the reply."""
    steps: list[Step] = field(default_factory=list)
    continued: bool = False

    @property
    def said(self) -> Message | None:
        """The reply, if it arrived whole."""
        reply = self.exchange.reply
        return reply.message if reply and not reply.error else None


class Link(NamedTuple):
    parent: Node | None
    start: int
    """The index of the first message that the parent's request did not hold."""


def node_for(number: int, exchange: Exchange) -> Node:
    request = exchange.request
    messages = [message for message in request.messages if message.role != "system"]
    seed = hash((request.previous_reply, request.conversation))
    prefixes = accumulate(messages, lambda before, message: hash((before, identity(message))), initial=seed)
    return Node(number, exchange, messages, list(prefixes))


def identity(message: Message) -> tuple[object, ...]:
    if message.result:
        return message.result.call_id, message.result.text
    return message.role, message.text, *((call.id, call.name, call.raw_arguments) for call in message.calls)


def same_agent(one: Request, other: Request) -> bool:
    """Whether two requests have the same system prompt and tools, unlike a router and the agent behind it."""
    prompts = [[message.text for message in request.messages if message.role == "system"] for request in (one, other)]
    return prompts[0] == prompts[1] and (one.tools or {}).keys() == (other.tools or {}).keys()


class Linker:
    """An index of the exchanges so far."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[str, object], list[Node]] = defaultdict(list)

    def add(self, node: Node) -> None:
        keys: set[tuple[str, object]] = {("history", node.prefixes[-1])}
        if (said := node.said) and node.exchange.reply:
            keys |= {("reply", node.exchange.reply.id), ("conversation", node.exchange.request.conversation)}
            keys |= {("call", call.id) for call in said.calls} or {("text", said.text)}
        for key in keys:
            if key[1]:
                self._nodes[key].append(node)

    def twin_of(self, node: Node) -> Node | None:
        """The last exchange that sent the very same request."""
        twins = self._find("history", node.prefixes[-1])
        return twins[-1] if twins and same_agent(twins[-1].exchange.request, node.exchange.request) else None

    def tools_held_for(self, request: Request) -> dict[str, ToolSpec] | None:
        """A request that carries on from a reply may leave its tools to the server too."""
        held = self._find("reply", request.previous_reply)
        return held[-1].exchange.request.tools if held else None

    def link(self, node: Node) -> Link:
        request = node.exchange.request
        if (twin := self.twin_of(node)) and twin.said is None and not twin.continued:
            return Link(twin, len(node.messages))  # a retry
        if request.previous_reply or request.conversation:
            held = self._find("reply", request.previous_reply) or self._find("conversation", request.conversation)
            return Link(held[-1] if held else None, 0)
        quoted = {call.id for message in node.messages for call in message.calls}
        for index in reversed(range(len(node.messages))):
            message = node.messages[index]
            candidates = self._sources_of(message, quoted) + (self._find("history", node.prefixes[index]) * (index > 0))
            if candidates:
                parent = max(candidates, key=lambda candidate: _likeness(candidate, node, message))
                return Link(parent, len(parent.messages) if _extends(node, parent) else _start(node, parent, index))
        return Link(None, 0)

    def _sources_of(self, message: Message, quoted: set[str]) -> list[Node]:
        """The exchanges whose reply this message may quote or, lacking the quote, answer."""
        if message.result:
            call_id = message.result.call_id
            return [] if call_id in quoted else [node for node in self._find("call", call_id) if not node.continued]
        if message.calls:
            found = self._find("call", message.calls[0].id)
            return [node for node in found if not node.continued or _quotes(message, node)]
        return self._find("text", message.text) if message.role == "assistant" else []

    def _find(self, kind: str, value: object) -> list[Node]:
        return self._nodes.get((kind, value), [])[-_MOST_CANDIDATES:]


def _extends(node: Node, parent: Node) -> bool:
    length = len(parent.messages)
    return length < len(node.prefixes) and node.prefixes[length] == parent.prefixes[-1]


def _quotes(message: Message, node: Node) -> bool:
    if not (said := node.said):
        return False
    if not message.calls:
        return message.text == said.text
    first = message.calls[0]
    return any(call.name == first.name and call.arguments == first.arguments for call in said.calls)


def _likeness(candidate: Node, node: Node, message: Message) -> tuple[bool | int, ...]:
    call_id = message.result.call_id if message.result else message.calls[0].id if message.calls else None
    same_id = any(step.call.id == call_id for step in candidate.steps)
    return (
        same_id,
        _extends(node, candidate),
        _quotes(message, candidate),
        not candidate.continued,
        (candidate.exchange.request.tools or {}).keys() == (node.exchange.request.tools or {}).keys(),
        candidate.number,
    )


def _start(node: Node, parent: Node, index: int) -> int:
    """Where the quote of the parent's reply begins in a trimmed history. A batch may be quoted call by call."""
    unseen = {step.call.id for step in parent.steps} - {call.id for call in node.messages[index].calls}
    start = index
    for earlier in reversed(range(index)):
        message = node.messages[earlier]
        ids = {call.id for call in message.calls}
        if ids and ids <= unseen:
            start = earlier
            unseen -= ids
        elif message.result is None:
            break
        elif not node.messages[index].calls and message.result.call_id in unseen:
            start = earlier
    return start
