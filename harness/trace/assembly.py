"""From exchanges to conversations, in which each message and each call stands once."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from harness.trace.linking import Linker, Node, node_for, same_agent
from harness.trace.messages import Call, Exchange, Message, Request
from harness.trace.pairing import Slip, pair
from harness.trace.steps import Conversation, Entry, Step


@dataclass(slots=True)
class Assembly:
    conversations: list[Conversation] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    slips: list[Slip] = field(default_factory=list)
    """With repeats: each request has the slips of its whole history."""


def assemble(exchanges: list[Exchange]) -> Assembly:
    if len(exchanges) == 1 and exchanges[0].reply is None:
        return _from_transcript(exchanges[0].request)
    assembly, linker = Assembly(), Linker()
    for number, exchange in enumerate(exchanges, 1):
        node = node_for(number, exchange)
        _take_request(assembly, node, linker)
        _take_reply(assembly, node, linker)
        node.end = len(node.conversation.entries)
        linker.add(node)
    return assembly


def _from_transcript(request: Request) -> Assembly:
    partial = bool(request.previous_reply or request.conversation)
    steps, slips = pair(request.messages, request, None, sent=False, partial=partial)
    conversation = Conversation()
    _append(conversation, request.messages, steps, request, None)
    return Assembly([conversation], steps, slips)


def _take_request(assembly: Assembly, node: Node, linker: Linker) -> None:
    request = node.exchange.request
    if request.tools is None:
        request.tools = linker.tools_held_for(request)
    parent, start = linker.link(node)
    held = _held_by_server(request, parent)
    partial = bool(request.conversation or (request.previous_reply and not held))
    sent = node.exchange.reply is not None
    paired, slips = pair([*held, *request.messages], request, node.number, sent=sent, partial=partial)
    assembly.slips += slips

    new = [*held, *node.messages[start:]] if parent else request.messages
    new_ids = set(map(id, new))
    steps = [step for step in paired if id(step.message) in new_ids]
    if parent:
        steps = _take_echoes(parent, node, steps, new)
        new = _without_echo(new, steps) if parent.said else new
        node.conversation, parent.continued = parent.conversation, True
        if parent.end < len(parent.conversation.entries):
            node.conversation = Conversation(parent.conversation.entries[: parent.end])
    if not parent or node.conversation is not parent.conversation:
        assembly.conversations.append(node.conversation)
    assembly.steps += steps
    _append(node.conversation, new, steps + (parent.steps if parent else []), request, node.number)


def _held_by_server(request: Request, parent: Node | None) -> list[Message]:
    """The reply that this request answers without quoting it."""
    if not (parent and parent.said and (request.previous_reply or request.conversation)):
        return []
    quoted = {call.id for message in request.messages for call in message.calls}
    return [] if any(call.id in quoted for call in parent.said.calls) else [parent.said]


def _content(call: Call) -> str:
    return call.name + json.dumps(call.arguments, sort_keys=True)


_WAYS_TO_RECOGNISE: tuple[Callable[[Call], Hashable], ...] = (
    lambda call: (call.id, call.name, call.raw_arguments),
    lambda call: call.id or _content(call),
    _content,
    lambda call: call.name,
)


def _take_echoes(parent: Node, node: Node, quoted: list[Step], new: list[Message]) -> list[Step]:
    """Tie the calls that a request quotes to those of the reply before it. Returns the calls that are not quotes."""
    asked = parent.steps
    for key in _WAYS_TO_RECOGNISE:
        if not (asked and quoted):
            break
        waiting: dict[Hashable, deque[Step]] = defaultdict(deque)
        for step in asked:
            waiting[key(step.call)].append(step)
        others = []
        for echo in quoted:
            if not (queue := waiting[key(echo.call)]):
                others.append(echo)
                continue
            step = queue.popleft()
            step.echo = step.echo or echo
            if step.answer is None:
                step.answer, step.answered_in = echo.answer, echo.answered_in
        asked, quoted = [step for queue in waiting.values() for step in queue], others
    if asked:
        _note_left_out(asked, parent, node, new)
    return quoted


def _note_left_out(left_out: list[Step], parent: Node, node: Node, new: list[Message]) -> None:
    taken = {id(step.answer) for step in parent.steps}  # a call that shares its id must not share its result
    results = {message.result.call_id: message for message in new if message.result and id(message) not in taken}
    before, now = parent.exchange.request, node.exchange.request
    # A forced call is often a way to get structured output, which nobody answers.
    went_on = len(left_out) < len(parent.steps) or (same_agent(before, now) and not before.forced_tool)
    for step in left_out:
        if step.answer is None and step.call.id in results:
            step.answer, step.answered_in = results[step.call.id], node.number
        elif went_on:
            step.passed_over_in = step.passed_over_in or node.number


def _without_echo(messages: list[Message], own_steps: list[Step]) -> list[Message]:
    """Leave out the assistant messages that only quote the last reply."""
    holders = {id(step.message) for step in own_steps}
    first_user = next((index for index, message in enumerate(messages) if message.role == "user"), len(messages))
    return [
        message
        for index, message in enumerate(messages)
        if message.role != "assistant" or id(message) in holders or (index > first_user and not message.calls)
    ]


def _take_reply(assembly: Assembly, node: Node, linker: Linker) -> None:
    if not (said := node.said):
        return
    request, conversation = node.exchange.request, node.conversation
    turn = conversation.next_turn(said)
    node.steps = [Step(call, said, node.number, request.tools, live=True, turn=turn) for call in said.calls]
    assembly.steps += node.steps
    conversation.entries.append(Entry(said, node.number, request.tools, turn, node.steps, live=True))
    if not said.calls and not request.forced_tool and (twin := linker.twin_of(node)):
        for step in twin.steps:  # the agent asked again as if the calls had never come
            if step.call.arguments is not None:
                step.passed_over_in = step.passed_over_in or node.number


def _append(
    conversation: Conversation, messages: list[Message], steps: list[Step], request: Request, number: int | None
) -> None:
    steps_of: dict[int, list[Step]] = {}
    for step in steps:
        steps_of.setdefault(id(step.message), []).append(step)
        steps_of[id(step.answer)] = [step]
    for message in messages:
        entry = Entry(message, number, request.tools, conversation.next_turn(message), steps_of.get(id(message), []))
        conversation.entries.append(entry)
        if message.calls:
            for step in entry.steps:
                step.turn = entry.turn
