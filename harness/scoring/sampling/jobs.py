"""One job for each variant, case and trial, run a few at a time."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.files import safe_name
from harness.checks.findings import Finding
from harness.scoring.records import Case, Sample, Variant
from harness.trace.messages import ToolSpec

GIVE_UP_AFTER = 10
"""Provider failures, with not one answer, after which the endpoint is taken to be down."""


@dataclass(frozen=True, slots=True)
class Job:
    variant: Variant
    case: Case
    trial: int
    folder: Path | None

    @property
    def cassette(self) -> Path | None:
        """Each sample has its own, so a repeat is never a cached answer, and a kill loses only what is under way."""
        if self.folder is None:
            return None
        return self.folder / safe_name(self.variant.name) / f"{safe_name(self.case.id)}.{self.trial}.yaml"

    @property
    def grade_file(self) -> Path | None:
        """Beside the cassette, and there only if that hides part of the answer."""
        return self.cassette and self.cassette.with_suffix(".grade.json")

    @property
    def tools(self) -> list[ToolSpec]:
        texts, offered = self.variant.descriptions, self.case.tools or {}
        return [replace(tool, description=texts.get(name, tool.description)) for name, tool in offered.items()]

    def blank_sample(self) -> Sample:
        return Sample(self.case.id, self.variant.name, self.trial)


class StaleRecording(UsageError):
    """A sample's recording is missing, or is of other requests."""

    def __init__(self, job: Job, mismatch: Finding | None) -> None:
        if mismatch:
            mismatch = replace(mismatch, hint="record it with --record missing")
        super().__init__(f"case {job.case.id}, variant {job.variant.name}: {mismatch}")


def run_jobs(jobs: Sequence[Job], sample: Callable[[Job], Sample], threads: int | None) -> list[Sample]:
    """The samples, in the order of the jobs. With no `threads`, they are taken in this one."""
    from tqdm import tqdm

    failures: list[str] = []
    answered = False

    def attempt(job: Job) -> Sample:
        nonlocal answered
        if not answered and len(failures) >= GIVE_UP_AFTER:
            return replace(job.blank_sample(), error=f"not asked, after {GIVE_UP_AFTER} failures and no answer")
        taken = sample(job)
        if taken.error is None:
            answered = True
        elif not taken.error.startswith("HTTP 400"):  # that one is about the request, and the next may be fine
            failures.append(taken.error)
        return taken

    with tqdm(total=len(jobs), unit="sample", leave=False, disable=not sys.stderr.isatty()) as bar:
        if threads:
            return _in_threads(attempt, jobs, threads, bar.update)
        samples = []
        for job in jobs:
            samples.append(attempt(job))
            bar.update()
        return samples


def _in_threads(
    attempt: Callable[[Job], Sample], jobs: Sequence[Job], threads: int, on_each: Callable[[], object]
) -> list[Sample]:
    """On an interrupt, the samples under way finish and no more start."""
    pool = ThreadPoolExecutor(threads, thread_name_prefix="harness-score")
    try:
        futures = [pool.submit(attempt, job) for job in jobs]
        for future in as_completed(futures):
            future.result()
            on_each()
    finally:
        pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def discard_cassettes(jobs: Sequence[Job]) -> None:
    """Remove these jobs' own files, and the folders that this leaves empty."""
    paths = [path for job in jobs for path in (job.cassette, job.grade_file) if path]
    for path in paths:
        path.unlink(missing_ok=True)
    variant_folders = {path.parent for path in paths}
    run_folders = {folder.parent for folder in variant_folders}
    for folder in [*variant_folders, *run_folders]:
        with suppress(OSError):
            folder.rmdir()
