"""Put one case to the user's own agent."""

import inspect
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from harness.base.errors import ProviderError, UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.patches import added_variables
from harness.checks.findings import Finding, errors_in
from harness.checks.review import Review
from harness.checks.rules.cassettes import OUT_OF_DATE
from harness.checks.rules.playback import UNSUPPORTED_API
from harness.model.model import Model, add_review, playback_of, watch_only_own_work
from harness.runner.agents import caller_for_agents
from harness.runner.caller import Caller, has_running_loop
from harness.runner.run import finish
from harness.runner.scenario import RunResult
from harness.runner.tasks import Task, play_task
from harness.runner.user_code import parameters_of_agent
from harness.scoring.records import Sample
from harness.scoring.rules import review_for
from harness.scoring.sampling.agent_keywords import as_given, keywords_for
from harness.scoring.sampling.agent_samples import failed_checks, failed_sample, sample_from
from harness.scoring.sampling.jobs import Job, StaleRecording
from harness.scoring.sampling.missing_keys import refuse_missing_key
from harness.settings import Settings
from harness.wire import placeholders_for


@dataclass(frozen=True)
class AgentSampler:
    agent: Any
    """A reference, or a function."""
    accepted: Mapping[str, inspect.Parameter]
    parameters: JsonObject
    settings: Settings
    caller: Caller
    in_threads: bool

    def ask(self, job: Job, record: str) -> Sample:
        """Run the agent once, on its recording, against its provider, or both, as `record` says."""
        with closing(Model(self.settings, cassette=job.cassette, record=record)) as model:
            try:
                result = self._run(job, model)
                refuse_missing_key(result)
            except ProviderError as error:
                return failed_sample(job, error, model)
            except UsageError as error:
                _refuse_stale_recording(playback_of(model).responder.refusals.values())
                place = job.case.task.place if job.case.task else f"case {job.case.id}"
                raise UsageError(f"{place}: {error}") from error.__cause__
        _refuse_stale_recording(result.findings)
        sample = sample_from(result, job)
        is_all_live = record != "none" and not playback_of(model).recorder.has_replayed
        return replace(sample, latency=result.seconds) if is_all_live and not sample.error else sample

    def _run(self, job: Job, model: Model) -> RunResult:
        if self.in_threads:
            watch_only_own_work(model)
        task = job.case.task or Task({"turns": [{"user": job.case.prompt}]})
        task = replace(task, agent=self.agent, keywords=keywords_for(job, self.parameters, self.accepted))
        played = play_task(task, model, self.caller, trial=job.trial)
        if not job.case.is_scenario:
            add_review(model, review_for(as_given(job), model.trace))
        add_review(model, Review(failed_checks(played.ending.error)))
        return finish(model, played, saves_recording_on_crash=True)


def _refuse_stale_recording(findings: Iterable[Finding]) -> None:
    for found in errors_in(findings):
        if found.rule in OUT_OF_DATE:
            raise StaleRecording(found)
        if found.rule == UNSUPPORTED_API.name:
            raise UsageError(str(found))


def threads_for(concurrency: int) -> int | None:
    """One at a time, an agent stays in this thread as it does in a test, unless a notebook's loop is running here."""
    return None if concurrency == 1 and not has_running_loop() else concurrency


@contextmanager
def running_agent(
    function: Any, jobs: Sequence[Job], parameters: JsonObject, settings: Settings, *, record: str, in_threads: bool
) -> Iterator[AgentSampler]:
    are_all_scripted = all(job.case.task and job.case.task.is_scripted for job in jobs)
    placeholders = placeholders_for(os.environ) if record == "none" else {}
    if record == "stale" or (are_all_scripted and record != "none"):
        placeholders = placeholders_for(settings.environment(), recording=True)
    with (
        added_variables(placeholders if settings.placeholder_keys else {}),
        caller_for_agents(always_in_a_worker=in_threads) as caller,
    ):
        if isinstance(function, str) and ":" not in function:
            raise UsageError(f"the agent {function!r} is not of the form MODULE:NAME; name it so, or give --agent")
        accepted = parameters_of_agent(function)
        for job in jobs:  # before anything is paid for
            keywords_for(job, parameters, accepted)
        yield AgentSampler(function, accepted, parameters, settings, caller, in_threads)
