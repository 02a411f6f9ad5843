"""Providers' limits on a call's id and on a result's text, which read the same in every format."""

import re
from collections.abc import Iterator
from dataclasses import replace

from harness.base.schemas import compile_pattern
from harness.base.text import show
from harness.checks.findings import Cause, Finding
from harness.checks.rules.definitions.refusals import refused
from harness.checks.rules.requests.audience import Audience
from harness.trace.steps import Step

_SURROGATE = re.compile("[\ud800-\udfff]")
"""A whole pair is one character once the JSON is parsed."""


def step_findings(steps: list[Step], audiences: list[Audience]) -> Iterator[tuple[int, Finding]]:
    """`audiences` has one for each request. Each finding comes with the index of its request."""
    models_ids = {step.call.id for step in steps if step.live}
    has_warned_of_an_id = False  # ids are all made alike, so one warning stands for all
    for step in steps:
        sent = step.echo if step.live else step
        if sent and sent.call.id not in models_ids and not has_warned_of_an_id:
            index = (sent.request or 1) - 1
            if not audiences[index].accepts_id(sent.call.id) and (found := _odd_id(sent, audiences[index])):
                has_warned_of_an_id = found.severity == "warning"
                yield index, found
        if step.answer and step.answer.result:
            index, text = (step.answered_in or 1) - 1, step.answer.result.text
            if len(text) > audiences[index].max_result_length or not text.isascii():
                for found in _result_findings(step, text, audiences[index]):
                    cause = Cause.RESULT_NOT_RETURNED.value
                    yield index, replace(found, cause=cause, tool=step.call.name, call_id=step.call.id)


def _odd_id(step: Step, audience: Audience) -> Finding | None:
    call, limit = step.call, f"{audience.format}_call_id"
    has_no_id_of_its_own = not call.id or (isinstance(call.raw, dict) and call.id not in call.raw.values())
    if has_no_id_of_its_own:
        return None
    having = audience.with_limit(limit)
    refusing = [provider for provider in having if not compile_pattern(provider.limits[limit]).search(call.id)]
    what = f"the call id {show(call.id, 80)}, of {len(call.id)} characters"
    found = refused(str(step.place), limit, what, "keep the model's own id, or make one that fits", refusing)
    return replace(found, cause=Cause.HISTORY_DAMAGED.value, tool=call.name, call_id=call.id)


def _result_findings(step: Step, text: str, audience: Audience) -> Iterator[Finding]:
    raw = step.answer.raw if step.answer else None
    # The limit is on one string, and not on several parts or an image.
    if len(text) > audience.max_result_length and isinstance(raw, dict) and text in raw.values():
        limit = "max_result_length"
        refusing = [provider for provider in audience.with_limit(limit) if len(text) > provider.limits[limit]]
        what, fix = f"a result of {len(text):,} characters", "cut long results, and tell the model that you did"
        yield refused(str(step.result_place), limit, what, fix, refusing)
    if _SURROGATE.search(text) and (refusing := audience.with_limit("no_lone_surrogates")):
        what, fix = "a result that holds half of a surrogate pair", "cut text between characters, and decode it in full"
        yield refused(str(step.result_place), "no_lone_surrogates", what, fix, refusing)
