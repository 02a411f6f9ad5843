"""From a suite and options to samples."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.model.endpoint import read_endpoint
from harness.scoring.inputs.suite import Suite, check_descriptions, chosen, cross
from harness.scoring.options import DEFAULT_CONCURRENCY, DEFAULT_RETRIES, DEFAULT_TIMEOUT, ScoreOptions
from harness.scoring.records import Case, Sample
from harness.scoring.sampling.direct import Asker, connected
from harness.scoring.sampling.jobs import Job, StaleRecording, run_jobs
from harness.settings import load_settings

UNFINISHED = "unfinished"
"""The folder, within a run's own, that holds its recordings until every sample is in."""


def plan_jobs(suite: Suite, cases: Sequence[Case], options: ScoreOptions) -> list[Job]:
    """Requests with the same tools stay together, which keeps a provider's prompt cache warm."""
    settings: JsonObject = suite.settings | {
        key: value for key in ("model", "system", "descriptions", "repeats") if (value := options.get(key))
    }
    models = settings.get("model")
    if options.get("agent") is None:
        if bare := next((case for case in cases if case.tools is None), None):
            raise UsageError(
                f"{suite.source}: case {bare.id} has no tools to offer the model; give --tools FILE, "
                "or score saved answers with --outputs FILE, or your own agent with --agent MODULE:NAME"
            )
        models = models or _default_model(options)
    check_descriptions(settings.get("descriptions") or {}, suite)
    variants = cross(models, settings.get("system"), settings.get("descriptions"))
    names = chosen("variant", options.get("variant"), [variant.name for variant in variants])
    folder = _cassette_folder(options)
    trials = range(1, settings.get("repeats", 1) + 1)
    return [
        Job(one, case, trial, folder) for one in variants if one.name in names for case in cases for trial in trials
    ]


def take_samples(jobs: Sequence[Job], suite: Suite, options: ScoreOptions) -> list[Sample]:
    record = options.get("record") or ("none" if options.get("cassettes") else "missing")
    parameters = {**suite.settings.get("parameters", {}), **(options.get("parameters") or {})}
    if parameters.get("stream") or parameters.get("n", 1) != 1:
        raise UsageError("the parameters `stream` and `n` are not supported; for several samples, use repeats")
    settings = load_settings()
    if options.get("agent") is not None:
        from harness.scoring.sampling.agent import running_agent

        with running_agent(options.get("agent"), jobs, parameters, settings, offline=record == "none") as agent:
            return run_jobs(jobs, partial(_take, agent.ask, record), options.get("concurrency") or 1)
    asker = Asker(parameters, settings)
    if record == "none":
        return [asker.ask(job, record) for job in jobs]
    endpoint = read_endpoint(base_url=options.get("base_url"), model=jobs[0].variant.model)
    timeout, retries = options.get("timeout") or DEFAULT_TIMEOUT, options.get("retries")
    with connected(asker, endpoint, timeout, DEFAULT_RETRIES if retries is None else retries) as live:
        return run_jobs(jobs, partial(_take, live.ask, record), options.get("concurrency") or DEFAULT_CONCURRENCY)


def _cassette_folder(options: ScoreOptions) -> Path | None:
    if cassettes := options.get("cassettes"):
        return Path(cassettes)
    if out := options.get("out"):
        return Path(out) / UNFINISHED
    return None


def _take(ask: Callable[[Job, str], Sample], record: str, job: Job) -> Sample:
    """A recording counts as missing also where it is of another request, or of a failure."""
    if record != "missing":
        return ask(job, record)
    if job.cassette and job.cassette.exists():
        with suppress(StaleRecording):
            if (sample := ask(job, "none")).error is None:
                return sample
    return ask(job, "all")


def _default_model(options: ScoreOptions) -> str:
    if options.get("cassettes") and options.get("record") in (None, "none"):
        raise UsageError("replay needs the name of the recorded model: give --model, or `model` in the suite file")
    return read_endpoint(base_url=options.get("base_url")).model
