"""Add audit logs to a check."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.base.errors import UsageError
from harness.checks.audit.integrity import lifecycle_findings, shape_findings
from harness.checks.audit.lifecycles import lifecycles_in
from harness.checks.audit.logfile import read_log
from harness.checks.audit.records import FIELDS, Layout
from harness.checks.findings import Finding
from harness.checks.verdict import graded
from harness.logs.tally import Tally
from harness.sources.reader import LogReader


def check_audit_logs(files: list[str], fields: list[str], statuses: list[str], reader: LogReader, tally: Tally) -> None:
    """`fields` and `statuses` are words of the form NAME=VALUE."""
    if not files:
        if fields or statuses:
            raise UsageError("--audit-field and --audit-status describe an audit log; name one with --audit")
        return
    layout = Layout(_pairs(fields, "--audit-field"), _pairs(statuses, "--audit-status"))
    for file in dict.fromkeys(files):
        reader.files += 1
        try:
            unreadable = _check_audit_log(file, layout, tally)
        except UsageError as error:
            reader.note(error)
            continue
        for problem in unreadable:
            reader.note(problem)


def _check_audit_log(file: str, layout: Layout, tally: Tally) -> list[str]:
    """Returns what is wrong with each line that cannot be read. Raises UsageError for a file with no record in it."""
    path = Path(file)
    records, unreadable = read_log(path, layout)
    if not records:
        wanted = f"no line has {layout.names['call_id'][0]!r}; is it an audit log, and are its fields mapped?"
        raise UsageError(unreadable[0] if unreadable else f"{path}: {wanted}")
    lifecycles = lifecycles_in(records)
    findings = [*shape_findings(records, layout, required_if_final=FIELDS), *lifecycle_findings(lifecycles, {})]
    tally.calls += len(lifecycles)
    tally.add(_placed(found, file) for found in graded(findings, tally.settings))
    return unreadable


def _pairs(words: list[str], flag: str) -> dict[str, Any]:
    for word in words:
        if "=" not in word:
            raise UsageError(f"{flag} takes NAME=VALUE, not {word!r}")
    return dict(word.split("=", 1) for word in words)


def _placed(found: Finding, file: str) -> Finding:
    line = int(found.place.rpartition(":")[2])
    return replace(found, place="", details={"file": file, "index": 0, "line": line})
