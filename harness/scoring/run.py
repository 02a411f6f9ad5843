"""`score` from end to end: load the cases, take samples, grade them, summarise and save."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from harness.base.files import drafts_in
from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.scoring.answers import note_answer_tools
from harness.scoring.bfcl.checker import BfclAnswer
from harness.scoring.comparison import load_sides
from harness.scoring.costs import price_samples
from harness.scoring.expectations import check_expectations
from harness.scoring.findings import grade_and_redact
from harness.scoring.folder import discard_unfinished_run, folder_for, writing_to
from harness.scoring.gates import check_gates, required_cases
from harness.scoring.grading import grade_sample, is_spoilt_by_cut
from harness.scoring.inputs.outputs import load_outputs
from harness.scoring.inputs.suite import Suite, chosen, load_suite, select_cases
from harness.scoring.options import ScoreOptions, check_options
from harness.scoring.prices import Prices
from harness.scoring.records import Case, GradedSample, Sample
from harness.scoring.redaction import is_grade_for, redacted_results, redacted_sample
from harness.scoring.results import ScoreRun
from harness.scoring.rules import run_project_rules
from harness.scoring.selection import keep_descriptions
from harness.scoring.store import save_run
from harness.scoring.summary import GradedRun, ScoreInputs, summarise
from harness.scoring.variants.offers import Offer, read_offers
from harness.settings import Settings, load_settings


def run_score(source: Path | str | Sequence[JsonObject], options: ScoreOptions) -> ScoreRun:
    inputs = _read_inputs(source, options)
    out = options.get("out")
    with nullcontext() if out is None else writing_to(Path(out)):
        if (outputs := options.get("outputs")) is not None:
            return _score_samples(load_outputs(outputs), inputs)
        return _ask_and_score(inputs)


def _read_inputs(source: Path | str | Sequence[JsonObject], options: ScoreOptions) -> ScoreInputs:
    """A mistake here stops the run before anything is paid for."""
    check_options(options)
    settings = load_settings()
    earlier_run = options.get("baseline")
    check_gates(options, has_baseline=earlier_run is not None)
    prices = Prices(settings.prices)
    baseline = {} if earlier_run is None else load_sides(earlier_run, "baseline", prices)
    _warn_if_overwritten(earlier_run, options.get("out"))
    suite = load_suite(source, options.get("tools"), has_toolsets=bool(options.get("toolsets")))
    if suite.agent and options.get("outputs") is None:
        options = options | {"agent": options.get("agent") or suite.agent}
        check_options(options)
    note_answer_tools(suite.cases, settings.answer_tools, from_definitions=options.get("agent") is None)
    cases = select_cases(suite, options.get("tag"), options.get("shard"))
    required = required_cases(suite.cases, options)
    offers = read_offers(suite, options, settings.answer_tools)
    return ScoreInputs(suite, cases, required, offers, baseline, options, settings, prices)


def _warn_if_overwritten(baseline: object, out: Path | str | None) -> None:
    if isinstance(baseline, Path | str) and out is not None and Path(baseline).resolve() == Path(out).resolve():
        problem = f"this run replaces its baseline in {out}, so a second try would be held against this one"
        warnings.warn(f"{problem}; keep the baseline in another folder", stacklevel=1)


def _ask_and_score(inputs: ScoreInputs) -> ScoreRun:
    from harness.scoring.sampling.jobs import discard_cassettes
    from harness.scoring.sampling.plan import plan_jobs, take_samples

    options = inputs.options
    jobs = plan_jobs(inputs.suite, inputs.cases, inputs.offers, options)
    is_recording = options.get("record") not in (None, "none")
    drafts = drafts_in({job.cassette.parent for job in jobs if job.cassette}) if is_recording else []
    samples, rerecorded = take_samples(jobs, inputs.suite, options, inputs.settings)
    run = replace(_score_samples(samples, inputs), rerecorded=rerecorded)
    for draft in drafts:  # only now: another shard may have been writing it, and has long finished
        draft.unlink(missing_ok=True)
    if not options.get("cassettes") and not run.summary["provider_failures"]:
        discard_cassettes(jobs)  # they were kept only to resume, and the next run should ask afresh
    return run


def _score_samples(samples: list[Sample], inputs: ScoreInputs) -> ScoreRun:
    run = _grade_variants(samples, inputs)
    summary, findings = summarise(run, inputs)
    out = inputs.options.get("out")
    if out is None:
        return ScoreRun(run.results, summary, findings)
    folder = Path(out) if inputs.options.get("outputs") is not None else folder_for(Path(out), summary)
    save_run(folder, summary, run.saved, run.unanswered)
    if folder == Path(out):
        discard_unfinished_run(folder)
    return ScoreRun(run.results, summary, findings, run.saved, folder, run.unanswered)


def _grade_variants(samples: list[Sample], inputs: ScoreInputs) -> GradedRun:
    options, redact = inputs.options, inputs.settings.redactor()
    offered = {name: inputs.offers.of(name) for name in dict.fromkeys(sample.variant for sample in samples)}
    by_variant, unpaired = _pair_with_cases(samples, inputs.suite, inputs.cases, offered, options.get("variant"))
    results: list[GradedSample] = []
    unanswered: list[Sample] = []
    for name, group in by_variant.items():
        by_id = offered[name].cases
        price_samples(group, inputs.prices)
        scored, unscored = _grade(group, by_id, inputs.settings, redact, are_saved=options.get("outputs") is not None)
        results += scored
        unanswered += [redacted_sample(by_id[sample.case], sample, redact) for sample in unscored]
    keep_descriptions(results, redact)
    saved = results if options.get("out") is None else redacted_results(results, redact)
    return GradedRun(by_variant, offered, results, saved, unanswered, unpaired)


def _pair_with_cases(
    samples: list[Sample],
    suite: Suite,
    cases: list[Case],
    offered: dict[str, Offer],
    wanted: str | Sequence[str] | None,
) -> tuple[dict[str, list[Sample]], JsonObject]:
    """Each variant's samples in the order of the cases, and the cases and samples that have no counterpart."""
    position = {case.id: index for index, case in enumerate(cases)}
    known = {case.id for case in suite.cases}
    names = chosen("variant", wanted, offered)
    by_variant: dict[str, list[Sample]] = {name: [] for name in offered if name in names}
    without_case = []
    for sample in samples:
        if sample.variant in names and sample.case in position and sample.case in offered[sample.variant].cases:
            by_variant[sample.variant].append(sample)
        elif sample.case not in known:
            without_case.append({"case": sample.case, "variant": sample.variant})
    without_output = []
    for name, group in by_variant.items():
        group.sort(key=lambda sample: (position[sample.case], sample.trial))
        answered = {sample.case for sample in group}
        asked = [case for case in position if case in offered[name].cases]
        without_output += [{"case": case, "variant": name} for case in asked if case not in answered]
    return by_variant, {"missing_outputs": without_output, "unknown_outputs": without_case}


def _grade(
    samples: list[Sample], by_id: Mapping[str, Case], settings: Settings, redact: Redactor, *, are_saved: bool
) -> tuple[list[GradedSample], list[Sample]]:
    """The graded samples, and those that cannot be graded because the provider failed or the reply was cut off."""
    for sample in samples:
        if sample.kept and not is_grade_for(sample.kept, by_id[sample.case], redact):
            sample.kept = None
        if sample.inference_error and not isinstance(by_id[sample.case].key, BfclAnswer):
            sample.error = sample.inference_error
    answered: list[Sample] = []
    unanswered: list[Sample] = []
    for sample in samples:
        if sample.error or (sample.cut_off and is_spoilt_by_cut(by_id[sample.case], sample)):
            unanswered.append(sample)
        else:
            answered.append(sample)
    run_project_rules(answered, by_id, settings)
    check_expectations(answered, by_id, settings, are_saved=are_saved)
    grade_and_redact(answered, settings, redact)
    results = [grade_sample(by_id[sample.case], sample) for sample in answered]
    return results, unanswered
