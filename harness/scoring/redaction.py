"""Hide secrets in a sample, and keep the grade that it earned with them, so that hiding changes no score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from harness.base.jsonvalues import Json, parse_arguments
from harness.base.redaction import REDACTED, Redactor, aligned, credentials_in, is_credential_name, redacted_value
from harness.checks.scores import CheckScore
from harness.scoring.conversations import redacted_conversation
from harness.scoring.findings import redacted_findings
from harness.scoring.grading import match_sample
from harness.scoring.records import Case, GradedSample, KeptGrade, Sample, SampleFailure

_BATCH = 50


def redacted_results(results: Sequence[GradedSample], redact: Redactor) -> list[GradedSample]:
    """Most hold nothing to hide, which is quicker to see for many at once."""
    for result in results:
        result.answer_key = str(result.case.key)
    hidden: list[GradedSample] = []
    for start in range(0, len(results), _BATCH):
        batch = results[start : start + _BATCH]
        if _may_change(batch, redact):
            batch = [_redacted_result(one, redact) if _may_change([one], redact) else one for one in batch]
        hidden += batch
    return hidden


def redacted_sample(case: Case, sample: Sample, redact: Redactor) -> Sample:
    return _redacted_sample(case, sample, _knowing(case, sample, redact))


def holds_hidden_value(sample: Sample) -> bool:
    return any(REDACTED in call.raw_arguments for call in sample.calls)


def is_grade_for(kept: KeptGrade, case: Case, redact: Redactor) -> bool:
    """Whether the case still expects what it did, as far as can be seen without the hidden values."""
    return _same(kept.answer_key, redact(str(case.key)))


def same_calls(one: Sample, other: Sample) -> bool:
    return _same(*([[call.name, _arguments(call.raw_arguments)] for call in side.calls] for side in (one, other)))


def _may_change(results: Sequence[GradedSample], redact: Redactor) -> bool:
    texts: list[str] = []
    for result in results:
        if result.sample.findings or result.sample.keys or result.sample.conversation or result.sample.scores:
            return True
        texts += (result.case.prompt, result.answer_key, *_texts(result.sample), *(result.failure or ()))
    return redact.may_change("\n".join(texts))


def _redacted_result(result: GradedSample, redact: Redactor) -> GradedSample:
    case, sample, failure = result.case, result.sample, result.failure
    redact = _knowing(case, sample, redact)
    history = [replace(message, text=redacted_value(message.text, redact)) for message in case.history]
    return replace(
        result,
        case=replace(case, prompt=redacted_value(case.prompt, redact), history=history),
        sample=_redacted_sample(case, sample, redact),
        failure=failure and _redacted_failure(failure, redact),
        answer_key=redact(result.answer_key),
    )


def _redacted_sample(case: Case, sample: Sample, redact: Redactor) -> Sample:
    hidden = replace(
        sample,
        calls=[
            replace(call, name=redact(call.name), raw_arguments=redacted_value(call.raw_arguments, redact))
            for call in sample.calls
        ],
        text=redacted_value(sample.text, redact),
        error=sample.error and redact(sample.error),
        rejected_call=sample.rejected_call and redact(sample.rejected_call),
        crash=sample.crash and redact(sample.crash),
        inference_error=sample.inference_error and redact(sample.inference_error),
        findings=sample.findings and redacted_findings(sample.findings, redact),
        scores=sample.scores and _redacted_scores(sample.scores, redact),
        conversation=sample.conversation and redacted_conversation(sample.conversation, redact),
    )
    has_lost_evidence = (hidden.calls, hidden.text) != (list(sample.calls), sample.text)
    if has_lost_evidence and not (sample.error or sample.kept):
        failure, right_tools, _, _ = match_sample(case, sample)
        hidden.kept = KeptGrade(redact(str(case.key)), failure and _redacted_failure(failure, redact), right_tools)
    return hidden


def _redacted_scores(scores: Mapping[str, CheckScore], redact: Redactor) -> dict[str, CheckScore]:
    return {redact(name): score._replace(reason=redact(score.reason)) for name, score in scores.items()}


def _redacted_failure(failure: SampleFailure, redact: Redactor) -> SampleFailure:
    reason, message, path, expected, actual = failure
    if is_credential_name(path):
        message = f"{path} is {REDACTED}, expected another value"
    return SampleFailure(reason, redact(message), redact(path), redact(expected), redact(actual))


def _knowing(case: Case, sample: Sample, redact: Redactor) -> Redactor:
    """A password that a call names also stands in the prompt, with no name."""
    return redact.knowing([*sample.keys, *credentials_in([case.prompt, str(case.key), *_texts(sample)])])


def _texts(sample: Sample) -> Sequence[str]:
    calls = [text for call in sample.calls for text in (call.name, call.raw_arguments)]
    return [*calls, sample.text or "", sample.rejected_call or "", sample.crash or "", sample.inference_error or ""]


def _arguments(text: str) -> Json:
    return parse_arguments(text)[0] or text


def _same(one: Json, other: Json) -> bool:
    return bool(aligned(one, other) == one)
