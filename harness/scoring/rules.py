"""Run the rules on the conversation behind a sample."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from harness.base.errors import UsageError
from harness.checks.findings import Finding
from harness.checks.registry import BUILT_IN, rules_for
from harness.checks.trace import Trace
from harness.checks.verdict import Review, judge
from harness.scoring.records import Case, Sample
from harness.settings import Settings
from harness.trace.messages import Exchange, Message, Reply, Request
from harness.trace.steps import Place


def judge_exchange(case: Case, exchange: Exchange, settings: Settings) -> list[Finding]:
    """The findings of a sample that is one request and its reply."""
    trace = Trace([exchange], settings=settings)
    try:
        return judge(trace, Review(excused=caused_by_history(case, trace)))
    except UsageError as error:
        raise UsageError(f"case {case.id}: {error}") from error


def run_project_rules(samples: Iterable[Sample], cases: Mapping[str, Case], settings: Settings) -> None:
    """Fill in the findings of the samples that have none, as saved outputs do.

    The built-in rules are left out: such a sample shows neither what was sent nor what the tools answered.
    """
    if not settings.plugins:
        return
    rules_for(settings)  # so that a broken plugin is not blamed on the first case
    own_rules_only = replace(settings, rules={**settings.rules, **dict.fromkeys(BUILT_IN, "off")})
    for sample in samples:
        if sample.findings is None:
            case = cases[sample.case]
            sample.findings = judge_exchange(case, _as_exchange(case, sample), own_rules_only)


def caused_by_history(case: Case, trace: Trace) -> Callable[[Finding], bool]:
    """For `Review.excused`: whether a finding is about the case's own `history`, which the agent did not write.

    Where an agent sent only a part of the history, it answers for what the cut broke, such as a result that has lost
    its call.
    """

    @cache
    def already_in_history() -> set[tuple[str, str | None]]:
        alone = Trace([Exchange(_request_for(case))], settings=trace.settings)
        return {(found.rule, found.call_id) for found in judge(alone)}

    def is_excused(found: Finding) -> bool:
        if not case.history:
            return False
        for number, exchange in enumerate(trace.exchanges, 1):
            quoted, is_whole = _history_in(exchange.request.messages, case)
            if any(found.place == str(Place(number, message.path)) for message in quoted):
                return is_whole or (found.rule, found.call_id) in already_in_history()
        return False

    return is_excused


def _history_in(sent: Sequence[Message], case: Case) -> tuple[list[Message], bool]:
    """The messages of a request that come from the case's history, and whether that is all of it."""
    prompts = [index for index, message in enumerate(sent) if message.role == "user" and case.prompt in message.text]
    before_prompt = sent[: prompts[-1]] if case.prompt and prompts else sent
    unseen = Counter(map(_identity, case.history))
    quoted = []
    for message in before_prompt:
        if unseen[_identity(message)]:
            unseen[_identity(message)] -= 1
            quoted.append(message)
    is_whole = not any(unseen[_identity(message)] for message in case.history if message.role != "system")
    return quoted, is_whole


def _identity(message: Message) -> Hashable:
    """What stays the same when an agent sends a message on in another format."""
    if message.result:
        return message.role, message.result.call_id
    if message.calls:
        return message.role, tuple((call.id, call.name) for call in message.calls)
    return message.role, message.text.strip()


def _as_exchange(case: Case, sample: Sample) -> Exchange:
    calls = tuple(replace(call, id=f"call_{number}") for number, call in enumerate(sample.calls, 1))
    return Exchange(_request_for(case), Reply(message=Message("assistant", sample.text or "", calls)))


def _request_for(case: Case) -> Request:
    messages = [replace(message, path=f"messages[{index}]") for index, message in enumerate(case.messages)]
    return Request("chat", messages, None if case.tools is None else dict(case.tools))
