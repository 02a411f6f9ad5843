"""Take one sample from its recording, or make that recording."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from harness.base.errors import UsageError
from harness.base.redaction import Redactor
from harness.model.cassettes.behaviour.rerecording import file_version
from harness.scoring.records import Sample
from harness.scoring.redaction import holds_hidden_value
from harness.scoring.sampling.graded import keep_grade, with_kept_grade
from harness.scoring.sampling.jobs import Job, StaleRecording
from harness.wire.asking import write_body
from harness.wire.client import Prompt

Ask = Callable[[Job, str], Sample]
"""From a job and a record mode."""

_PLAINER_RECORDING = (
    "some recordings were made without the reasoning, media or free-text tools of their cases; "
    "renew them with --record missing"
)
_RUNS_TWICE = "runs a second time, and so do its tools, since a request cannot be recorded after a replayed part"
_MISSING_RUNS_TWICE = (
    "where a sample's recording cannot be used, the agent runs a second time, and so do its tools; "
    "with --record stale, one that is out of date goes on live in the same run"
)


def record_afresh(ask: Ask, redact: Redactor, job: Job) -> Sample:
    sample = ask(job, "all")
    keep_grade(job, sample, redact)
    return sample


def record_after_trying(ask: Ask, redact: Redactor, job: Job) -> Sample:
    """For an agent, which has run once already if there is a recording."""
    if job.cassette and job.cassette.exists():
        warnings.warn(_MISSING_RUNS_TWICE, stacklevel=1)
    return record_afresh(ask, redact, job)


def record_stale(ask: Ask, redact: Redactor, job: Job) -> Sample:
    """Replay what fits and go on live, so that the agent and its tools run only once."""
    before = file_version(job.cassette)
    try:
        sample = ask(job, "stale")
    except StaleRecording as stale:
        if not stale.finding.details.get("needs_all"):
            raise UsageError(f"{job}: {stale.finding}") from None
        reason = stale.finding.details["changes"][0]["diff"]
        warnings.warn(f"{job} {_RUNS_TWICE}: {reason}", stacklevel=1)
        return record_afresh(ask, redact, job)
    if file_version(job.cassette) == before:
        return with_kept_grade(job, sample, redact)
    keep_grade(job, sample, redact)
    return sample


def replay_if_usable(ask: Ask, redact: Redactor, job: Job) -> Sample | None:
    """None where the recording is missing, is of another request or of a failure, or cannot be graded."""
    if job.cassette and job.cassette.exists():
        with suppress(StaleRecording):
            sample = with_kept_grade(job, ask(job, "none"), redact)
            if sample.error is None and (sample.kept or not holds_hidden_value(sample)):
                return sample
    return None


def replay_one(ask: Ask, redact: Redactor, job: Job) -> Sample:
    try:
        return with_kept_grade(job, ask(job, "none"), redact)
    except StaleRecording:
        plain = _with_only_text_and_calls(job)
        if _chat_request(plain) != _chat_request(job):
            with suppress(StaleRecording):
                sample = with_kept_grade(job, ask(plain, "none"), redact)
                warnings.warn(_PLAINER_RECORDING, stacklevel=1)
                return sample
        raise


def _with_only_text_and_calls(job: Job) -> Job:
    """As earlier versions sent it, whose recordings must still replay."""
    history = [replace(message, raw=None) for message in job.case.history]
    tools = job.case.tools and {name: replace(tool, raw={}) for name, tool in job.case.tools.items()}
    return replace(job, case=replace(job.case, history=history, tools=tools, history_format="chat"))


def _chat_request(job: Job) -> object:
    prompt = Prompt(job.variant.model or "", job.case.history, job.tools, read_from=job.case.history_format)
    return write_body("chat", prompt)
