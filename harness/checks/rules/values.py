"""A watched tool ran with the arguments that were asked for, and the model was told what that run gave."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator

from harness.base.jsonvalues import equal
from harness.base.text import clip, show
from harness.base.words import words_of
from harness.checks.findings import Cause, Finding, Severity
from harness.checks.matching import describe
from harness.checks.outcomes import watched_steps
from harness.checks.returned import deciding_run, describe_run
from harness.checks.rule import rule
from harness.checks.rules.arguments import problem_with
from harness.checks.rules.claims.actions import action_of
from harness.checks.runs.arguments import Change, are_all_the_parts, changes, plain
from harness.checks.runs.losses import loss_in
from harness.checks.runs.mixups import Mixups
from harness.checks.runs.quotes import value_of
from harness.checks.status import step_status
from harness.checks.trace import Trace, exchange_at, run_index
from harness.settings.contracts import FAILURES
from harness.trace.steps import Run, Step

# A careful agent overrides who is asking, and caps how much is asked for.
_IDENTITY_WORDS = set(words_of("user tenant session org organization workspace customer owner caller actor token role"))
_LIMIT_WORDS = set(words_of("limit max count top k n num size timeout depth results rows lines days"))
# It may also count in other units, or from zero.
_DURATION_WORDS = set(words_of("timeout delay duration interval ttl wait"))
_POSITION_WORDS = set(words_of("page index offset position line"))


@rule(
    "wrong-arguments",
    cause=Cause.BAD_ARGUMENTS,
    hint="run each call with its own arguments; if the change is meant, watch the function that makes it",
)
def wrong_arguments(trace: Trace) -> Iterator[Finding]:
    if not (steps := watched_steps(trace)):
        return
    asked_by_any: dict[str, set[Hashable]] = defaultdict(set)
    for step in steps:
        asked_by_any[step.call.name].update(map(plain, (step.call.arguments or {}).values()))
    for step in steps:
        if not step.runs or not step.call.arguments or problem_with(step):
            continue
        changed = [changes(step.call.arguments, run) for run in step.runs]
        was_tried_as_asked = not all(changed)  # after that, a retry may change them
        if was_tried_as_asked or are_all_the_parts(changed):
            continue
        run, found = step.runs[0], changed[0]
        is_certain = any(_is_a_mixup(change, asked_by_any[run.tool]) for change in found)
        yield wrong_arguments.finding(
            step,
            f"{describe(step.call)} ran as {describe_run(run)}",
            severity="error" if is_certain and not _may_have_been_edited(step, run, trace) else "warning",
            expected=show({change.name: change.asked for change in found}),
            actual=show({change.name: change.ran for change in found}),
        )
    yield from _arguments_left_over(trace, steps)
    yield from _effects_not_asked_for(trace, steps)


def _arguments_left_over(trace: Trace, steps: list[Step]) -> Iterator[Finding]:
    """An argument that only the tool's previous call asked for. It may also be a default that the agent fills in."""
    previous_call: dict[str, Step] = {}
    for step in steps:
        previous, previous_call[step.call.name] = previous_call.get(step.call.name), step
        if not (previous and step.runs and step.call.arguments is not None):
            continue
        run, asked_before = step.runs[0], previous.call.arguments or {}
        for name in sorted(asked_before.keys() - step.call.arguments.keys() - run.defaults.keys()):
            value = asked_before[name]
            if not value or run.arguments.get(name) != value or set(words_of(name)) & _IDENTITY_WORDS:
                continue
            is_nobodys_default = bool(re.search(r"@|[A-Za-z]-?\d\d", str(value)))
            is_certain = is_nobodys_default and trace.settings.policy_for(run.tool).side_effects
            message = f"{describe(step.call)} ran with {name}={show(value)}, which only the call before it asked for"
            yield wrong_arguments.finding(step, message, severity="error" if is_certain else "warning")


def _is_a_mixup(change: Change, asked_by_any: set[Hashable]) -> bool:
    words = set(words_of(change.name))
    if isinstance(change.ran, str) and plain(change.ran) in asked_by_any:
        return change.is_certain or not words & _IDENTITY_WORDS
    are_numbers = isinstance(change.asked, int | float) and isinstance(change.ran, int | float)
    was_capped = are_numbers and bool(words & _LIMIT_WORDS) and (change.ran < change.asked or change.asked <= 0)
    was_converted = are_numbers and (
        (bool(words & _DURATION_WORDS) and change.ran in (change.asked * 60, change.asked * 1000))
        or (bool(words & _POSITION_WORDS) and abs(change.ran - change.asked) == 1)
    )
    is_explained = bool(words & _IDENTITY_WORDS) or (not change.is_default and (was_capped or was_converted))
    return change.is_certain and not is_explained


def _may_have_been_edited(step: Step, run: Run, trace: Trace) -> bool:
    asked = exchange_at(trace, step.request or 1).finished or 0
    return any(tool == run.tool and asked < moment < run.started for tool, moment in trace.executions.every_consent)


def _effects_not_asked_for(trace: Trace, steps: list[Step]) -> Iterator[Finding]:
    """The agent's own code may use a tool too, so this is only doubt."""
    last_request = trace.exchanges[-1].started or 0
    first_run_of = {step.call.name: step for step in reversed(steps) if step.runs}
    owned = run_index(trace).step_of
    if len(owned) == len(trace.executions.runs):
        return
    asked_for = {run for step in steps for run in run_index(trace).with_arguments_of(step)}
    for run in trace.executions.runs:
        step = first_run_of.get(run.tool)
        if not step or run in owned or run.parent or not step.runs[0].started < run.started < last_request:
            continue
        if trace.settings.policy_for(run.tool).side_effects and run not in asked_for:
            message = f"{describe_run(run)} ran, and no call asked for that"
            yield wrong_arguments.finding(None, message, severity="warning", tool=run.tool)
            del first_run_of[run.tool]


@rule("wrong-result", cause=Cause.RESULT_NOT_RETURNED, hint="build each result from its own call's run")
def wrong_result(trace: Trace) -> Iterator[Finding]:
    """An agent may reshape, filter or sum up a value. So the evidence is another run's value, or the loss of all."""
    if not (steps := watched_steps(trace)):
        return
    mixups = Mixups(steps, trace.exchanges)
    for step in steps:
        if not step.result:
            continue
        run = deciding_run(step) if step.runs else None
        if run and run.outcome == "returned" and equal(value_of(run), step.receipt):
            continue  # the usual case, which needs no comparing word by word
        if mixup := mixups.of(step):
            source = mixup.source
            whose = "an earlier, equal call" if describe(source.call) == describe(step.call) else describe(source.call)
            yield _about_result(step, run, f"got the result of {whose}", mixup.severity)
        elif run and run.outcome == "returned" and step_status(step, trace.settings) not in FAILURES:
            only_reads = action_of(step).only_reads and not trace.settings.policy_for(run.tool).side_effects
            if loss := loss_in(step, run, only_reads=only_reads):
                problem = f"returned {show(value_of(run), 80)}, but the model {loss.how}"
                yield _about_result(step, run, problem, loss.severity, loss.hint)


def _about_result(step: Step, run: Run | None, problem: str, severity: Severity, hint: str | None = None) -> Finding:
    return wrong_result.finding(
        step.result_place,
        f"{describe(step.call)} {problem}",
        severity=severity,
        hint=hint,
        tool=step.call.name,
        call_id=step.call.id,
        expected=show(value_of(run), 300) if run else None,
        actual=clip(step.result.text, 300) if step.result and step.result.text else '""',
    )
