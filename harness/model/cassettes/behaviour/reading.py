"""What the model itself did in a recording: its calls and its words, by conversation and turn."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from harness.base.jsonvalues import MISSING, Json, fingerprint
from harness.base.redaction import structure_in
from harness.base.text import count
from harness.model.cassettes.exchanges import ExchangeReader, unreadable_reply
from harness.model.cassettes.store import Interaction
from harness.trace.assembler import Assembler
from harness.trace.messages import Exchange, Message
from harness.trace.steps import Conversation
from harness.wire import route_of
from harness.wire.endings import ending_of


@dataclass(eq=False)
class RecordedAction:
    """One thing that the model did. Conversations that fork share the actions before the fork."""

    kind: Literal["call", "answer", "remark", "failure"]
    """A remark is text that comes with calls. A failure is a reply that was cut off, or an error that was final."""
    value: Json
    """The arguments or the text, parsed where it is a JSON object or list."""
    turn: int
    request: int
    tool: str = ""

    @cached_property
    def key(self) -> Hashable:
        return self.kind, self.tool, fingerprint(self.value)


@dataclass
class RecordedTurn:
    number: int
    user_text: str = ""
    actions: list[RecordedAction] = field(default_factory=list)

    @cached_property
    def user_words(self) -> set[str]:
        return words_of(self.user_text)

    @cached_property
    def action_keys(self) -> set[Hashable]:
        return {action.key for action in self.actions} | {action.tool for action in self.actions}


@dataclass(eq=False)
class RecordedConversation:
    """A conversation, with only the model's own replies. A history that the agent made up is not its behaviour."""

    number: int
    system_text: str
    tools: frozenset[str]
    turns: list[RecordedTurn]

    @cached_property
    def actions(self) -> list[RecordedAction]:
        return [action for turn in self.turns for action in turn.actions]


class RecordedExchanges(NamedTuple):
    exchanges: list[Exchange]
    unread: list[str]
    """What the harness could not make out."""


def words_of(text: str) -> set[str]:
    """Outside ASCII each character counts as a word, since many scripts have no spaces."""
    return set(re.findall(r"[a-z0-9_]+|\w", text.lower()))


def read_conversations(interactions: Sequence[Interaction]) -> tuple[list[RecordedConversation], RecordedExchanges]:
    recorded = _read_exchanges(interactions)
    assembly = Assembler(recorded.exchanges).catch_up()
    actions = {
        id(entry): list(_actions_of(entry.message, recorded.exchanges[entry.request - 1], entry.turn, entry.request))
        for entry in assembly.replies
        if entry.request
    }
    last_requests = {id(each): number for number, each in enumerate(assembly.conversation_of_each_request, 1)}
    conversations = []
    for number, conversation in enumerate(assembly.conversations, 1):
        turns = _turns_of(conversation, actions)
        if last := last_requests.get(id(conversation)):
            turns[-1].actions += _error_of(recorded.exchanges[last - 1], turns[-1].number, last)
        system = [entry.message.text for entry in conversation.entries if entry.message.role == "system"]
        tools = frozenset(name for entry in conversation.entries[-1:] for name in entry.tools or ())
        conversations.append(RecordedConversation(number, "\n".join(system), tools, turns))
    return conversations, recorded


def _read_exchanges(interactions: Sequence[Interaction]) -> RecordedExchanges:
    reader, exchanges, unread = ExchangeReader(), [], []
    for position, (request, response) in enumerate(interactions):
        if exchange := reader.take(request, response, route_of(request)):
            exchanges.append(exchange)
            if cause := unreadable_reply(exchange):
                unread.append(f"interactions[{position}]: {cause}")
    unread += [f"{count(sent, 'request')} to an unsupported API: {api}" for api, sent in reader.unsupported.items()]
    return RecordedExchanges(exchanges, unread)


def _turns_of(conversation: Conversation, actions: dict[int, list[RecordedAction]]) -> list[RecordedTurn]:
    turns = [RecordedTurn(1)]
    for entry in conversation.entries:
        if entry.turn != turns[-1].number:
            turns.append(RecordedTurn(entry.turn))
        if entry.message.role == "user":
            turns[-1].user_text += entry.message.text + "\n"
        turns[-1].actions += actions.get(id(entry), [])
    return turns


def _actions_of(message: Message, exchange: Exchange, turn: int, request: int) -> Iterator[RecordedAction]:
    assert exchange.reply
    for choice in (message, *exchange.reply._other_choices):
        if text := choice.text.strip():
            structure = structure_in(text)
            said = text if structure is MISSING else structure
            yield RecordedAction("remark" if choice.calls else "answer", said, turn, request)
        for call in (*choice._hosted_calls, *choice.calls):
            arguments = call.raw_arguments if call.arguments is None else call.arguments
            yield RecordedAction("call", arguments, turn, request, call.name)
    if ending := ending_of(exchange.request.format, exchange.reply)[0]:
        yield RecordedAction("failure", str(ending), turn, request)


def _error_of(last: Exchange, turn: int, request: int) -> list[RecordedAction]:
    """Only an error that no retry got past counts. Its wording is left out, since that holds ids."""
    if not (last.reply and last.reply.error):
        return []
    cause = f"HTTP {last.reply.status}" if last.reply.status >= 400 else "no whole reply"
    return [RecordedAction("failure", str(ending_of(last.request.format, last.reply)[0] or cause), turn, request)]
