"""Pair the calls in one list of messages with their results, and note whatever does not pair."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from harness.trace.messages import Call, Message, Request
from harness.trace.steps import Step


class Slip(NamedTuple):
    """A pairing fault, before it is put into words."""

    rule: str
    request: int | None
    message: Message
    """Where it shows."""
    call: Call | None = None


def pair(
    messages: list[Message], request: Request, number: int | None, *, sent: bool, partial: bool
) -> tuple[list[Step], list[Slip]]:
    """A Step for every call, and the slips.

    In a log a call at the very end is pending, but in a request that was `sent` it is unanswered.
    Where the history is `partial`, the server holds the rest, so a result may lack its call.
    """
    steps: list[Step] = []
    slips: list[Slip] = []
    waiting: dict[str, list[Step]] = {}
    strays: list[tuple[Message, list[Step], bool]] = []  # with the batch before it, and whether its call is known
    batch: list[Step] = []
    latest = None  # the last message that was not a result
    for message in messages:
        if message.result is None:
            latest = message
            if message.calls:
                batch = [Step(call, message, number, request.tools) for call in message.calls]
                steps += batch
                _open(batch, waiting, slips)
            elif request.results_follow_calls or message.role == "assistant":
                batch = []
        elif queue := waiting.get(message.result.call_id):
            step = queue.pop(0)
            step.answer, step.answered_in = message, number
            if latest is not step.message and latest and _splits(latest, request):
                slips.append(Slip("split-results", number, latest, step.message.calls[0]))
        else:
            strays.append((message, batch, queue is not None))
    unanswered = [step for step in steps if step.answer is None]
    if strays:
        slips += _stray_slips(strays, number, partial)
    if unanswered:
        answered = {(id(step.message), step.call.id) for step in steps if step.answer and step.call.id}
        slips += [
            Slip("unanswered-call", number, step.message, step.call)
            for step in unanswered
            if (id(step.message), step.call.id) not in answered and step.answer is None
            if sent or step.message is not latest
        ]
    slips += _order_slips(messages, steps, number)
    return steps, slips


def _open(batch: list[Step], waiting: dict[str, list[Step]], slips: list[Slip]) -> None:
    """Make a batch's calls wait for their results. An earlier call with the same id waits no longer."""
    own: dict[str, list[Step]] = {}
    for step in batch:
        call = step.call
        if not call.id:
            slips.append(Slip("empty-id", step.request, step.message, call))
        elif call.id in own:
            slips.append(Slip("duplicate-id", step.request, step.message, call))
        elif call.id in waiting:
            slips.append(Slip("reused-id", step.request, step.message, call))
        own.setdefault(call.id, []).append(step)
    waiting.update(own)


def _splits(between: Message, request: Request) -> bool:
    """A format that lets results come late still has servers that refuse a batch cut in two by a message."""
    return request.results_follow_calls or bool(between.calls)


def _stray_slips(strays: list[tuple[Message, list[Step], bool]], number: int | None, partial: bool) -> Iterator[Slip]:
    """A batch's only stray result answers its only open call under the wrong id. Other strays answer nothing."""
    by_batch: dict[int, list[tuple[Message, list[Step], bool]]] = {}
    for stray in strays:
        by_batch.setdefault(id(stray[1]), []).append(stray)
    for group in by_batch.values():
        batch = group[0][1]
        ids = {step.call.id for step in batch}
        still_open = [step for step in batch if step.answer is None]
        foreign = [message for message, _, _ in group if message.result and message.result.call_id not in ids]
        paired: set[int] = set()
        if len(foreign) == len(still_open) and (len(foreign) == 1 or not any(step.call.id for step in still_open)):
            paired = set(map(id, foreign))
            for step, message in zip(still_open, foreign, strict=True):
                step.answer, step.answered_in = message, number
                if step.call.id:  # else `empty-id` has said it all
                    yield Slip("id-mismatch", number, message, step.call)
        for message, _, known in group:
            if id(message) not in paired and (known or not partial):
                yield Slip("duplicate-result" if known else "orphan-result", number, message)


def _order_slips(messages: list[Message], steps: list[Step], number: int | None) -> Iterator[Slip]:
    parallel = [step for step in steps if step.answer and len(step.message.calls) > 1]
    if not parallel:
        return
    position = {id(message): index for index, message in enumerate(messages)}
    for before, after in pairwise(parallel):
        if before.message is after.message and position[id(after.answer)] < position[id(before.answer)]:
            yield Slip("result-order", number, before.message, before.message.calls[0])
