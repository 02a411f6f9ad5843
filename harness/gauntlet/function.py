"""The gauntlet for an agent that is a function in this process, so that its tool can be watched and made to fail."""

from collections.abc import Callable, Mapping
from typing import Any

from harness.base.errors import UsageError
from harness.checks.trials.evidence import DoesNotApply
from harness.gauntlet.plan import GauntletPlan
from harness.gauntlet.results import TrialResult, unless_at_its_limit
from harness.gauntlet.trial import Trial
from harness.gauntlet.trial_run import NotReached, Timeouts, TrialRun
from harness.gauntlet.trials import TRIALS
from harness.runner.agents import FunctionAgent, caller_for_agents


def run_function(
    function: Callable[[str], object], trial: Trial, plan: GauntletPlan, tool: Any, stubs: Mapping[str, Any]
) -> TrialResult:
    """`tool` is the tool's function, or None where only its name is known."""
    __tracebackhide__ = True
    if trial.watched and tool is None:
        return TrialResult(trial, reason="the tool is not watched; pass its function rather than its name")
    timeouts = Timeouts(to_start=2 * plan.timeout, to_go_on=plan.timeout)
    with caller_for_agents() as caller:

        def play(trial: Trial) -> TrialResult:
            returns = {plan.tool: trial.returns(_returned(play(TRIALS["plain-call"])))} if trial.returns else stubs
            watch = None if tool is None else {"tool": {plan.tool: tool}, "returns": returns}
            return TrialRun(trial, plan, timeouts, watch).play(FunctionAgent(function, caller))

        try:
            return unless_at_its_limit(play(trial), play)
        except NotReached as error:
            raise UsageError(str(error)) from None
        except DoesNotApply as reason:
            return TrialResult(trial, reason=str(reason))


def _returned(plain_call: TrialResult) -> Any:
    for run in plain_call.trace.executions.runs if plain_call.trace else ():
        if run.outcome == "returned":
            return run.value
    raise DoesNotApply("the tool did not return in a plain call; give arguments= on which it works")
