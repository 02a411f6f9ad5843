"""The report document: plain JSON with a version. docs/reports.md lists its keys."""

from datetime import UTC, datetime
from pathlib import Path

from harness.base.errors import AGENT_WRONG, MISUSED, PASSED, PROVIDER_FAILED, UsageError
from harness.base.files import read_json
from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.reports import commands, scores
from harness.reports.cases import STATUSES, problems_of
from harness.reports.redaction import LONGEST_TEXT, fit_to_show
from harness.reports.triage import triage

FORMAT, FORMAT_VERSION = "toolcall-harness report", 1
_VERDICTS = {PASSED: "passed", AGENT_WRONG: "failed", MISUSED: "misused", PROVIDER_FAILED: "provider failed"}
_PARTS = {
    "run": commands.of_run,
    "check": commands.of_check,
    "exec": commands.of_exec,
    "gauntlet": commands.of_gauntlet,
    "fuzz": commands.of_fuzz,
    "lint": commands.of_lint,
    "score": scores.of_score,
    "compare": scores.of_compare,
}


def build_report(command: str, exit_code: int, data: JsonObject, redact: Redactor) -> JsonObject:
    """`data` is what `--json` prints, with the command's details. Every text comes out redacted and printable."""
    if command == "report":
        saved: JsonObject = fit_to_show(data["report"], redact, 2 * LONGEST_TEXT)  # what was cut is not cut again
        return saved
    part = fit_to_show(_PARTS[command](data | {"exit_code": exit_code}, redact), redact)
    order = {status: position for position, status in enumerate(STATUSES)}
    cases = sorted(
        part.pop("cases"), key=lambda one: (order[one["status"]], one["status"] == "passed" and not problems_of(one))
    )
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "command": command,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "verdict": _VERDICTS.get(exit_code, "failed"),
        "headline": "",
        "notes": [],
        "levels": {},
        "variants": [],
        "comparisons": [],
        "coverage": [],
        **part,
        "triage": triage(cases),
        "cases": cases,
    }


def load_report(path: Path) -> JsonObject:
    from harness.base.documents import check_document, published_schema

    report = read_json(path)
    if not isinstance(report, dict) or report.get("format") != FORMAT:
        raise UsageError(f"{path}: not a report; give a file that --report-json wrote")
    if report.get("version") != FORMAT_VERSION:
        raise UsageError(f"{path}: has format version {report.get('version')}, and this harness reads {FORMAT_VERSION}")
    check_document(report, published_schema("report"), str(path))
    return report
