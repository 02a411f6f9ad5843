"""A result of 0, False or [] is an answer, and the model must get it."""

import json
from collections.abc import Iterator

from harness.base.text import clip
from harness.base.words import words_of
from harness.checks.findings import Finding, Severity
from harness.checks.matching import describe
from harness.checks.rules.values import wrong_result
from harness.checks.status import may_be_failure
from harness.checks.trials.comparing import comparable_text, words_in
from harness.checks.trials.evidence import Evidence, NotPlayedOut
from harness.settings import Settings
from harness.trace.steps import Step

_NOTHING = {"none", "null"}


def passes_on_a_falsy_result(evidence: Evidence) -> Iterator[Finding]:
    """The first call returns a value that is not falsy, which shows how the agent words a result."""
    steps = [batch[0] for batch in evidence.batches]
    if len(steps) < 2 or not all(step.result for step in steps):
        return
    usual, falsy = steps[:2]
    if not (usual.runs and falsy.runs):
        raise NotPlayedOut("the tool did not run for each call, so its falsy result never came up")
    if severity := _loss(usual, falsy, evidence.trace.settings):
        assert falsy.result
        yield wrong_result.finding(
            falsy.result_place,
            f"{describe(falsy.call)} returned {falsy.runs[-1].value!r}, and its result does not say so",
            severity=severity,
            hint="test for None, rather than for truth, before you put something in a result's place",
            tool=falsy.call.name,
            call_id=falsy.call.id,
            actual=clip(repr(falsy.result.text)),
        )


def _loss(usual: Step, falsy: Step, settings: Settings) -> Severity | None:
    """Other words may stand for the value, as "no rows" does for []. Nothing at all cannot."""
    value, told = falsy.runs[-1].value, words_in(falsy, settings)
    if value == "":
        return None
    if isinstance(value, list | tuple):
        if any(empty in comparable_text(falsy, settings) for empty in ("[]", "()")):
            return None
        if falsy.receipt in (None, "", "None"):  # an agent that joins the items has nothing to join
            return "warning" if usual.runs[-1].value and "[" not in comparable_text(usual, settings) else "error"
        return None if _words_of_its_own(usual, falsy, settings) else "warning"
    if _is_told(value, falsy, settings):
        return None
    if told <= _NOTHING:
        return "error"
    if not _is_told(usual.runs[-1].value, usual, settings):
        return "warning" if comparable_text(usual, settings) == comparable_text(falsy, settings) else None
    if not _words_of_its_own(usual, falsy, settings):
        return "error"
    is_sent_bare = str(usual.receipt).lower() == str(usual.runs[-1].value).lower()
    may_stand_for_false = value is False and may_be_failure(falsy, settings)
    return "error" if is_sent_bare and not may_stand_for_false else "warning"


def _is_told(value: float, step: Step, settings: Settings) -> bool:
    return words_of(str(value))[0] in words_of(comparable_text(step, settings))


def _words_of_its_own(usual: Step, falsy: Step, settings: Settings) -> set[str]:
    arguments = words_of(json.dumps(falsy.call.arguments, ensure_ascii=False))
    return words_in(falsy, settings) - words_in(usual, settings) - _NOTHING - set(arguments)
