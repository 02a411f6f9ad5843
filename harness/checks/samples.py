"""Which findings say nothing about a scored sample, because its case caused them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache

from harness.checks.findings import Finding
from harness.checks.review import Review
from harness.checks.rules.playback import NO_REQUEST
from harness.checks.trace import Trace
from harness.checks.verdict import judge
from harness.trace.messages import Exchange, Message, Request
from harness.trace.steps import Place


def sample_review(trace: Trace, history: Sequence[Message], prompt: str, as_written: Request) -> Review:
    """Excuses what is wrong in the case's own `history`, which the agent did not write.

    Where an agent sent only a part of the history, it answers for what the cut broke, such as a result that has lost
    its call. `as_written` is the case as a request of its own.
    """

    @cache
    def already_in_history() -> set[tuple[str, str | None]]:
        alone = Trace([Exchange(as_written)], settings=trace.settings)
        return {(found.rule, found.call_id) for found in judge(alone)}

    def is_excused(found: Finding) -> bool:
        if found.rule == NO_REQUEST.name:  # an agent that returns its calls need not ask a model
            return True
        for number, exchange in enumerate(trace.exchanges if history else (), 1):
            quoted, is_whole = _history_in(exchange.request.messages, history, prompt)
            if any(found.place == str(Place(number, message.path)) for message in quoted):
                return is_whole or (found.rule, found.call_id) in already_in_history()
        return False

    return Review(excused=is_excused)


def _history_in(sent: Sequence[Message], history: Sequence[Message], prompt: str) -> tuple[list[Message], bool]:
    """The messages of a request that come from the case's history, and whether that is all of it."""
    prompts = [index for index, message in enumerate(sent) if message.role == "user" and prompt in message.text]
    before_prompt = sent[: prompts[-1]] if prompt and prompts else sent
    unseen = Counter(map(_identity, history))
    quoted = []
    for message in before_prompt:
        if unseen[_identity(message)]:
            unseen[_identity(message)] -= 1
            quoted.append(message)
    is_whole = not any(unseen[_identity(message)] for message in history if message.role != "system")
    return quoted, is_whole


def _identity(message: Message) -> Hashable:
    """What stays the same when an agent sends a message on in another format."""
    if message.result:
        return message.role, message.result.call_id
    if message.calls:
        return message.role, tuple((call.id, call.name) for call in message.calls)
    return message.role, message.text.strip()
