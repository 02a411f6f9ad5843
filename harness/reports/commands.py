"""The headline and the cases of a report, for each command but `score` and `compare`.

Each function takes what `--json` prints together with the command's details.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from harness.base.errors import AGENT_WRONG, PASSED
from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.base.text import count
from harness.reports.cases import FAILING, STATUSES, case
from harness.reports.formatting import errors_and_warnings
from harness.reports.timeline import timeline_of
from harness.reports.tool_coverage import with_coverage

_STATUS_BY_EXIT_CODE = {PASSED: "passed", AGENT_WRONG: "failed"}
_STATUS_BY_TRIAL_PASSED = {True: "passed", False: "failed", None: "skipped"}


def of_run(data: JsonObject, redact: Redactor) -> JsonObject:
    cases = []
    for test in data["results"]:
        could_not_run = test.get("misused") or test.get("provider_failed")
        status = "error" if could_not_run else test["outcome"]
        details = {key: test.get(key) for key in ("seconds", "summary", "message", "timeline")}
        cases.append(case(test["id"], test["level"] or "unmarked", status, test["findings"], **details))
    notes = ["The run was cut short, so tests may be missing."] if data["cut_short"] else []
    part = {"headline": _outcomes(cases, "test"), "levels": data["levels"], "cases": cases, "notes": notes}
    return with_coverage(part, data.get("coverage"))


def of_check(data: JsonObject, redact: Redactor) -> JsonObject:
    with_timeline = _timelines(data, redact)
    cases = []
    for name, findings in _grouped(data["findings"], _transcript_name).items():
        details = with_timeline.get(name, {"findings": findings})
        cases.append(case(name, findings[0]["file"], None, **details))
    notes = []
    is_truncated = len(data["findings"]) < data["errors"] + data["warnings"]
    if is_truncated:
        notes.append(f"Only the first {len(data['findings']):,} findings are listed.")
    if 0 < len(with_timeline) < sum(item["status"] == "failed" for item in cases):
        notes.append(f"The first {count(len(with_timeline), 'failing transcript')} have a timeline.")
    without_findings = data["transcripts"] - len(cases)
    for problem in data["problems"]:
        place = problem.partition(": ")[0]
        cases.append(case(place, "unreadable", "error", message=problem))
    if without_findings > 0 and not is_truncated:
        cases.append(_clean_case(without_findings, "transcript"))
    read = f"{count(data['transcripts'], 'transcript')} and {count(data['calls'], 'call')}"
    headline = f"{_totals(data['errors'], data['warnings'])} in {read}"
    if data["unreadable"]:
        headline += f"; {data['unreadable']:,} unreadable"
    return {"headline": headline, "cases": cases, "notes": notes, "by_tool": data["by_tool"]}


def of_exec(data: JsonObject, redact: Redactor) -> JsonObject:
    details_by_name = _timelines(data, redact) or {"program": {"findings": data["findings"]}}
    name, details = next(iter(details_by_name.items()))
    status = _STATUS_BY_EXIT_CODE.get(data["exit_code"], "error")
    return {"headline": _totals_of(data["findings"]), "cases": [case(name, "exec", status, **details)]}


def of_gauntlet(data: JsonObject, redact: Redactor) -> JsonObject:
    with_timeline = _timelines(data, redact)
    cases = [
        case(
            trial["name"],
            "gauntlet",
            _STATUS_BY_TRIAL_PASSED[trial["passed"]],
            summary=trial.get("reason") or trial["summary"],
            advice="\n".join(f"{key}: {trial[key]}" for key in ("cause", "fix", "rerun") if key in trial),
            message=trial.get("output"),
            **with_timeline.get(trial["name"], {"findings": trial["findings"]}),
        )
        for trial in data["trials"]
    ]
    return {"headline": _outcomes(cases, "trial"), "cases": cases}


def of_fuzz(data: JsonObject, redact: Redactor) -> JsonObject:
    by_tool = _grouped(data["findings"], lambda found: found["tool"])
    fuzzed = [covered["tool"] for covered in data["coverage"]]
    names = dict.fromkeys([*fuzzed, *by_tool])
    cases = [case(name, "fuzz", None, by_tool.get(name, []), tools=[name]) for name in names]
    for skipped in data["skipped"]:
        if skipped["tool"] not in names:
            cases.append(case(skipped["tool"], "fuzz", "skipped", tools=[skipped["tool"]], message=skipped["reason"]))
    coverage = []
    for covered in data["coverage"]:
        not_tried = [{"constraint": name, "reason": reason} for name, reason in covered["not_tried"].items()]
        coverage.append(covered | {"not_tried": not_tried})
    done = f"{count(data['examples'], 'example')} for {count(data['tools'], 'tool')}, seed {data['seed']}"
    headline = f"{_totals_of(data['findings'])} in {done}" if data["tools"] else "Nothing was fuzzed"
    return {"headline": headline, "cases": cases, "coverage": coverage}


def of_lint(data: JsonObject, redact: Redactor) -> JsonObject:
    by_tool = _grouped(data["findings"], lambda found: found.get("tool") or "all tools")
    cases = [case(name, "lint", None, findings) for name, findings in by_tool.items()]
    without_findings = data["tools"] - sum(1 for item in cases if item["tools"])
    if without_findings > 0:
        cases.append(_clean_case(without_findings, "tool"))
    return {"headline": f"{_totals_of(data['findings'])} in {count(data['tools'], 'tool')}", "cases": cases}


def _timelines(data: JsonObject, redact: Redactor) -> dict[str, JsonObject]:
    """For each trace by its name: its findings, and the timeline that points into them."""
    return {
        traced["name"]: {
            "findings": [found.to_json() for found in traced["findings"]],
            "timeline": timeline_of(traced["trace"], traced["findings"], redact),
        }
        for traced in data.get("traces", ())
    }


def _grouped(findings: Iterable[JsonObject], name_of: Callable[[JsonObject], str]) -> dict[str, list[JsonObject]]:
    groups = defaultdict(list)
    for found in findings:
        groups[name_of(found)].append(found)
    return groups


def _transcript_name(found: JsonObject) -> str:
    if "transcript" in found:
        return str(found["transcript"])
    return f"{found['file']}:{found['line']}" if found.get("line") else f"{found['file']}[{found['index']}]"


def _clean_case(number: int, noun: str) -> JsonObject:
    """One passing case stands for all that has no finding, which in a large log is millions."""
    return case(f"{noun}s with no finding", "clean", "passed", summary=count(number, noun))


def _outcomes(cases: list[JsonObject], noun: str) -> str:
    if not cases:
        return f"No {noun} ran"
    counts = Counter(item["status"] for item in cases)
    if failing := sum(counts[status] for status in FAILING):
        return f"{failing:,} of {count(len(cases), noun)} failed"
    others = [f"{counts[status]:,} {STATUSES[status]}" for status in ("xfailed", "skipped") if counts[status]]
    return ", ".join([f"{count(counts['passed'], noun)} passed", *others])


def _totals_of(findings: list[JsonObject]) -> str:
    counts = Counter(found["severity"] for found in findings if not found.get("was_expected"))
    return _totals(counts["error"], counts["warning"])


def _totals(errors: int, warnings: int) -> str:
    return errors_and_warnings(errors, warnings, separator=" and ") or "No finding"
