"""The headline and the cases of a report, for each command but `score` and `compare`.

Each function takes what `--json` prints together with the command's details.
"""

import json
from collections import Counter

from harness.base.errors import AGENT_WRONG, PASSED
from harness.base.grouping import grouped
from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.base.text import count
from harness.reports.cases import FAILING, GATES, STATUSES, case
from harness.reports.formatting import errors_and_warnings
from harness.reports.timeline import timeline_of
from harness.trace.messages import ToolSpec

_STATUS_BY_EXIT_CODE = {PASSED: "passed", AGENT_WRONG: "failed"}
_STATUS_BY_TRIAL_PASSED = {True: "passed", False: "failed", None: "skipped"}
_NO_ROOM = "{} left out to keep the report small. To see more, run harness check --html on a smaller part of the log."


def of_run(data: JsonObject, redact: Redactor) -> JsonObject:
    cases = []
    for test in data["results"]:
        could_not_run = test.get("misused") or test.get("provider_failed")
        status = "error" if could_not_run else test["outcome"]
        details = {key: test.get(key) for key in ("seconds", "summary", "message", "timeline")}
        cases.append(case(test["id"], test["level"] or "unmarked", status, test["findings"], **details))
    notes = ["The run was cut short, so tests may be missing."] if data["cut_short"] else []
    part = {"headline": _outcomes(cases, "test"), "levels": data["levels"], "cases": cases, "notes": notes}
    return _with_coverage(part, data.get("coverage"))


def of_check(data: JsonObject, redact: Redactor) -> JsonObject:
    kept = [
        case(one["name"], one["file"], None, one["findings"], timeline=one["rows"], by_tool=one["by_tool"])
        for one in data["kept"]
    ]
    cases = [item for item in kept if item["findings"]]
    left_out = _NO_ROOM.format("This conversation was") if data["is_full"] else None
    for name, findings in grouped(data["other_findings"], _transcript_name).items():
        cases.append(case(name, findings[0]["file"], None, findings, left_out=left_out))
    notes = []
    listed, total = sum(len(item["findings"]) for item in cases), data["errors"] + data["warnings"]
    if listed < total:
        notes.append(f"Only {listed:,} of the {total:,} findings are listed. Check a part of the log to see the rest.")
    if data["is_full"]:
        notes.append(f"The report has room for {len(kept):,} of the {data['transcripts']:,} conversations.")
    if len(data["problems"]) < data["unreadable"]:
        notes.append(f"Only the first {len(data['problems']):,} unreadable parts are listed.")
    for problem in data["problems"]:
        place = problem.partition(": ")[0]
        cases.append(case(place, "unreadable", "error", message=problem))
    if data["clean"]:
        cases.append(_clean_case(data["clean"], "transcript", [item for item in kept if not item["findings"]]))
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
    by_tool = grouped(data["findings"], lambda found: found["tool"])
    tried = {covered["tool"]: count(sum(covered["examples"].values()), "example") for covered in data["coverage"]}
    names = dict.fromkeys([*tried, *by_tool])
    cases = [case(name, "fuzz", None, by_tool.get(name, []), tools=[name], summary=tried.get(name)) for name in names]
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
    by_tool = grouped(data["findings"], lambda found: found.get("tool") or "all tools")
    definitions = {tool.name: _definition_of(tool) for tool in data["definitions"]}
    cases = [case(name, "lint", None, findings, definition=definitions.get(name)) for name, findings in by_tool.items()]
    clean = [
        case(name, "lint", "passed", tools=[name], definition=definition)
        for name, definition in definitions.items()
        if name not in by_tool
    ]
    if clean:
        cases.append(_clean_case(len(clean), "tool", clean))
    return {"headline": f"{_totals_of(data['findings'])} in {count(data['tools'], 'tool')}", "cases": cases}


def _with_coverage(part: JsonObject, coverage: JsonObject | None) -> JsonObject:
    """`part` is the report of the tests. A minimum that is missed joins its cases and its headline."""
    if not coverage:
        return part
    gates = [case(found["rule"], GATES, None, [found]) for found in coverage["findings"]]
    headline = "; ".join([part["headline"], *(found["message"] for found in coverage["findings"])])
    return part | {"headline": headline, "cases": [*gates, *part["cases"]], "tool_coverage": coverage}


def _timelines(data: JsonObject, redact: Redactor) -> dict[str, JsonObject]:
    """For each trace by its name: its findings, and the timeline that points into them."""
    return {
        traced["name"]: {
            "findings": [found.to_json() for found in traced["findings"]],
            "timeline": timeline_of(traced["trace"], traced["findings"], redact),
        }
        for traced in data.get("traces", ())
    }


def _transcript_name(found: JsonObject) -> str:
    if "transcript" in found:
        return str(found["transcript"])
    return f"{found['file']}:{found['line']}" if found.get("line") else f"{found['file']}[{found['index']}]"


def _definition_of(tool: ToolSpec) -> str:
    return json.dumps({"description": tool.description, "parameters": tool.parameters}, ensure_ascii=False, default=str)


def _clean_case(number: int, noun: str, members: list[JsonObject]) -> JsonObject:
    """One passing case stands for all that has no finding, which in a large log is millions."""
    rest = number - len(members)
    left_out = _NO_ROOM.format(count(rest, f"more {noun} was", f"more {noun}s were")) if rest else None
    summary = count(number, noun)
    return case(f"{noun}s with no finding", "clean", "passed", summary=summary, members=members, left_out=left_out)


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
