"""A watched tool ran with the arguments that were asked for, and the model was told what that run gave."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from harness.base.text import clip, show
from harness.base.words import words_of
from harness.checks.findings import Cause, Finding, Severity
from harness.checks.matching import describe
from harness.checks.returned import describe_run
from harness.checks.rule import rule
from harness.checks.rules.arguments import problem_with
from harness.checks.rules.claims.actions import action_of
from harness.checks.rules.executions import watched_steps
from harness.checks.runs.arguments import Change, changes, plain
from harness.checks.runs.losses import loss_in
from harness.checks.runs.mixups import Mixups, deciding_run
from harness.checks.runs.quotes import value_of
from harness.checks.status import step_status
from harness.checks.trace import Trace, stand_ins
from harness.settings.contracts import FAILURES
from harness.trace.steps import Run, Step

# A careful agent overrides who is asking, and caps how much is asked for.
_IDENTITY_WORDS = set(words_of("user tenant session org organization workspace customer owner caller actor token role"))
_LIMIT_WORDS = set(words_of("limit max count top k n num size timeout depth results rows lines days"))


@rule("wrong-arguments", cause=Cause.BAD_ARGUMENTS, hint="run each call with its own arguments")
def wrong_arguments(trace: Trace) -> Iterator[Finding]:
    steps = watched_steps(trace)
    asked_by_any: dict[str, set[Hashable]] = defaultdict(set)
    for step in steps:
        asked_by_any[step.call.name].update(map(plain, (step.call.arguments or {}).values()))
    for step in steps:
        if not step.runs or not step.call.arguments or problem_with(step):
            continue
        changed = [changes(step.call.arguments, run) for run in step.runs]
        if not all(changed):  # a retry may change them, once they were tried as asked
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
    yield from _effects_not_asked_for(trace, steps)


def _is_a_mixup(change: Change, asked_by_any: set[Hashable]) -> bool:
    words = set(words_of(change.name))
    if isinstance(change.ran, str) and plain(change.ran) in asked_by_any:
        return change.is_certain or not words & _IDENTITY_WORDS
    are_numbers = isinstance(change.asked, int | float) and isinstance(change.ran, int | float)
    was_capped = are_numbers and bool(words & _LIMIT_WORDS) and (change.ran < change.asked or change.asked <= 0)
    return change.is_certain and not words & _IDENTITY_WORDS and (change.is_default or not was_capped)


def _may_have_been_edited(step: Step, run: Run, trace: Trace) -> bool:
    asked = trace.exchanges[(step.request or 1) - 1].finished or 0
    return any(tool == run.tool and asked < moment < run.started for tool, moment in trace.executions.every_consent)


def _effects_not_asked_for(trace: Trace, steps: list[Step]) -> Iterator[Finding]:
    """The agent's own code may use a tool too, so this is only doubt."""
    if not steps:
        return
    last_request = trace.exchanges[-1].started or 0
    first_run_of = {step.call.name: step for step in reversed(steps) if step.runs}
    owned = stand_ins(trace).owned
    if len(owned) == len(trace.executions.runs):
        return
    asked_for = {run for step in steps for run in stand_ins(trace).with_arguments_of(step)}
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
    steps = watched_steps(trace)
    mixups = Mixups(steps, trace.exchanges if steps else [])
    for step in steps:
        if not step.result:
            continue
        run = deciding_run(step) if step.runs else None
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
