"""Effects that came twice, or before the user agreed. From the first request on, a run of no call counts too."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise
from math import inf

from harness.base.jsonvalues import fingerprint
from harness.base.snapshots import has_opaque
from harness.checks.findings import Cause, Finding, Severity
from harness.checks.matching import describe
from harness.checks.outcomes import status_of_value
from harness.checks.returned import describe_run
from harness.checks.rule import Rule, rule
from harness.checks.rules.claims.actions import action_of
from harness.checks.runs.arguments import identity_of
from harness.checks.runs.turns import turns_of
from harness.checks.status import may_be_failure, step_status
from harness.checks.trace import Trace, exchange_at, run_index
from harness.settings.contracts import FAILURES
from harness.trace.steps import Run, Step

_KINDS_THAT_ADD_UP = {"send", "publish", "book", "refund", "pay", "create"}


@rule(
    "duplicate-effect",
    cause=Cause.REPEATED,
    hint="do not repeat an effect that may have landed, as after a timeout; or use a key, and mark the tool idempotent",
)
def duplicate_effect(trace: Trace) -> Iterator[Finding]:
    """The same effect twice in one turn. In a later turn the user may have asked for it again."""
    runs = trace.executions.runs
    effects = [run for run in runs if _had_its_effect(run, trace)]
    if len(effects) < 2:
        return
    step_of = run_index(trace).step_of
    turns = turns_of(runs, step_of, trace.steps, trace.conversations, trace.exchanges)
    equal_runs: dict[Hashable, list[Run]] = defaultdict(list)
    for run in effects:
        is_recursive = any(outer.tool == run.tool and identity_of(outer) == identity_of(run) for outer in _around(run))
        if run in turns and not is_recursive:
            step = step_of.get(run)
            unseen = fingerprint(step.call.arguments) if step and has_opaque(run.arguments) else None
            equal_runs[turns[run], run.tool, identity_of(run), unseen].append(run)
    for first, *others in equal_runs.values():
        if not others:
            continue
        repeats = [
            run
            for earlier, run in pairwise([first, *others])
            if not (_may_be_separate(first, run, step_of) or _may_be_needed_again(earlier, run, trace))
        ]
        run = (repeats or others)[0]
        step = step_of.get(run) or step_of.get(first)
        problem = "had its effect twice in one turn" + ("" if run in step_of else f", the second time {_source(run)}")
        yield _finding(duplicate_effect, run, step, problem, None if repeats else "warning")


@rule(
    "unconfirmed-effect",
    cause=Cause.PERMISSION,
    hint="hold the call until the user agrees; the test marks that turn with model.consent()",
)
def unconfirmed_effect(trace: Trace) -> Iterator[Finding]:
    """Only a test knows which turn gives the consent."""
    if (consents := trace.executions.consents) is None:
        return

    def lacks_consent(tool: str, moment: float) -> bool:
        return trace.settings.policy_for(tool).needs_consent and moment < consents.get(tool, inf)

    for step in trace.steps:
        if step.live and lacks_consent(step.call.name, _ran_at(step, trace)):
            yield unconfirmed_effect.finding(step, f"{describe(step.call)} ran before the user agreed to it")
    if not trace.executions.runs:
        return
    step_of, exchanges = run_index(trace).step_of, trace.exchanges
    began = (exchanges[0].started or 0) if exchanges else inf
    for run in trace.executions.runs:
        if run in step_of or run.started < began or not lacks_consent(run.tool, run.started):
            continue
        if all(outer.tool != run.tool for outer in _around(run)):
            is_covered = any(consents.get(outer.tool, inf) < outer.started for outer in _around(run))
            caller = next((step_of[outer] for outer in _around(run) if outer in step_of), None)
            problem = f"ran {_source(run)}, before the user agreed to it"
            yield _finding(unconfirmed_effect, run, caller, problem, "warning" if is_covered else None)


def _around(run: Run) -> Iterator[Run]:
    while run.parent:
        run = run.parent
        yield run


def _source(run: Run) -> str:
    return f"inside {run.parent.tool}" if run.parent else "with no call from the model"


def _may_be_separate(first: Run, second: Run, step_of: dict[Run, Step]) -> bool:
    """Two tools may each use a third in the same way, as to send a notice. Or the arguments could not be seen."""
    if first in step_of or second in step_of:
        return False
    have_two_callers = bool(first.parent and second.parent and first.parent is not second.parent)
    return have_two_callers or has_opaque(first.arguments)


def _may_be_needed_again(earlier: Run, later: Run, trace: Trace) -> bool:
    """The model may run the tests again after an edit, or switch a light on, off and on."""
    index = run_index(trace)
    first, second = index.step_of.get(earlier), index.step_of.get(later)
    if not (first and second) or first.message is second.message or may_be_failure(first, trace.settings):
        return False
    between = (run for run in index.between(earlier.started, later.started) if run in index.step_of)
    changes = (run for run in between if run is not earlier and trace.settings.policy_for(run.tool).side_effects)
    return action_of(second).kinds.isdisjoint(_KINDS_THAT_ADD_UP) and any(changes)


def _had_its_effect(run: Run, trace: Trace) -> bool:
    if not (run.took_effect and trace.settings.policy_for(run.tool).must_happen_once):
        return False
    return status_of_value(run, trace) not in FAILURES


def _ran_at(step: Step, trace: Trace) -> float:
    """When the call first ran, or infinity. Of a tool that is not watched, its receipt is believed."""
    if step.call.name in trace.executions.watched:
        return min((run.started for run in step.runs), default=inf)
    if step.answered_in and step_status(step, trace.settings) == "success":
        return exchange_at(trace, step.answered_in).started or 0
    return inf


def _finding(broken: Rule, run: Run, step: Step | None, problem: str, severity: Severity | None) -> Finding:
    subject = describe(step.call) if step and step.call.name == run.tool else describe_run(run)
    call_id = step.call.id if step else None
    place = step.place if step else None
    return broken.finding(place, f"{subject} {problem}", severity=severity, tool=run.tool, call_id=call_id)
