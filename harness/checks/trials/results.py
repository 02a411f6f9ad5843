"""Checks of what the model was told.

A command's tools cannot be watched. So a trial follows its odd call with plain ones, and compares their results.
"""

import json
import re
from collections.abc import Iterator
from itertools import permutations, takewhile

from harness.base.text import clip
from harness.base.words import words_of
from harness.checks.expectations.resilience import cause_of, failure_of
from harness.checks.findings import Cause, Finding
from harness.checks.matching import describe
from harness.checks.rule import Rule
from harness.checks.rules.arguments import accepted_bad_call, problem_with
from harness.checks.rules.effects import duplicate_effect
from harness.checks.rules.executions import not_executed
from harness.checks.rules.receipts import receipt_contradiction
from harness.checks.rules.values import wrong_result
from harness.checks.status import may_be_failure, step_status
from harness.checks.trials.comparing import comparable_text, markers_in, words_in
from harness.checks.trials.evidence import DoesNotApply, Evidence, NotPlayedOut
from harness.settings import Settings
from harness.settings.contracts import FAILURES
from harness.trace.steps import Step

_ABOUT_PARSING = re.compile(r"error|json|pars(e|ing)|argument|参数", re.IGNORECASE)


def refuses(evidence: Evidence) -> Iterator[Finding]:
    """The first call is bad, and the second is the same call made well."""
    if not (steps := _answered(evidence)):
        return
    bad, settings = steps[0], evidence.trace.settings
    if bad.runs:
        yield _finding(accepted_bad_call, bad, "made the tool run")
    elif len(steps) > 1 and _ran_alike(bad, steps[1], settings):
        yield _finding(accepted_bad_call, bad, "was answered like the valid call after it, so the tool ran")
    elif words_in(bad, settings) <= {"none"} and not may_be_failure(bad, settings):
        yield _finding(accepted_bad_call, bad, "got an empty result, where the model needs to hear what was wrong")


def _ran_alike(bad: Step, control: Step, settings: Settings) -> bool:
    if may_be_failure(bad, settings):  # only a tool that ran can complain of our value in the very same words
        return _same_result(bad, control, settings) and bool(markers_in(comparable_text(bad, settings)))
    said, usual = words_in(bad, settings), words_in(control, settings)
    arguments = set(words_of(json.dumps(list((control.call.arguments or {}).values()), ensure_ascii=False)))
    template = usual - arguments
    has_the_template = template <= said if template else said == usual
    only_arguments_differ = len(said - usual) <= len(arguments)
    return has_the_template and only_arguments_differ


def runs_or_refuses(evidence: Evidence) -> Iterator[Finding]:
    """No arguments are right for a tool that needs none, and a bad call to any other."""
    steps, settings = _answered(evidence), evidence.trace.settings
    if steps and problem_with(steps[0]):
        yield from refuses(evidence)
    elif len(steps) > 1:
        empty, control = steps[:2]
        if not empty.runs and _may_be_unparsed(empty, settings) and not _may_be_unparsed(control, settings):
            yield _finding(not_executed, empty, "needs no arguments, and was refused for having none")


def _may_be_unparsed(step: Step, settings: Settings) -> bool:
    return step_status(step, settings) in FAILURES or bool(_ABOUT_PARSING.search(_text(step)))


def never_sees_the_string(evidence: Evidence) -> Iterator[Finding]:
    """The encoded call is followed by the valid one twice, to learn whether the tool's result is steady."""
    if not (steps := _answered(evidence)):
        return
    encoded, *controls = steps
    settings, sent = evidence.trace.settings, encoded.call.arguments or {}
    if any(run.arguments.get(key) == sent[key] for run in encoded.runs for key in evidence.array_arguments):
        yield _finding(accepted_bad_call, encoded, "handed the tool a string in place of an array")
    elif len(controls) == 2 and not encoded.runs and not may_be_failure(encoded, settings):
        odd, usual, again = (comparable_text(step, settings) for step in steps)
        if usual == again and odd != usual and _form(encoded) == _form(controls[0]):
            problem = f"got neither an error nor the array's own result, {clip(usual)}, so the tool saw the string"
            yield _finding(accepted_bad_call, encoded, problem)


def _form(step: Step) -> object:
    """What results of one tool share, and an error message does not."""
    if isinstance(step.receipt, str):
        return words_of(re.sub(r"\d+", "0", step.receipt))[:1]
    return step.receipt.keys() if isinstance(step.receipt, dict) else type(step.receipt)


def is_a_new_call(evidence: Evidence) -> Iterator[Finding]:
    """Calls A and B share an id. Then come B and A again, under ids of their own."""
    if len(steps := _answered(evidence)) < 4:
        return
    a, b, b_again, a_again = (comparable_text(step, evidence.trace.settings) for step in steps)
    is_steady = a == a_again
    if is_steady and b == a and b != b_again:
        yield _finding(wrong_result, steps[1], "got the result of the earlier call that had its id")


def misdirected(evidence: Evidence) -> Iterator[Finding]:
    """A result that is about another call's arguments: a copy of that call's result, or one of a swapped pair."""
    steps = [step for batch in evidence.batches[:2] for step in batch if step.result]
    for step, other in permutations(steps, 2):
        if _is_about(step, other) and (_is_about(other, step) or _same_result(step, other, evidence.trace.settings)):
            yield _finding(wrong_result, step, f"got the result of {describe(other.call)}")
            return


def _is_about(step: Step, other: Step) -> bool:
    """Whether the step's result quotes what only the other call was given, and nothing that only it was."""
    own, others = markers_in(step.call.raw_arguments), markers_in(other.call.raw_arguments)
    quoted = markers_in(_text(step))
    return bool(quoted & (others - own)) and not quoted & (own - others)


def _same_result(step: Step, other: Step, settings: Settings) -> bool:
    return comparable_text(step, settings) == comparable_text(other, settings)


def tells_of_failure(evidence: Evidence) -> Iterator[Finding]:
    step = _faulted_call(evidence)
    run = step.runs[-1]
    if not (step.result and run.error):
        return
    if not may_be_failure(step, evidence.trace.settings) and str(run.error) not in step.result.text:
        yield _finding(receipt_contradiction, step, f"{failure_of(run)}, and its result does not say so", cause_of(run))


def has_effect_once(evidence: Evidence) -> Iterator[Finding]:
    policy = evidence.trace.settings.policy_for(evidence.tool)
    if not policy.side_effects or policy.idempotent:
        raise DoesNotApply("the tool is safe to run again, unless it is marked with side_effects=True")
    step = _faulted_call(evidence)
    effects = [run for run in step.runs if run.took_effect]
    if len(effects) > 1:
        yield _finding(duplicate_effect, step, f"had its effect {len(effects)} times")


def _faulted_call(evidence: Evidence) -> Step:
    if not (step := evidence.batches[0][0]).runs:
        raise NotPlayedOut("the tool did not run, so it could not fail")
    return step


def _answered(evidence: Evidence) -> list[Step]:
    """The first call of each reply, up to one that has no result."""
    return list(takewhile(lambda step: step.result, (batch[0] for batch in evidence.batches)))


def _text(step: Step) -> str:
    return step.result.text if step.result else ""


def _finding(broken: Rule, step: Step, problem: str, cause: Cause | None = None) -> Finding:
    call, told = step.call, clip(_text(step), 300)
    message = f"{describe(call)} {problem}"
    return broken.finding(step.result_place, message, cause=cause, tool=call.name, call_id=call.id, actual=told)
