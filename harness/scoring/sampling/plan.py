"""From a suite and options to samples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.redaction import credentials_in, remember_keys, sure_values
from harness.checks.registry import check_rule_names, rules_for
from harness.model.connection import connect
from harness.model.endpoint import read_endpoint
from harness.scoring.expectations import require_no_need_of_an_agent
from harness.scoring.folder import UNFINISHED
from harness.scoring.inputs.suite import Suite, chosen
from harness.scoring.options import DEFAULT_CONCURRENCY, DEFAULT_RETRIES, DEFAULT_TIMEOUT, ScoreOptions
from harness.scoring.records import Case
from harness.scoring.sampling.direct import EndpointSampler
from harness.scoring.sampling.jobs import Job
from harness.scoring.sampling.recordings import record_afresh, record_after_trying, record_stale, replay_if_usable
from harness.scoring.sampling.upkeep import Sampled, record_jobs, replay_jobs
from harness.scoring.variants.crossing import all_variants
from harness.scoring.variants.offers import Offers
from harness.settings import Settings
from harness.wire.asking import client_for


def plan_jobs(suite: Suite, cases: Sequence[Case], offers: Offers, options: ScoreOptions) -> list[Job]:
    """Requests with the same tools stay together, which keeps a provider's prompt cache warm."""
    models = options.get("model") or suite.settings.get("model")
    if options.get("agent") is None:
        require_no_need_of_an_agent(cases)
        for offer in offers.listed:
            _require_tools([offer.cases[case.id] for case in cases if case.id in offer.cases], suite)
        models = models or _default_model(suite, options)
    variants = all_variants(models, offers, suite, options)
    names = chosen("variant", options.get("variant"), [variant.name for variant in variants])
    variants = [variant for variant in variants if variant.name in names]
    trials = range(1, (options.get("repeats") or suite.settings.get("repeats") or 1) + 1)
    folder = _cassette_folder(options)
    jobs = [
        Job(variant, variant.offer.cases[case.id], trial, folder)
        for variant, case, trial in product(variants, cases, trials)
        if case.id in variant.offer.cases
    ]
    if cases and not jobs:
        raise UsageError(f"{suite.source}: each of the chosen cases expects a tool that no chosen variant offers")
    return jobs


def take_samples(jobs: Sequence[Job], suite: Suite, options: ScoreOptions, settings: Settings) -> Sampled:
    record = options.get("record") or ("none" if options.get("cassettes") else "missing")
    parameters = {**suite.settings.get("parameters", {}), **(options.get("parameters") or {})}
    if parameters.get("stream") or parameters.get("n", 1) != 1:
        raise UsageError("the parameters `stream` and `n` are not supported; for several samples, use repeats")
    remember_keys(sure_values(credentials_in(parameters)))
    rules_for(settings)  # a broken plugin stops the run before anything is paid for
    check_rule_names(settings)
    if options.get("agent") is not None:
        return _from_agent(jobs, record, parameters, options, settings)
    return _from_endpoint(jobs, record, EndpointSampler(parameters, settings, _format(suite, options)), options)


def _from_agent(
    jobs: Sequence[Job], record: str, parameters: JsonObject, options: ScoreOptions, settings: Settings
) -> Sampled:
    from harness.scoring.sampling.agent import running_agent, threads_for

    redact, threads = settings.redactor(), threads_for(options.get("concurrency") or 1)
    with running_agent(
        options.get("agent"), jobs, parameters, settings, record=record, in_threads=threads is not None
    ) as agent:
        if record == "none":
            return replay_jobs(jobs, agent.ask, redact, threads)
        recorded = partial(replay_if_usable, agent.ask, redact) if record == "missing" else lambda job: None
        take = {"missing": record_after_trying, "stale": record_stale, "all": record_afresh}[record]
        return record_jobs(jobs, recorded, partial(take, agent.ask, redact), threads)


def _from_endpoint(jobs: Sequence[Job], record: str, offline: EndpointSampler, options: ScoreOptions) -> Sampled:
    redact = offline.settings.redactor()
    if record == "none":
        return replay_jobs(jobs, offline.ask, redact, None)
    fitting = {job: replay_if_usable(offline.ask, redact, job) for job in jobs} if record == "stale" else {}
    models = dict.fromkeys(job.variant.model for job in jobs if not fitting.get(job))  # only these need a key
    endpoints = {model: read_endpoint(None, options.get("base_url"), model, offline.format) for model in models}
    retries, threads = options.get("retries"), options.get("concurrency") or DEFAULT_CONCURRENCY
    with connect(options.get("timeout") or DEFAULT_TIMEOUT, follows_redirects=True) as connection:
        ask = replace(
            offline, endpoints=endpoints, connection=connection, retries=DEFAULT_RETRIES if retries is None else retries
        ).ask
        recorded = partial(replay_if_usable, ask, redact) if record == "missing" else fitting.get
        return record_jobs(jobs, recorded, partial(record_afresh, ask, redact), threads)


def _format(suite: Suite, options: ScoreOptions) -> str | None:
    format: str | None = options.get("format") or suite.settings.get("format")
    if format:
        try:
            client_for(format)
        except UsageError as error:
            raise error if options.get("format") else UsageError(f"{suite.source}: {error}") from None
    return format


def _require_tools(cases: Sequence[Case], suite: Suite) -> None:
    for case in cases:
        if case.tools is None:
            raise UsageError(
                f"{suite.source}: case {case.id} has no tools to offer the model; give --tools FILE, "
                "or score saved answers with --outputs FILE, or your own agent with --agent MODULE:NAME"
            )


def _cassette_folder(options: ScoreOptions) -> Path | None:
    if cassettes := options.get("cassettes"):
        return Path(cassettes)
    if out := options.get("out"):
        return Path(out) / UNFINISHED
    return None


def _default_model(suite: Suite, options: ScoreOptions) -> str:
    if options.get("cassettes") and options.get("record") in (None, "none"):
        raise UsageError("replay needs the name of the recorded model: give --model, or `model` in the suite file")
    return read_endpoint(base_url=options.get("base_url"), format=_format(suite, options)).model
