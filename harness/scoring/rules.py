"""Run the rules on the conversation behind a sample."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from harness.base.errors import UsageError
from harness.checks.findings import Finding
from harness.checks.registry import rules_for
from harness.checks.review import Review
from harness.checks.samples import sample_review
from harness.checks.trace import Trace
from harness.checks.verdict import judge
from harness.scoring.records import Case, Sample
from harness.settings import Settings
from harness.trace.messages import Exchange, Message, Reply, Request


def judge_exchange(case: Case, exchange: Exchange, settings: Settings, *, built_in: bool = True) -> list[Finding]:
    """The findings of a sample that is one request and its reply."""
    trace = Trace([exchange], settings=settings)
    try:
        return judge(trace, review_for(case, trace), built_in=built_in)
    except UsageError as error:
        raise UsageError(f"case {case.id}: {error}") from error


def run_project_rules(samples: Iterable[Sample], cases: Mapping[str, Case], settings: Settings) -> None:
    """Fill in the findings of the samples that have none, as saved outputs do.

    The built-in rules are left out: such a sample shows neither what was sent nor what the tools answered.
    """
    if not settings.plugins:
        return
    rules_for(settings)  # so that a broken plugin is not blamed on the first case
    for sample in samples:
        if sample.findings is None:
            case = cases[sample.case]
            sample.findings = judge_exchange(case, _as_exchange(case, sample), settings, built_in=False)


def review_for(case: Case, trace: Trace) -> Review:
    return sample_review(trace, case.history, case.prompt, _request_for(case))


def _as_exchange(case: Case, sample: Sample) -> Exchange:
    calls = tuple(replace(call, id=f"call_{number}") for number, call in enumerate(sample.calls, 1))
    return Exchange(_request_for(case), Reply(message=Message("assistant", sample.text or "", calls)))


def _request_for(case: Case) -> Request:
    messages = [replace(message, path=f"messages[{index}]") for index, message in enumerate(case.messages)]
    return Request("chat", messages, None if case.tools is None else dict(case.tools))
