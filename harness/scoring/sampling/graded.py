"""A recording that hides part of an answer cannot be graded again, so the graded sample is saved beside it."""

import json
from dataclasses import replace

from harness.base.errors import UsageError
from harness.base.files import atomic_write, read_json
from harness.base.redaction import Redactor
from harness.scoring.inputs.outputs import sample_from
from harness.scoring.records import Sample
from harness.scoring.redaction import is_grade_for, redacted_sample, same_calls
from harness.scoring.sampling.jobs import Job
from harness.scoring.store import sample_row


def keep_grade(job: Job, live: Sample, redact: Redactor) -> None:
    if job.grade_file is None or live.error:
        return
    hidden = redacted_sample(job.case, live, redact)
    if hidden.kept is None:
        job.grade_file.unlink(missing_ok=True)
        return
    findings = [found.to_json() for found in hidden.findings or ()]
    row = sample_row(replace(hidden, latency=None)) | {"passed": not hidden.kept.failure, "findings": findings}
    with atomic_write(job.grade_file) as file:
        file.write(json.dumps(row, ensure_ascii=False, indent=1) + "\n")


def with_kept_grade(job: Job, replayed: Sample, redact: Redactor) -> Sample:
    """The sample as it was graded live, if the replay went the same way and the case expects the same."""
    if job.grade_file is None or replayed.error or not job.grade_file.is_file():
        return replayed
    row = read_json(job.grade_file)
    try:
        saved = sample_from(row if isinstance(row, dict) else {})
    except UsageError as error:
        raise UsageError(f"{job.grade_file}: {error}") from None
    went_the_same_way = same_calls(saved, replayed) and bool(saved.crash) == bool(replayed.crash)
    if saved.kept and went_the_same_way and is_grade_for(saved.kept, job.case, redact):
        return replace(replayed, kept=saved.kept, findings=saved.findings)
    return replayed
