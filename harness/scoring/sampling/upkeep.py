"""Take all the samples, and tell in one place which recordings are out of date, or what new ones have changed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.base.text import count
from harness.checks.findings import Finding
from harness.checks.rules.cassettes import CASSETTE_MISSING
from harness.model.cassettes.behaviour.rerecording import Rerecording
from harness.model.cassettes.mismatches.causes import cause_lines, shared_causes
from harness.scoring.records import Sample
from harness.scoring.sampling.jobs import Job, StaleRecording
from harness.scoring.sampling.recordings import Ask, replay_one
from harness.scoring.sampling.running import run_jobs


class Sampled(NamedTuple):
    samples: list[Sample]
    rerecorded: list[JsonObject]
    """The comparison of each cassette that was written with the one that it replaced."""


class OutOfDate(UsageError):
    """Some samples' recordings are missing, or are of other requests."""

    def __init__(self, stale: list[tuple[Job, Finding]], samples: int) -> None:
        rules = ", ".join(dict.fromkeys(found.rule for _, found in stale))
        first, found = stale[0]
        self._lines = [
            f"{len(stale):,} of {count(samples, 'sample')} cannot be replayed ({rules})",
            f"the first is {first}: {found.message.splitlines()[0]}",
            *cause_lines(shared_causes((str(job), found.to_json()) for job, found in stale), "sample"),
        ]
        are_all_missing = rules == CASSETTE_MISSING.name
        self._advice = "record them" if are_all_missing else "if the change is meant, record again"
        super().__init__(self.ending_in('record="stale", or --record stale'))

    def ending_in(self, command: str) -> str:
        return "\n".join([*self._lines, f"{self._advice}: {command}"])


def replay_jobs(jobs: Sequence[Job], ask: Ask, redact: Redactor, threads: int | None) -> Sampled:
    stale: dict[Job, Finding] = {}

    def replay(job: Job) -> Sample:
        try:
            return replay_one(ask, redact, job)
        except StaleRecording as error:
            stale[job] = error.finding
            return job.blank_sample()

    samples = run_jobs(jobs, replay, replay, threads)
    if stale:
        raise OutOfDate([(job, stale[job]) for job in jobs if job in stale], len(jobs))
    return Sampled(samples, [])


def record_jobs(
    jobs: Sequence[Job], recorded: Callable[[Job], Sample | None], ask: Callable[[Job], Sample], threads: int | None
) -> Sampled:
    """`ask` is for the jobs for which `recorded` gives nothing."""
    comparisons: dict[Job, JsonObject | None] = {}

    def record(job: Job) -> Sample:
        rerecording = Rerecording(job.cassette)
        sample = ask(job)
        comparisons[job] = rerecording.comparison()
        return sample

    samples = run_jobs(jobs, recorded, record, threads)
    return Sampled(samples, [comparison for job in jobs if (comparison := comparisons.get(job))])
