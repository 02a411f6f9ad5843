"""The part of a report that is particular to each command that checks something: its headline and its cases.

Each function takes what `--json` prints together with the command's details.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.base.text import count
from harness.reports.cases import FAILING, STATUSES, case
from harness.reports.timeline import timeline_of


def of_run(data: JsonObject, redact: Redactor) -> JsonObject:
    cases = [
        case(
            test["id"],
            test["level"] or "unmarked",
            "error" if test.get("misused") or test.get("provider_failed") else test["outcome"],
            test["findings"],
            **{key: test.get(key) for key in ("seconds", "summary", "message", "timeline")},
        )
        for test in data["results"]
    ]
    notes = ["The run was cut short, so tests may be missing."] if data["cut_short"] else []
    return {"headline": _outcomes(cases, "test"), "levels": data["levels"], "cases": cases, "notes": notes}


def of_check(data: JsonObject, redact: Redactor) -> JsonObject:
    traced = _traced(data, redact)
    cases = [
        case(name, findings[0]["file"], None, **traced.get(name, {"findings": findings}))
        for name, findings in _grouped(data["findings"], _transcript_name).items()
    ]
    listed_in_part = len(data["findings"]) < data["errors"] + data["warnings"]
    notes = [f"Only the first {len(data['findings']):,} findings are listed."] if listed_in_part else []
    if len(traced) < sum(one["status"] == "failed" for one in cases) and traced:
        notes.append(f"The first {count(len(traced), 'failing transcript')} have a timeline.")
    cases += [case(problem.partition(": ")[0], "unreadable", "error", message=problem) for problem in data["problems"]]
    cases += [] if listed_in_part else _the_rest(data["transcripts"], cases, "transcript")
    read = f"{count(data['transcripts'], 'transcript')} and {count(data['calls'], 'call')}"
    unreadable = f"; {data['unreadable']:,} unreadable" if data["unreadable"] else ""
    headline = f"{_totals(data['errors'], data['warnings'])} in {read}{unreadable}"
    return {"headline": headline, "cases": cases, "notes": notes}


def of_exec(data: JsonObject, redact: Redactor) -> JsonObject:
    name, traced = next(iter(_traced(data, redact).items()), ("program", {"findings": data["findings"]}))
    status = {0: "passed", 1: "failed"}.get(data["exit_code"], "error")
    return {"headline": _totals_of(data["findings"]), "cases": [case(name, "exec", status, **traced)]}


def of_gauntlet(data: JsonObject, redact: Redactor) -> JsonObject:
    traced = _traced(data, redact)
    cases = [
        case(
            trial["name"],
            "gauntlet",
            {True: "passed", False: "failed", None: "skipped"}[trial["passed"]],
            summary=trial.get("reason") or trial["summary"],
            advice="\n".join(f"{key}: {trial[key]}" for key in ("cause", "fix", "rerun") if key in trial),
            message=trial.get("output"),
            **traced.get(trial["name"], {"findings": trial["findings"]}),
        )
        for trial in data["trials"]
    ]
    return {"headline": _outcomes(cases, "trial"), "cases": cases}


def of_fuzz(data: JsonObject, redact: Redactor) -> JsonObject:
    found = _grouped(data["findings"], lambda found: found["tool"])
    names = dict.fromkeys([*(covered["tool"] for covered in data["coverage"]), *found])
    cases = [case(name, "fuzz", None, found.get(name, []), tools=[name]) for name in names]
    cases += [
        case(one["tool"], "fuzz", "skipped", tools=[one["tool"]], message=one["reason"])
        for one in data["skipped"]
        if one["tool"] not in names
    ]
    coverage = [
        covered | {"not_tried": [{"constraint": name, "reason": why} for name, why in covered["not_tried"].items()]}
        for covered in data["coverage"]
    ]
    done = f"{count(data['examples'], 'example')} for {count(data['tools'], 'tool')}, seed {data['seed']}"
    headline = f"{_totals_of(data['findings'])} in {done}" if data["tools"] else "Nothing was fuzzed"
    return {"headline": headline, "cases": cases, "coverage": coverage}


def of_lint(data: JsonObject, redact: Redactor) -> JsonObject:
    by_tool = _grouped(data["findings"], lambda found: found.get("tool") or "all tools")
    cases = [case(name, "lint", None, findings) for name, findings in by_tool.items()]
    cases += _the_rest(data["tools"], [one for one in cases if one["tools"]], "tool")
    return {"headline": f"{_totals_of(data['findings'])} in {count(data['tools'], 'tool')}", "cases": cases}


def _traced(data: JsonObject, redact: Redactor) -> dict[str, JsonObject]:
    """By name: a trace's findings, and the timeline that points into them."""
    return {
        one["name"]: {
            "findings": [found.to_json() for found in one["findings"]],
            "timeline": timeline_of(one["trace"], one["findings"], redact),
        }
        for one in data.get("traces", ())
    }


def _grouped(findings: Iterable[JsonObject], name_of: Callable[[JsonObject], str]) -> dict[str, list[JsonObject]]:
    groups = defaultdict(list)
    for found in findings:
        groups[name_of(found)].append(found)
    return groups


def _transcript_name(found: JsonObject) -> str:
    return f"{found['file']}:{found['line']}" if found.get("line") else f"{found['file']}[{found['index']}]"


def _the_rest(total: int, listed: list[JsonObject], noun: str) -> list[JsonObject]:
    """One passing case stands for all that has no finding, which in a large log is millions."""
    rest = total - sum(one["status"] != "error" for one in listed)
    return [case(f"{noun}s with no finding", "clean", "passed", summary=count(rest, noun))] if rest > 0 else []


def _outcomes(cases: list[JsonObject], noun: str) -> str:
    counts = Counter(one["status"] for one in cases)
    if failing := sum(counts[status] for status in FAILING):
        return f"{failing:,} of {count(len(cases), noun)} failed"
    rest = [f"{counts[status]:,} {STATUSES[status]}" for status in ("xfailed", "skipped") if counts[status]]
    return ", ".join([f"{count(counts['passed'], noun)} passed", *rest]) if cases else f"No {noun} ran"


def _totals_of(findings: list[JsonObject]) -> str:
    counts = Counter(found["severity"] for found in findings if not found.get("was_expected"))
    return _totals(counts["error"], counts["warning"])


def _totals(errors: int, warnings: int) -> str:
    parts = [count(number, noun) for number, noun in [(errors, "error"), (warnings, "warning")] if number]
    return " and ".join(parts) or "No finding"
