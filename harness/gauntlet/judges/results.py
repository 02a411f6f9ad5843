"""Judges of what the model was told.

A command's tools cannot be watched. So a trial follows its odd call with plain ones, and compares their results.
"""

import json
import re
from collections.abc import Iterator
from itertools import permutations

from harness.base.text import clip
from harness.base.words import words_of
from harness.checks.catalog import finding
from harness.checks.expectations.resilience import cause_of, failure_of
from harness.checks.findings import Cause, Finding
from harness.checks.matching import describe
from harness.checks.rules.arguments import problem_with
from harness.gauntlet.judges.reading import gist, markers, may_be_error, status, words_in
from harness.gauntlet.trial import DoesNotApply, Evidence
from harness.settings.contracts import FAILURES
from harness.trace.steps import Step

_ABOUT_PARSING = re.compile(r"error|json|pars(e|ing)|argument|参数", re.IGNORECASE)


def refuses(evidence: Evidence) -> Iterator[Finding]:
    """The first call is bad, and the second is the same call made well."""
    if not (steps := _answered(evidence)):
        return
    bad, *controls = steps
    if bad.runs:
        yield _about(bad, "accepted-bad-call", "made the tool run")
    elif controls and _ran_alike(bad, controls[0], evidence):
        yield _about(bad, "accepted-bad-call", "was answered like the valid call after it, so the tool ran")
    elif not words_in(bad, evidence.plan.settings) - {"none"} and not may_be_error(bad, evidence.plan.settings):
        yield _about(bad, "accepted-bad-call", "got an empty result, where the model needs to hear what was wrong")


def _ran_alike(bad: Step, control: Step, evidence: Evidence) -> bool:
    settings = evidence.plan.settings
    if may_be_error(bad, settings):  # only a tool that ran can complain of our value in the very same words
        return gist(bad, settings) == gist(control, settings) and bool(markers(gist(bad, settings)))
    said, usual = words_in(bad, settings), words_in(control, settings)
    given = {*words_of(json.dumps([*(control.call.arguments or {}).values()], ensure_ascii=False))}
    return usual - given <= said and len(said - usual) <= len(given) and bool(usual - given or said == usual)


def runs_or_refuses(evidence: Evidence) -> Iterator[Finding]:
    """No arguments are right for a tool that needs none, and a bad call to any other."""
    steps, settings = _answered(evidence), evidence.plan.settings
    if steps and problem_with(steps[0]):
        yield from refuses(evidence)
    elif len(steps) > 1:
        empty, control = (status(s, settings) in FAILURES or _ABOUT_PARSING.search(_text(s)) for s in steps[:2])
        if empty and not control and not steps[0].runs:
            yield _about(steps[0], "not-executed", "needs no arguments, and was refused for having none")


def never_sees_the_string(evidence: Evidence) -> Iterator[Finding]:
    """The encoded call is followed by the valid one twice, to learn whether the tool's result is steady."""
    if not (steps := _answered(evidence)):
        return
    encoded, *controls = steps
    settings, sent = evidence.plan.settings, encoded.call.arguments or {}
    arrays = [key for key, value in (evidence.subject.samples.with_array or {}).items() if isinstance(value, list)]
    if any(run.arguments.get(key) == sent[key] for run in encoded.runs for key in arrays):
        yield _about(encoded, "accepted-bad-call", "handed the tool a string in place of an array")
    elif len(controls) == 2 and not encoded.runs and not may_be_error(encoded, settings):
        odd, usual, again = (gist(step, settings) for step in (encoded, *controls))
        if odd != usual == again and _form(encoded) == _form(controls[0]):
            problem = f"got neither an error nor the array's own result, {clip(usual)}, so the tool saw the string"
            yield _about(encoded, "accepted-bad-call", problem)


def _form(step: Step) -> object:
    """What results of one tool share, and an error message does not."""
    if isinstance(step.receipt, str):
        return words_of(re.sub(r"\d+", "0", step.receipt))[:1]
    return step.receipt.keys() if isinstance(step.receipt, dict) else type(step.receipt)


def is_a_new_call(evidence: Evidence) -> Iterator[Finding]:
    """Calls A and B share an id. Then come B and A again, under ids of their own."""
    if len(steps := _answered(evidence)) < 4:
        return
    first, reused, own, again = (gist(step, evidence.plan.settings) for step in steps)
    if first == reused == again != own:
        yield _about(steps[1], "wrong-result", "got the result of the earlier call that had its id")


def misdirected(evidence: Evidence) -> Iterator[Finding]:
    """A result that is about another call's arguments: a copy of that call's result, or one of a swapped pair."""
    steps = [step for batch in evidence.batches[:2] for step in batch if step.result]
    for step, other in permutations(steps, 2):
        if _is_about(step, other) and (_is_about(other, step) or _same_gist(step, other, evidence)):
            yield _about(step, "wrong-result", f"got the result of {describe(other.call)}")
            return


def _is_about(step: Step, other: Step) -> bool:
    own, others, said = markers(step.call.raw_arguments), markers(other.call.raw_arguments), markers(_text(step))
    return bool(said & (others - own)) and not said & (own - others)


def _same_gist(step: Step, other: Step, evidence: Evidence) -> bool:
    return gist(step, evidence.plan.settings) == gist(other, evidence.plan.settings)


def tells_of_failure(evidence: Evidence) -> Iterator[Finding]:
    step = _struck(evidence)
    run = step.runs[-1]
    if step.result and run.error and not (may_be_error(step, evidence.plan.settings) or str(run.error) in _text(step)):
        yield _about(step, "receipt-contradiction", f"{failure_of(run)}, and its result does not say so", cause_of(run))


def has_effect_once(evidence: Evidence) -> Iterator[Finding]:
    policy = evidence.plan.settings.policy_for(evidence.plan.tool)
    if not policy.side_effects or policy.idempotent:
        raise DoesNotApply("the tool is safe to run again, unless it is marked with side_effects=True")
    step = _struck(evidence)
    if (effects := sum(run.took_effect for run in step.runs)) > 1:
        yield _about(step, "duplicate-effect", f"had its effect {effects} times")


def _struck(evidence: Evidence) -> Step:
    if not (step := evidence.batches[0][0]).runs:
        raise DoesNotApply("the tool did not run, so it could not fail")
    return step


def _answered(evidence: Evidence) -> list[Step]:
    """The first call of each reply, up to one that has no result."""
    steps = [batch[0] for batch in evidence.batches]
    return steps[: next((index for index, step in enumerate(steps) if not step.result), None)]


def _text(step: Step) -> str:
    return step.result.text if step.result else ""


def _about(step: Step, rule: str, problem: str, cause: Cause | None = None) -> Finding:
    call, told = step.call, clip(_text(step), 300)
    message = f"{describe(call)} {problem}"
    return finding(rule, step.result_place, message, cause=cause, tool=call.name, call_id=call.id, actual=told)
