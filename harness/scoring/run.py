"""A score run from end to end: load, sample, grade, sum up, hold against the gates, save."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.schemas import BadSchema
from harness.checks.findings import Finding
from harness.checks.matching import CallsMatch, describe_all
from harness.scoring.bfcl.checker import BfclAnswer
from harness.scoring.comparison import Side, compare_sides, load_sides, sides_of
from harness.scoring.figures import variant_figures
from harness.scoring.gates import against_baseline, drop_findings, low_accuracy_findings
from harness.scoring.inputs.outputs import load_outputs
from harness.scoring.inputs.suite import Suite, chosen, load_suite, select_cases
from harness.scoring.options import ScoreOptions, check_options
from harness.scoring.records import Case, Grade, GradedSample, Sample
from harness.scoring.store import save_run

AGENT_CRASHED: Any = "agent crashed"


@dataclass(frozen=True)
class ScoreRun:
    results: list[GradedSample]
    summary: JsonObject
    findings: list[Finding]
    """The gates that failed."""

    def rows(self) -> list[JsonObject]:
        """Every scored sample in full."""
        return [
            {
                "case": case.id,
                "variant": sample.variant,
                "trial": sample.trial,
                "passed": grade.verdict.passed,
                "reason": str(grade.verdict.reason or ""),
                "path": grade.verdict.path,
                "message": grade.verdict.message,
                "expected": str(case.key),
                "actual": describe_all(sample.calls),
                "tags": list(case.tags),
                "prompt": case.prompt,
                "right_tools": grade.right_tools,
                "text": sample.text or "",
                "input_tokens": sample.input_tokens,
                "output_tokens": sample.output_tokens,
                "latency": sample.latency,
            }
            for case, sample, grade in self.results
        ]


def run_score(source: Any, options: ScoreOptions) -> ScoreRun:
    check_options(options)
    baseline = None if options.get("baseline") is None else load_sides(options.get("baseline"), "baseline")
    if (outputs := options.get("outputs")) is not None:
        with no_garbage_collection():
            suite = load_suite(source, options.get("tools"))
            cases = select_cases(suite, options.get("tag"), options.get("shard"))
            return _finish(suite, cases, load_outputs(outputs), options, baseline)

    from harness.scoring.sampling.jobs import discard_cassettes
    from harness.scoring.sampling.plan import plan_jobs, take_samples

    suite = load_suite(source, options.get("tools"))
    cases = select_cases(suite, options.get("tag"), options.get("shard"))
    jobs = plan_jobs(suite, cases, options)
    run = _finish(suite, cases, take_samples(jobs, suite, options), options, baseline)
    if not options.get("cassettes") and not run.summary["provider_failures"]:
        discard_cassettes(jobs)  # they were kept only to resume, and the next run should ask afresh
    return run


def _finish(
    suite: Suite, cases: list[Case], samples: list[Sample], options: ScoreOptions, baseline: dict[str, Side] | None
) -> ScoreRun:
    groups, gaps = _sort(suite, cases, samples, options.get("variant"))
    by_id = {case.id: case for case in cases}
    for sample in samples:
        if sample.inference_error and sample.case in by_id and not isinstance(by_id[sample.case].key, BfclAnswer):
            sample.error = sample.inference_error
    graded = {
        name: [_grade(by_id[sample.case], sample) for sample in group if not sample.error]
        for name, group in groups.items()
    }
    failures = [sample for group in groups.values() for sample in group if sample.error]
    variants = {name: variant_figures(graded[name]) | _provider_counts(group) for name, group in groups.items()}
    results = [result for group in graded.values() for result in group]
    sides = _sides(results, suite.source) if results and (len(groups) > 1 or baseline) else {}
    compared = list(sides.values())
    to_baseline = against_baseline(baseline, sides) if baseline else []
    findings = [*low_accuracy_findings(variants, options.get("min_accuracy")), *drop_findings(to_baseline)]
    summary = {
        "suite": suite.source,
        "variants": variants,
        "comparisons": [compare_sides(compared[0], side) for side in compared[1:] if side.overlaps(compared[0])],
        "baseline": to_baseline,
        "provider_failures": [
            {"case": one.case, "variant": one.variant, "trial": one.trial, "error": one.error} for one in failures
        ],
        **gaps,
        "findings": [found.to_json() for found in findings],
    }
    if (out := options.get("out")) is not None:
        save_run(Path(out), summary, results, failures)
    return ScoreRun(results, summary, findings)


def _sort(
    suite: Suite, cases: list[Case], samples: list[Sample], wanted: str | Sequence[str] | None
) -> tuple[dict[str, list[Sample]], JsonObject]:
    """Each variant's samples in the order of the cases, and whatever lacks its other half."""
    position = {case.id: index for index, case in enumerate(cases)}
    known = {case.id for case in suite.cases}
    variants = dict.fromkeys([sample.variant for sample in samples])
    names = chosen("variant", wanted, variants)
    groups: dict[str, list[Sample]] = {name: [] for name in variants if name in names}
    strays = []
    for sample in samples:
        if sample.variant in names and sample.case in position:
            groups[sample.variant].append(sample)
        elif sample.case not in known:
            strays.append({"case": sample.case, "variant": sample.variant})
    missing = []
    for name, group in groups.items():
        group.sort(key=lambda sample: (position[sample.case], sample.trial))
        answered = {sample.case for sample in group}
        missing += [{"case": case, "variant": name} for case in position if case not in answered]
    return groups, {"missing_outputs": missing, "unknown_outputs": strays}


def _grade(case: Case, sample: Sample) -> GradedSample:
    try:
        grade = case.key.grade(sample.calls)
    except BadSchema as error:
        raise UsageError(f"case {case.id}: a tool's JSON Schema is unusable: {error}") from None
    if sample.crash:
        verdict = CallsMatch(False, AGENT_CRASHED, sample.crash, "", None, str(case.key), describe_all(sample.calls))
        grade = Grade(verdict, False, grade.expected_tools, grade.called_tools)
    return GradedSample(case, sample, grade)


def _provider_counts(samples: list[Sample]) -> JsonObject:
    return {"provider_failures": sum([1 for sample in samples if sample.error or sample.inference_error])}


def _sides(results: list[GradedSample], source: str) -> dict[str, Side]:
    rows = ({"case": case.id, "variant": one.variant, "passed": grade.verdict.passed} for case, one, grade in results)
    return sides_of(rows, source)


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Loading makes many objects and no cycles, and the collector's passes over them would double the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
