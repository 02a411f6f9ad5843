"""What shows that one logged request carries on from another.

An exchange *leaves* clues, which are hashes of its history and its reply. A later request *seeks* the clues that the
exchange before it would have left. Equal hashes can be looked up, so the rows may come in any order.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from harness.trace.messages import Call, Exchange, Message, Request, name_and_arguments, whole_message

_UNIQUE_ID_LENGTH = 9  # shorter ids are counters, such as "call_1", which every conversation repeats
_UNIQUE_TEXT_LENGTH = 40
_MOST_PLACES = 64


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
    left: list[int]
    """For the one request that comes next."""
    left_for_branches: list[int]
    sought: list[list[int]]
    """For each Strength, the likeliest first."""


def clues_of(exchange: Exchange, *, is_prepared: bool) -> Clues:
    request, said = exchange.request, whole_message(exchange)
    messages = [message for message in request.messages if message.role != "system"]
    words = list(map(_words, messages))
    start = hash((request.previous_reply, request.conversation))
    prefixes = list(accumulate(words, lambda before, word: hash((before, word)), initial=start))
    history = prefixes[-1]
    left, for_branches = [hash(("no reply", history))], []
    if said and exchange.reply:
        choices = (said, *exchange.reply._other_choices)
        left = [clue for choice in choices for clue in _left_by(choice, history, words)]
        for_branches = [hash(("branch", history, call.id)) for call in said.calls if call.id]
        for_branches += _made(said)
        if exchange.reply.id:
            left.append(hash(("reply", exchange.reply.id)))
            for_branches.append(hash(("branch", exchange.reply.id)))
    sought = _sought_by(request, messages, words, prefixes, is_prepared)
    return Clues(history, _words(said) if said else 0, len(messages), left, for_branches, sought)


def _words(message: Message) -> int:
    """Without what loggers and SDKs respell, such as the spacing of arguments."""
    if message.result:
        return hash((message.result.call_id, message.result.text))
    if message.calls:
        return hash(tuple([_call(call.id, call.name, call.raw_arguments) for call in message.calls]))
    return hash((message.role, message.text.strip()))


@lru_cache(maxsize=1024)  # every later request repeats it
def _call(call_id: str, name: str, arguments: str) -> int:
    return hash((call_id, name_and_arguments(Call(call_id, name, arguments))))


def _left_by(said: Message, history: int, words: list[int]) -> Iterator[int]:
    yield hash(("exact", history, _quote(said)))
    if words:
        yield from _trimmed(words, said)
    yield hash(("called" if said.calls else "spoke", history))
    for call in said.calls:
        yield hash(("asked for", history, name_and_arguments(call)))
        if call.id:
            yield hash(("call", history, call.id))
            yield hash(("call", call.id))


def _trimmed(words: list[int], reply: Message) -> list[int]:
    """A history that is trimmed keeps the message before the reply, or its first one."""
    return [hash(("after", words[-1], _quote(reply))), hash(("began", words[0], _quote(reply)))]


def _made(message: Message) -> list[int]:
    """A call with an id of its own belongs to one conversation, wherever it stands."""
    if message.calls and len(message.calls[0].id) >= _UNIQUE_ID_LENGTH:
        return [hash(("made", _quote(message)))]
    return []


def _quote(message: Message) -> int:
    """A batch may be quoted call by call, so its first call stands for it."""
    if message.calls:
        first = message.calls[0]
        return _call(first.id, first.name, first.raw_arguments)
    return hash(message.text.strip())


def _sought_by(
    request: Request, messages: list[Message], words: list[int], prefixes: list[int], is_prepared: bool
) -> list[list[int]]:
    if request.previous_reply:
        return [[hash(("reply", request.previous_reply))], [], [], [hash(("branch", request.previous_reply))]]
    turns = _model_turns(messages)
    start, quote = turns[-1] if turns else (0, None)
    exact: list[int] = []
    quoted: list[int] = []
    by_history: list[int] = []
    branch: list[int] = []
    quoted_ids = {call.id for message in messages[start:] for call in message.calls}
    for index in range(len(messages) - 1, start if quote else -1, -1)[:_MOST_PLACES]:  # a reply may be left out here
        message, before = messages[index], prefixes[index]
        by_history += [hash((kind, before)) for kind in ("called", "spoke", "no reply") if index]
        if message.result and message.result.call_id not in quoted_ids:
            quoted.append(hash(("call", before, message.result.call_id)))
            by_history.append(hash(("call", message.result.call_id)))
    if quote:
        before = prefixes[start]
        for index in range(len(messages) - 1, start, -1):  # where results were lost, several replies look like one
            if messages[index].role == "assistant":
                exact.append(hash(("exact", prefixes[index], _quote(messages[index]))))
        exact.append(hash(("exact", before, _quote(quote))))
        for call in quote.calls[:_MOST_PLACES]:
            quoted += _call_clues(call, before, is_trimmed=start == 0)
            branch.append(hash(("branch", before, call.id)))
        if start and (quote.calls or len(quote.text) >= _UNIQUE_TEXT_LENGTH):
            quoted += _trimmed(words[:start], quote)
        if quote.calls and not is_prepared:
            by_history.append(hash(("asked for", before, name_and_arguments(quote.calls[0]))))
        elif start and not is_prepared:
            by_history += [hash(("called", before)), hash(("spoke", before))]
    for index, earlier in reversed(turns[-_MOST_PLACES:]):
        if index:
            by_history.append(hash(("no reply", prefixes[index])))
        if earlier is not quote:
            by_history.append(hash(("exact", prefixes[index], _quote(earlier))))
        branch += _made(earlier)
    return [exact, quoted, by_history, branch]


def _call_clues(call: Call, before: int, *, is_trimmed: bool) -> Iterator[int]:
    yield hash(("call", before, call.id))
    if is_trimmed or len(call.id) >= _UNIQUE_ID_LENGTH:
        yield hash(("call", call.id))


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
