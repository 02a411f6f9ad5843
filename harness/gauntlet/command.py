"""The gauntlet for an agent that is a program: one process for each trial, side by side."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from harness.base.clock import now
from harness.base.errors import ProviderError
from harness.checks.trials.evidence import DoesNotApply
from harness.gauntlet.plan import GauntletPlan
from harness.gauntlet.progress import Progress
from harness.gauntlet.results import TrialResult, unless_at_its_limit
from harness.gauntlet.script import batches_for
from harness.gauntlet.trial import Trial
from harness.gauntlet.trial_run import NotReached, Timeouts, TrialRun
from harness.gauntlet.trials import TRIALS
from harness.runner.agents import CommandAgent
from harness.runner.processes import Children

_PLAIN = TRIALS["plain-call"]
_SECONDS_TO_EXIT = 1.0
_SHORT_TIMEOUT = 3.0
_SLOWDOWN = 10
"""How many times slower than in the plain call a busy machine may make the agent."""


def run_command(command: Sequence[str], trials: Sequence[Trial], plan: GauntletPlan, jobs: int) -> list[TrialResult]:
    """A trial in which the agent falls silent is cut short, and played again with the full timeout after the rest."""
    with closing(Progress(is_shown=len(trials) > 1)) as progress, Children() as children:
        gauntlet = _CommandGauntlet(CommandAgent(command, children, capture=True), plan)
        results: dict[Trial, TrialResult | None] = {trial: gauntlet.ruled_out(trial) for trial in trials}
        due = sorted((trial for trial in trials if results[trial] is None), key=gauntlet.place_in_queue)
        progress.expect(len(due), jobs)
        rounds = [(gauntlet.first_attempt, jobs), (gauntlet.second_attempt, jobs), (gauntlet.attempt_alone, 1)]
        for attempt, at_once in rounds:
            results |= zip(due, children.map(partial(_shown, progress, attempt), due, at_once), strict=True)
            due = [trial for trial in due if results[trial] is None]
        return [result for result in results.values() if result]


def _shown(progress: Progress, attempt: Callable[[Trial], TrialResult | None], trial: Trial) -> TrialResult | None:
    progress.begin(trial)
    result = attempt(trial)
    progress.end(trial, result)
    return result


class _CommandGauntlet:
    """Begins with the plain call, which shows the agent's tool, its format and its pace."""

    def __init__(self, agent: CommandAgent, plan: GauntletPlan) -> None:
        self._agent, self._plan = agent, plan
        began = now()
        plain = TrialRun(_PLAIN, plan, Timeouts(2 * plan.timeout, plan.timeout, _SECONDS_TO_EXIT))
        self._plain_result = plain.play(agent)
        self._offered = plain.script.offered
        self._waits_for_input = _fell_silent(self._plain_result)
        self._is_stuck = self._waits_for_input and not plain.script.answered

        trace = self._plain_result.trace
        last_request = trace.exchanges[-1].started if trace else None
        when_busy = _SLOWDOWN * ((last_request or began) - began)
        self._short_timeout = min(plan.timeout, _SHORT_TIMEOUT) + when_busy
        self._full_timeout = max(plan.timeout, when_busy)

    def ruled_out(self, trial: Trial) -> TrialResult | None:
        """The result of a trial for which the agent need not start, because the trial does not apply."""
        reason = None if trial is _PLAIN else self._reason_against(trial)
        return TrialResult(trial, reason=reason) if reason else None

    def place_in_queue(self, trial: Trial) -> tuple[int, int]:
        """Long trials go early, so that no core is idle while the last one ends. The plain call is over already."""
        if trial is _PLAIN:
            return -2, 0
        assert self._offered
        batches = len(batches_for(trial, self._offered, self._plan))
        return (-1 if trial.has_second_user else 0), -batches

    def first_attempt(self, trial: Trial) -> TrialResult | None:
        """None if the agent fell silent, or did not start."""
        if trial is _PLAIN:
            return self._plain_result
        trial_run = self._trial_run(trial, self._short_timeout, self._short_timeout)
        try:
            result = trial_run.play(self._agent)
        except NotReached:
            return None
        if _fell_silent(result) and not trial_run.script.answered:
            return None
        return unless_at_its_limit(result, self._play)

    def second_attempt(self, trial: Trial) -> TrialResult | None:
        """None if the agent did not start."""
        result = self._play(trial)
        return result and unless_at_its_limit(result, self._play)

    def attempt_alone(self, trial: Trial) -> TrialResult:
        """For an agent that cannot start beside a copy of itself, because of a port or a lock."""
        try:
            result = self._trial_run(trial, 2 * self._full_timeout, self._full_timeout).play(self._agent)
        except NotReached as error:
            raise ProviderError(f"the agent started for plain-call, but in {trial.name} {error}") from None
        return unless_at_its_limit(result, self._play)

    def _reason_against(self, trial: Trial) -> str | None:
        if trial.watched:
            return "a command's tools cannot be watched; use the `gauntlet` fixture"
        if self._is_stuck or self._offered is None:
            return "the agent hung in plain-call"
        try:
            batches_for(trial, self._offered, self._plan)
        except DoesNotApply as reason:
            return str(reason)
        return None

    def _play(self, trial: Trial) -> TrialResult | None:
        try:
            return self._trial_run(trial, self._full_timeout, self._full_timeout).play(self._agent)
        except NotReached:
            return None

    def _trial_run(self, trial: Trial, to_start: float, to_go_on: float) -> TrialRun:
        return TrialRun(trial, self._plan, Timeouts(to_start, to_go_on, _SECONDS_TO_EXIT, self._waits_for_input))


def _fell_silent(result: TrialResult) -> bool:
    return result.ending is not None and result.ending.stopped_by == "silence"
