"""The report document: plain JSON with a version. docs/guides/reports.md lists its keys."""

from datetime import UTC, datetime
from pathlib import Path

from harness.base.errors import AGENT_WRONG, MISUSED, PASSED, PROVIDER_FAILED, UsageError
from harness.base.files import read_json
from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.reports.builders import behaviour, commands, scores
from harness.reports.cases import STATUSES, problems_of
from harness.reports.redaction import MAX_TEXT_LENGTH, fit_to_show
from harness.reports.triage import triage

FORMAT = "toolcall-harness report"
FORMAT_VERSION = 1
_VERDICTS = {PASSED: "passed", AGENT_WRONG: "failed", MISUSED: "misused", PROVIDER_FAILED: "provider failed"}
_BUILDERS = {
    "run": commands.of_run,
    "check": commands.of_check,
    "exec": commands.of_exec,
    "gauntlet": commands.of_gauntlet,
    "fuzz": commands.of_fuzz,
    "lint": commands.of_lint,
    "score": scores.of_score,
    "compare": scores.of_compare,
    "cassettes": behaviour.of_cassettes,
}


def build_report(command: str, exit_code: int, data: JsonObject, redact: Redactor) -> JsonObject:
    """`data` is what `--json` prints, with the command's details. Every text comes out redacted and printable."""
    if command == "report":
        # A saved report's texts were cut already. The higher limit keeps them from being cut a second time.
        saved: JsonObject = fit_to_show(data["report"], redact, 2 * MAX_TEXT_LENGTH)
        return saved
    part = fit_to_show(_BUILDERS[command](data | {"exit_code": exit_code}, redact), redact)
    cases = sorted(part.pop("cases"), key=_listing_order)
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


def _listing_order(case: JsonObject) -> tuple[int, bool]:
    """By status. Among those that passed, the ones with warnings come first."""
    is_clean = case["status"] == "passed" and not problems_of(case)
    return list(STATUSES).index(case["status"]), is_clean


def load_report(path: Path) -> JsonObject:
    from harness.base.documents import check_document, published_schema

    report = read_json(path)
    if not isinstance(report, dict) or report.get("format") != FORMAT:
        raise UsageError(f"{path}: not a report; give a file that --report-json wrote")
    if report.get("version") != FORMAT_VERSION:
        raise UsageError(f"{path}: has format version {report.get('version')}, and this harness reads {FORMAT_VERSION}")
    check_document(report, published_schema("report"), str(path))
    return report
