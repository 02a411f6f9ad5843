"""What shows that one logged request carries on from another.

An exchange *leaves* clues, which are hashes of its history and its reply. A later request *seeks* the clues that the
exchange before it would have left. Equal hashes can be looked up, so the rows may come in any order.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from harness.trace.messages import Call, Exchange, Message, name_and_arguments, whole_message

_UNIQUE_ID_LENGTH = 9  # shorter ids are counters, such as "call_1", which every conversation repeats
_UNIQUE_TEXT_LENGTH = 40
_MOST_LOOKED_AT = 64


class Strength(IntEnum):
    """Strongest first. Every request looks for its strong clues before any looks for its weak ones."""

    EXACT = 0
    """It repeats the whole history, and then the reply."""
    QUOTED = 1
    """It quotes or answers the reply, but something has been altered or trimmed."""
    HISTORY = 2
    """It leaves the reply out, or the rows between the two are missing."""
    BRANCH = 3
    """It quotes a call that another request has answered already."""


class Clues(NamedTuple):
    history: int
    """The same for a request and its retry."""
    reply: int
    length: int
    """The number of messages in the history."""
    left: list[int]
    """For the one request that comes next."""
    left_for_branches: list[int]
    sought: list[list[int]]
    """For each Strength, the likeliest first."""


class _History(NamedTuple):
    messages: list[Message]
    """Without system prompts, which may change from one request to the next."""
    hashes: list[int]
    """The hash of each message."""
    prefixes: list[int]
    """The hash of the first n messages, at index n."""


def clues_of(exchange: Exchange, *, is_prepared: bool) -> Clues:
    request, said = exchange.request, whole_message(exchange)
    messages = [message for message in request.messages if message.role != "system"]
    hashes = list(map(_message_hash, messages))
    start = hash((request.previous_reply, request.conversation))
    prefixes = list(accumulate(hashes, lambda before, message_hash: hash((before, message_hash)), initial=start))
    history = prefixes[-1]
    left, for_branches = [hash(("no reply", history))], []
    if said and exchange.reply:
        choices = (said, *exchange.reply._other_choices)
        left = [clue for choice in choices for clue in _left_by(choice, history, hashes)]
        for_branches = [hash(("branch", history, call.id)) for call in said.calls if call.id]
        for_branches += _for_a_unique_call(said)
        if exchange.reply.id:
            left.append(hash(("reply", exchange.reply.id)))
            for_branches.append(hash(("branch", exchange.reply.id)))
    if request.previous_reply:
        exact, branch = hash(("reply", request.previous_reply)), hash(("branch", request.previous_reply))
        sought = [[exact], [], [], [branch]]
    else:
        sought = _sought_by(_History(messages, hashes, prefixes), is_prepared)
    return Clues(history, _message_hash(said) if said else 0, len(messages), left, for_branches, sought)


def _message_hash(message: Message) -> int:
    """It ignores what loggers and SDKs change, such as the spacing of arguments."""
    if message.result:
        return hash((message.result.call_id, message.result.text))
    if message.calls:
        return hash(tuple([_call_hash(call.id, call.name, call.raw_arguments) for call in message.calls]))
    return hash((message.role, message.text.strip()))


@lru_cache(maxsize=1024)  # every later request repeats it
def _call_hash(call_id: str, name: str, arguments: str) -> int:
    return hash((call_id, name_and_arguments(Call(call_id, name, arguments))))


def _left_by(said: Message, history: int, hashes: list[int]) -> Iterator[int]:
    yield hash(("exact", history, _reply_hash(said)))
    if hashes:
        yield from _for_a_trimmed_history(hashes, said)
    yield hash(("called" if said.calls else "spoke", history))
    for call in said.calls:
        yield hash(("asked for", history, name_and_arguments(call)))
        if call.id:
            yield hash(("call", history, call.id))
            yield hash(("call", call.id))


def _for_a_trimmed_history(hashes: list[int], reply: Message) -> list[int]:
    """A history that is trimmed keeps the message before the reply, or its first one."""
    return [hash(("after", hashes[-1], _reply_hash(reply))), hash(("began", hashes[0], _reply_hash(reply)))]


def _for_a_unique_call(message: Message) -> list[int]:
    """A call with an id of its own belongs to one conversation, wherever it stands."""
    if message.calls and len(message.calls[0].id) >= _UNIQUE_ID_LENGTH:
        return [hash(("made", _reply_hash(message)))]
    return []


def _reply_hash(message: Message) -> int:
    """Parallel calls may be sent back one to a message, so the first call stands for the reply."""
    if message.calls:
        first = message.calls[0]
        return _call_hash(first.id, first.name, first.raw_arguments)
    return hash(message.text.strip())


def _sought_by(history: _History, is_prepared: bool) -> list[list[int]]:
    turns = _model_turns(history.messages)
    start, quote = turns[-1] if turns else (0, None)
    exact: list[int] = []
    quoted, by_history = _for_a_reply_left_out(history, start)
    branch: list[int] = []
    if quote:
        before = history.prefixes[start]
        exact = _for_an_exact_history(history, start, quote)
        quoted += _for_an_altered_history(history, start, quote)
        branch = [hash(("branch", before, call.id)) for call in quote.calls]
        if quote.calls and not is_prepared:
            by_history.append(hash(("asked for", before, name_and_arguments(quote.calls[0]))))
        elif start and not is_prepared:
            by_history += [hash(("called", before)), hash(("spoke", before))]
    for index, earlier in reversed(turns[-_MOST_LOOKED_AT:]):
        if index:
            by_history.append(hash(("no reply", history.prefixes[index])))
        if earlier is not quote:
            by_history.append(hash(("exact", history.prefixes[index], _reply_hash(earlier))))
        branch += _for_a_unique_call(earlier)
    return [exact, quoted, by_history, branch]


def _for_an_exact_history(history: _History, start: int, quote: Message) -> list[int]:
    """Where results were lost, several replies look like one turn, so each of its messages may be the last reply."""
    replies = [(start, quote)]
    for index, message in enumerate(history.messages[start + 1 :], start + 1):
        if message.role == "assistant":
            replies.append((index, message))
    return [hash(("exact", history.prefixes[index], _reply_hash(reply))) for index, reply in reversed(replies)]


def _for_a_reply_left_out(history: _History, start: int) -> tuple[list[int], list[int]]:
    """The reply may be missing before any message since the model's last turn. Returns strong and weak clues."""
    messages = history.messages
    quoted_ids = {call.id for message in messages[start:] for call in message.calls}
    stronger, weaker = [], []
    for index in reversed(range(start, len(messages))[-_MOST_LOOKED_AT:]):
        before, result = history.prefixes[index], messages[index].result
        if index > start:
            weaker += [hash((kind, before)) for kind in ("called", "spoke", "no reply")]
        if result and result.call_id not in quoted_ids:
            stronger.append(hash(("call", before, result.call_id)))
            weaker.append(hash(("call", result.call_id)))
    return stronger, weaker


def _for_an_altered_history(history: _History, start: int, quote: Message) -> Iterator[int]:
    for call in quote.calls[:_MOST_LOOKED_AT]:
        yield hash(("call", history.prefixes[start], call.id))
        if start == 0 or len(call.id) >= _UNIQUE_ID_LENGTH:
            yield hash(("call", call.id))
    if start and (quote.calls or len(quote.text) >= _UNIQUE_TEXT_LENGTH):
        yield from _for_a_trimmed_history(history.hashes[:start], quote)


def _model_turns(messages: list[Message]) -> list[tuple[int, Message]]:
    """Where each run of the model's messages starts, and the first of them that has calls, or else the first."""
    turns: list[tuple[int, Message]] = []
    for index, message in enumerate(messages):
        if message.role != "assistant":
            continue
        if index == 0 or messages[index - 1].role != "assistant":
            turns.append((index, message))
        elif message.calls and not turns[-1][1].calls:
            turns[-1] = (turns[-1][0], message)
    return turns
