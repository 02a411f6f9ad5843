"""Add audit logs to a check."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.base.errors import UsageError
from harness.checks.findings import Finding
from harness.logs.tally import Tally
from harness.sources.transcripts import LogReader


def check_audit_logs(files: list[str], fields: list[str], statuses: list[str], reader: LogReader, tally: Tally) -> None:
    """`fields` and `statuses` are words of the form NAME=VALUE."""
    if not files:
        if fields or statuses:
            raise UsageError("--audit-field and --audit-status describe an audit log; name one with --audit")
        return
    from harness.checks.audit.records import Layout
    from harness.model.audit import check_audit_log

    layout = Layout(_pairs(fields, "--audit-field"), _pairs(statuses, "--audit-status"))
    for file in dict.fromkeys(files):
        reader.files += 1
        try:
            checked = check_audit_log(Path(file), layout, tally.settings)
        except UsageError as error:
            reader.note(error)
            continue
        tally.calls += checked.calls
        tally.add(_placed(found, file) for found in checked.findings)
        for problem in checked.unreadable:
            reader.note(problem)


def _pairs(words: list[str], flag: str) -> dict[str, Any]:
    for word in words:
        if "=" not in word:
            raise UsageError(f"{flag} takes NAME=VALUE, not {word!r}")
    return dict(word.split("=", 1) for word in words)


def _placed(found: Finding, file: str) -> Finding:
    line = int(found.place.rpartition(":")[2])
    return replace(found, place="", details={"file": file, "index": 0, "line": line})
