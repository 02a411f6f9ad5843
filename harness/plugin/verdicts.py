"""Turn a test's findings into its verdict, and into plain data on its report, which xdist carries between machines."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from harness.base.errors import ProviderError, UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor, key_redactor
from harness.base.text import printable
from harness.checks.findings import CheckFailed, Finding, errors_in
from harness.checks.rules.cassettes import CASSETTE_UNUSED, OUT_OF_DATE
from harness.checks.trace import Trace
from harness.model.failing import raise_verdict
from harness.plugin.results import is_gathered, plain
from harness.plugin.session import settings_of
from harness.reports.redaction import fit_to_show
from harness.reports.timeline import IN_BRIEF, IN_FULL, timeline_of

if TYPE_CHECKING:
    from harness.model.cassettes.behaviour.rerecording import Rerecording
    from harness.model.model import Model

_FINDINGS = pytest.StashKey[list[Finding]]()
_TRIAL_TRACE = pytest.StashKey[Trace]()
_RERECORDING: "pytest.StashKey[Rerecording | None]" = pytest.StashKey()
_FROM_RULES = pytest.StashKey[BaseException]()
"""What no line of the test is to blame for, and so is shown without a traceback."""


def judge_test(
    item: pytest.Item,
    model: "Model",
    failure: BaseException | None,
    findings_given: Callable[[BaseException | None], list[Finding]],
) -> None:
    """For one phase of a test. `failure` is what it raised."""
    __tracebackhide__ = True
    # For a unittest.TestCase, pytest keeps what the test raised in this list, and reports it in place of ours.
    kept = getattr(item, "_excinfo", None)
    if kept and failure is None:
        if isinstance(kept[0].value, pytest.skip.Exception | pytest.xfail.Exception):
            return
        failure = kept[0].value
        if len(kept) == 1:  # a second one, from tearDown, would take its place
            kept.clear()
    try:
        findings = item.stash[_FINDINGS] = _redacted(findings_given(failure), item, model)
    except (UsageError, ProviderError) as problem:
        item.stash[_FROM_RULES] = problem
        raise problem from problem.__cause__
    try:
        raise_verdict(findings, failure)
    except CheckFailed as verdict:
        if verdict is not failure:
            item.stash[_FROM_RULES] = verdict
        raise


def judge_trial(item: pytest.Item, findings: list[Finding], trace: Trace | None) -> None:
    """For the `gauntlet` fixture, whose Model the runner has finished already."""
    __tracebackhide__ = True
    item.stash[_FINDINGS] = findings = _redacted(findings, item, None)
    if trace and is_gathered(item.config):
        item.stash[_TRIAL_TRACE] = trace
    try:
        raise_verdict(findings, None)
    except CheckFailed as verdict:
        item.stash[_FROM_RULES] = verdict
        raise


def note_cassette(item: pytest.Item, cassette: Path | None) -> None:
    """Before a test that may record it again."""
    from harness.model.cassettes.behaviour.rerecording import Rerecording

    item.stash[_RERECORDING] = Rerecording(cassette)


def _redacted(findings: list[Finding], item: pytest.Item, model: "Model | None") -> list[Finding]:
    if not findings:
        return []
    redact = _redactor(item, model)
    return [
        replace(
            found,
            message=redact(found.message),
            expected=found.expected and redact(found.expected),
            actual=found.actual and redact(found.actual),
        )
        for found in findings
    ]


def annotate(
    report: Any, item: pytest.Item, call: pytest.CallInfo[None], model: "Model | None", level: str | None
) -> None:
    findings, item.stash[_FINDINGS] = item.stash.get(_FINDINGS, []), []
    rerecorded = _rerecorded(item, model) if call.when == "teardown" else None
    if call.when == "teardown" and not (call.excinfo or findings or rerecorded):
        return
    raised = call.excinfo.value if call.excinfo else None
    if not findings and isinstance(raised, CheckFailed):
        findings = raised.findings
    report.harness = {
        "level": level,
        "findings": fit_to_show([found.to_json() for found in findings], _redactor(item, model)) if findings else [],
        "misused": isinstance(raised, UsageError),
        "provider_failed": isinstance(raised, ProviderError),
        "only_out_of_date": _is_only_out_of_date(item, findings, raised),
        "rerecorded": rerecorded,
    }
    if call.excinfo and raised is item.stash.get(_FROM_RULES, None) and report.failed:
        report.longrepr = call.excinfo.getrepr(style="value", chain=bool(raised and raised.__cause__))
    if crash := getattr(report.longrepr, "reprcrash", None):  # the class's name would fill the line of the summary
        crash.message = crash.message.removeprefix(f"{CheckFailed.__module__}.{CheckFailed.__name__}: ")
    if isinstance(raised, UsageError | ProviderError) and hasattr(report, "wasxfail"):
        del report.wasxfail  # an expected failure is the agent's, never the set-up's
        report.outcome = "failed"
    if report.failed:
        _hide_in_output(report, _redactor(item, model))
    trace = model.trace if model else item.stash.get(_TRIAL_TRACE, None)
    if call.when == "call" and trace and is_gathered(item.config):
        size = IN_FULL if findings or raised else IN_BRIEF
        report.harness["timeline"] = timeline_of(trace, findings, _redactor(item, model), size)


def _rerecorded(item: pytest.Item, model: "Model | None") -> JsonObject | None:
    rerecording, item.stash[_RERECORDING] = item.stash.get(_RERECORDING, None), None
    comparison: JsonObject | None = rerecording.comparison() if rerecording else None
    return comparison and fit_to_show(comparison, _redactor(item, model))


def _is_only_out_of_date(item: pytest.Item, findings: list[Finding], raised: BaseException | None) -> bool:
    """Whatever follows a refused request follows from it. Requests that are left over explain nothing else."""
    rules = {found.rule for found in errors_in(findings)}
    if not rules.isdisjoint(OUT_OF_DATE.keys() - {CASSETTE_UNUSED.name}):
        return True
    return rules == {CASSETTE_UNUSED.name} and raised is item.stash.get(_FROM_RULES, None)


def _redactor(item: pytest.Item, model: "Model | None") -> Redactor:
    """By the test's own settings. Where those are broken, the test or the run says so, and keys are still hidden."""
    try:
        return (model.settings if model else settings_of(item.config)).redactor()
    except UsageError:
        return key_redactor()


def _hide_in_output(report: Any, redact: Redactor) -> None:
    """pytest's own account quotes source lines and values. It loses its colours only if it needs a change."""
    report.sections = [(title, redact(text)) for title, text in report.sections]
    shown = plain(report.longrepr)
    hidden = printable(redact(shown))
    if hidden != shown:
        crash = getattr(report.longrepr, "reprcrash", None)
        first_line = printable(redact(plain(crash.message))).partition("\n")[0] if crash else ""
        report.longrepr = f"{first_line}\n\n{hidden}".strip()
