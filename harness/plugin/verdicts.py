"""Turn a test's findings into its verdict, and into plain data on its report, which xdist carries between machines."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pytest

from harness.base.errors import ProviderError, UsageError
from harness.base.redaction import Redactor
from harness.base.secrets import key_redactor
from harness.base.text import printable
from harness.checks.findings import CheckFailed, Finding, errors_in
from harness.plugin import LEVELS, MODEL
from harness.plugin.results import is_gathered, plain
from harness.plugin.session import settings_of
from harness.reports.redaction import fit_to_show
from harness.reports.timeline import IN_BRIEF, IN_FULL, timeline_of

_FINDINGS = pytest.StashKey[list[Finding]]()
_FROM_RULES = pytest.StashKey[BaseException]()
_REFUSALS = {"cassette-missing", "cassette-mismatch", "cassette-exhausted", "script-exhausted", "unsupported-api"}


@contextmanager
def judged(item: pytest.Item) -> Iterator[None]:
    __tracebackhide__ = True
    failure = None
    try:
        yield
    except (Exception, pytest.fail.Exception) as raised:
        failure = raised
    try:
        findings = item.stash[_FINDINGS] = _finish(item, failure)
    except (UsageError, ProviderError) as problem:
        item.stash[_FROM_RULES] = problem
        raise problem from problem.__cause__
    errors = errors_in(findings)
    refused = any(found.rule in _REFUSALS for found in findings) and "harness: " in str(failure)
    if isinstance(failure, CheckFailed) and errors:
        failure.findings[:] = findings
        raise failure
    if failure and not (refused or isinstance(failure, CheckFailed)):
        if errors:
            failure.add_note(f"\n{CheckFailed(findings)}")
        raise failure
    if errors:  # where the agent only died of the harness's refusal, its traceback says nothing
        item.stash[_FROM_RULES] = verdict = CheckFailed(findings)
        raise verdict from None


def _finish(item: pytest.Item, failure: BaseException | None) -> list[Finding]:
    findings = item.stash[MODEL].finish(failure)
    if not findings:
        return []
    redact = _redactor(item)
    hidden = [
        replace(
            found,
            message=redact(found.message),
            expected=found.expected and redact(found.expected),
            actual=found.actual and redact(found.actual),
        )
        for found in findings
    ]
    return sorted(hidden, key=lambda found: found.severity != "error")


def annotate(report: Any, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.when == "teardown" and not call.excinfo:
        return
    raised = call.excinfo.value if call.excinfo else None
    findings = item.stash.get(_FINDINGS, []) if call.when == "call" else []
    findings = findings or (raised.findings if isinstance(raised, CheckFailed) else [])
    report.harness = {
        "level": next((mark.name for mark in item.iter_markers() if mark.name in LEVELS), None),
        "findings": fit_to_show([found.to_json() for found in findings], _redactor(item)) if findings else [],
        "misused": isinstance(raised, UsageError),
        "provider_failed": isinstance(raised, ProviderError),
    }
    if call.excinfo and raised is item.stash.get(_FROM_RULES, None) and report.failed:
        report.longrepr = call.excinfo.getrepr(style="value", chain=bool(raised and raised.__cause__))
    if isinstance(raised, UsageError | ProviderError) and hasattr(report, "wasxfail"):
        del report.wasxfail  # an expected failure is the agent's, never the set-up's
        report.outcome = "failed"
    if report.failed:
        _hide_in_output(report, _redactor(item))
    if call.when == "call" and MODEL in item.stash and is_gathered(item.config):
        size = IN_FULL if findings or raised else IN_BRIEF
        report.harness["timeline"] = timeline_of(item.stash[MODEL].trace, findings, _redactor(item), size)


def _redactor(item: pytest.Item) -> Redactor:
    """By the test's own settings. Where those are broken, the test or the run says so, and keys are still hidden."""
    try:
        return (item.stash[MODEL].settings if MODEL in item.stash else settings_of(item.config)).redactor()
    except UsageError:
        return key_redactor()


def _hide_in_output(report: Any, redact: Redactor) -> None:
    """pytest's own account quotes source lines and values. It loses its colours only if it needs a change."""
    report.sections = [(title, redact(text)) for title, text in report.sections]
    if (hidden := printable(redact(told := plain(report.longrepr)))) != told:
        crash = getattr(report.longrepr, "reprcrash", None)
        gist = printable(redact(plain(crash.message))).partition("\n")[0] if crash else ""
        report.longrepr = f"{gist}\n\n{hidden}".strip()
