"""From exchanges to conversations, in which each message and each call stands once. No input is changed."""

from dataclasses import dataclass, field

from harness.trace.echoes import take_echoes, without_echoes
from harness.trace.linking import LinkedExchange, Linker
from harness.trace.messages import Exchange, Message, Request, ToolSpec, was_sent, whole_message
from harness.trace.pairing import PairingFault, pair
from harness.trace.steps import Conversation, Entry, Step


@dataclass(slots=True)
class Assembly:
    """Grows by `take_request` and then `take_reply`, for each exchange in its order."""

    conversations: list[Conversation] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    """In the order of their requests."""
    replies: list[Entry] = field(default_factory=list)
    faults: list[PairingFault] = field(default_factory=list)
    """With repeats: each request has the faults of its whole history."""
    conversation_of_each_request: list[Conversation] = field(default_factory=list)
    _linker: Linker = field(default_factory=Linker)

    def take_transcript(self, request: Request) -> None:
        """A logged conversation: one list of messages, with no replies to link."""
        self.steps, self.faults = pair(
            request.messages,
            request.tools,
            None,
            results_follow_calls=request.results_follow_calls,
            sent=False,
            partial=bool(request.previous_reply or request.conversation),
        )
        conversation = self._conversation_after(None)
        self.conversation_of_each_request.append(conversation)
        _extend(conversation, request.messages, self.steps, request.tools, None)

    def take_request(self, number: int, exchange: Exchange) -> LinkedExchange:
        request, linked = exchange.request, self._linker.prepare(number, exchange)
        parent, start = self._linker.link(linked)
        unquoted = _unquoted_reply(request, parent)
        steps, faults = pair(
            [*unquoted, *request.messages],
            linked.tools,
            number,
            results_follow_calls=request.results_follow_calls,
            sent=was_sent(exchange),
            partial=bool(request.conversation or (request.previous_reply and not unquoted)),
        )
        self.faults += faults

        new, answered = request.messages, []
        if parent:
            new, answered = [*unquoted, *linked.messages[start:]], parent.steps
            new_ids = set(map(id, new))
            steps = take_echoes(parent, linked, [step for step in steps if id(step.message) in new_ids], new)
            if parent.said:
                new = without_echoes(new, steps)
        self.steps += steps
        linked.conversation = self._conversation_after(parent)
        self.conversation_of_each_request.append(linked.conversation)
        _extend(linked.conversation, new, steps + answered, linked.tools, number)
        return linked

    def take_reply(self, linked: LinkedExchange) -> None:
        """Also for an exchange that failed, or has no reply: a later request may be its retry."""
        conversation = linked.conversation
        if said := whole_message(linked.exchange):
            linked.said = said
            turn = conversation.entries[-1].turn if conversation.entries else 1
            linked.steps = [Step(call, said, linked.number, linked.tools, live=True, turn=turn) for call in said.calls]
            entry = Entry(said, linked.number, linked.tools, turn, linked.steps, live=True)
            self.steps += linked.steps
            self.replies.append(entry)
            conversation.entries.append(entry)
            if not said.calls and not linked.request.forced_tool:
                self._note_ignored_calls(linked)
        linked.end = len(conversation.entries)
        self._linker.add(linked)

    def _conversation_after(self, parent: LinkedExchange | None) -> Conversation:
        """The parent's own, or a fork of it if another request has carried it on already."""
        if parent:
            parent.continued = True
            if parent.end == len(parent.conversation.entries):
                return parent.conversation
        conversation = Conversation(parent.conversation.entries[: parent.end] if parent else [])
        self.conversations.append(conversation)
        return conversation

    def _note_ignored_calls(self, linked: LinkedExchange) -> None:
        """An agent that sends the same request again goes on as if the first reply's calls had never come."""
        if earlier := self._linker.same_request_as(linked):
            for step in earlier.steps:
                if step.call.arguments is not None:
                    step.passed_over_in = step.passed_over_in or linked.number


def _unquoted_reply(request: Request, parent: LinkedExchange | None) -> list[Message]:
    """The reply that this request answers without quoting it, because the server holds it."""
    if not (parent and parent.said and (request.previous_reply or request.conversation)):
        return []
    quoted = {call.id for message in request.messages for call in message.calls}
    return [] if any(call.id in quoted for call in parent.said.calls) else [parent.said]


def _extend(
    conversation: Conversation,
    messages: list[Message],
    steps: list[Step],
    tools: dict[str, ToolSpec] | None,
    request: int | None,
) -> None:
    """Add messages, each with the calls that it holds or the call that it answers."""
    steps_of: dict[int, list[Step]] = {}
    for step in steps:
        steps_of.setdefault(id(step.message), []).append(step)
        if step.answer:
            steps_of[id(step.answer)] = [step]
    entries = conversation.entries
    turn, last_role = (entries[-1].turn, entries[-1].message.role) if entries else (1, None)
    for message in messages:
        if last_role == "assistant" and message.role == "user":
            turn += 1
        last_role = message.role
        own_steps = steps_of.get(id(message), [])
        entries.append(Entry(message, request, tools, turn, own_steps))
        if message.calls:
            for step in own_steps:
                step.turn = turn
