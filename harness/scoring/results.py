"""A finished score run, and its samples as the columns of a frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness.base.jsonvalues import JsonObject
from harness.checks.findings import Finding
from harness.checks.matching import describe_all
from harness.checks.scores import scores_as_json
from harness.scoring.records import GradedSample, Sample, SampleFailure

_NO_FAILURE = SampleFailure(reason="", message="", path="", expected="", actual="")


@dataclass(frozen=True)
class ScoreRun:
    results: list[GradedSample]
    summary: JsonObject
    findings: list[Finding]
    """Those of the gates."""
    saved: list[GradedSample] = field(default_factory=list)
    """The results as they were saved, without secrets."""
    folder: Path | None = None
    unscored: list[Sample] = field(default_factory=list)
    rerecorded: list[JsonObject] = field(default_factory=list)
    """For each cassette that was written, what the model now does differently."""

    def columns(self) -> dict[str, list[object]]:
        """Every scored sample in full."""
        cases = [result.case for result in self.results]
        samples = [result.sample for result in self.results]
        failures = [result.failure or _NO_FAILURE for result in self.results]
        distinct_keys = {id(case.key): case.key for case in cases}  # a toolset may leave a case fewer answers
        expected = {identity: str(key) for identity, key in distinct_keys.items()}
        return {
            "case": [case.id for case in cases],
            "variant": [sample.variant for sample in samples],
            "trial": [sample.trial for sample in samples],
            "passed": [result.passed for result in self.results],
            "reason": [failure.reason for failure in failures],
            "path": [failure.path for failure in failures],
            "message": [failure.message for failure in failures],
            "expected": [_expected(result, expected) for result in self.results],
            "actual": list(map(_actual, self.results)),
            "tags": [list(case.tags) for case in cases],
            "prompt": [case.prompt for case in cases],
            "right_tools": [result.right_tools for result in self.results],
            "text": [sample.text or "" for sample in samples],
            "input_tokens": [sample.input_tokens for sample in samples],
            "output_tokens": [sample.output_tokens for sample in samples],
            "latency": [sample.latency for sample in samples],
            "checks": [scores_as_json(sample.scores or {}) for sample in samples],
            "conversation": [sample.conversation or [] for sample in samples],
            "findings": [list(map(Finding.to_json, sample.findings or ())) for sample in samples],
            "cost": [sample.cost for sample in samples],
        }

    def rows(self) -> list[JsonObject]:
        columns = self.columns()
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _expected(result: GradedSample, keys: Mapping[int, str]) -> str:
    """The calls, unless the sample failed for another of its case's expectations."""
    return result.failure.expected if result.case.task and result.failure else keys[id(result.case.key)]


def _actual(result: GradedSample) -> str:
    return result.failure.actual if result.case.task and result.failure else describe_all(result.sample.calls)
