"""The rows of the page's list. A row is one case of the report, or all the trials of a scored case."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from harness.base.jsonvalues import JsonObject
from harness.base.text import count
from harness.reports import timeline
from harness.reports.cases import FAILING, STATUSES, is_gate, problems_of, summary_line
from harness.reports.formatting import shortened
from harness.reports.page.facets import facets_of
from harness.reports.redaction import was_cut
from harness.reports.triage import cause_of

_NO_ROOM = "The conversation was left out to keep this page small. The file that --report-json writes has it."
_HOW_A_CASSETTE_CHANGED = {"calls": "other calls", "words": "only other words", "added": "added", "removed": "removed"}
_SHOWN_OF_A_CASE = (
    *("status", "trial", "seconds", "cost", "summary", "message", "advice", "definition", "left_out"),
    *("prompt", "expected", "calls", "answer", "sides", "changes", "checks", "tags", "timeline"),
)
_SHOWN_OF_A_FINDING = (
    *("rule", "severity", "place", "message", "hint", "expected", "actual", "was_expected"),
    *("arguments", "regression_test"),
)
"""The search sees every text that the page is given, so the page is given only what it shows."""


def listed_cases(report: JsonObject) -> list[JsonObject]:
    """Gates are shown apart, and a case that stands for others gives way to those."""
    return [listed for case in report["cases"] if not is_gate(case) for listed in case.get("members") or [case]]


def rows_of(report: JsonObject) -> list[JsonObject]:
    trials_by_case = defaultdict(list)
    for position, case in enumerate(_within_room(listed_cases(report))):
        trials_by_case[(case["group"], case["id"]) if report["command"] == "score" else position].append(case)
    changes = _changes_by_case(report)
    rows = [_row(trials, changes[trials[0]["group"], trials[0]["id"]]) for trials in trials_by_case.values()]
    groups = [row["facets"]["group"][0] for row in rows]
    if report["command"] == "cassettes":
        labels = [_HOW_A_CASSETTE_CHANGED.get(group) for group in groups]
    elif report["command"] in ("run", "score") and len(set(groups)) > 1:
        labels = groups
    else:
        return rows
    return [row | {"label": label} for row, label in zip(rows, labels, strict=True)]


def change_name(change: str, comparison: JsonObject) -> str:
    """Such as "broken against main". A variant may be held against both a baseline and the first variant."""
    base, new = comparison["base"], comparison["new"]
    return f"{change} against {base['variant'] if base['run'] == new['run'] else base['run']}"


def _changes_by_case(report: JsonObject) -> dict[tuple[str, str], list[str]]:
    changes = defaultdict(list)
    for comparison in report["comparisons"]:
        for change in ("broken", "mended"):
            for name in comparison[change]:
                changes[comparison["new"]["variant"], name].append(change_name(change, comparison))
    return changes


def _row(trials: list[JsonObject], changes: list[str]) -> JsonObject:
    """The worst trial speaks for the row."""
    worst = min(trials, key=lambda case: list(STATUSES).index(case["status"]))
    shown = [_shown(case) for case in sorted(trials, key=lambda case: case.get("trial", 0))]
    row = {"line": _line(worst), "facets": facets_of(worst, trials, changes), "trials": shown}
    return row | {"is_shortened": True} if any(map(_is_shortened, trials)) else row


def _is_shortened(case: JsonObject) -> bool:
    """Whether some of its conversation was left out for size."""
    steps = case.get("timeline", ())
    has_cut_text = any(map(was_cut, timeline.texts_in(steps)))
    return "left_out" in case or has_cut_text or any(step["kind"] == "gap" for step in steps)


def _line(case: JsonObject) -> str:
    """What a closed row says."""
    problems = problems_of(case)
    line = summary_line(case)
    if not problems and case["findings"] and case["status"] not in FAILING:
        line = "; ".join(filter(None, [line, summary_line(_as_if_counted(case))]))
    others = len(problems or case.get("changes", ())) - 1
    more = f" (and {count(others, 'more finding' if problems else 'more change')})" if others > 0 else ""
    return shortened(line) + more


def _as_if_counted(case: JsonObject) -> JsonObject:
    return case | {"findings": [found | {"was_expected": False} for found in case["findings"]]}


def _shown(case: JsonObject) -> JsonObject:
    shown = {key: case[key] for key in _SHOWN_OF_A_CASE if key in case}
    shown["findings"] = [
        {key: found[key] for key in _SHOWN_OF_A_FINDING if key in found} | {"cause": cause_of(found)}
        for found in case["findings"]
    ]
    if "calls" in case:  # which says the same as the summary, and in full
        shown.pop("summary", None)
    if "changes" in case:  # its message lists them again, before what could not be compared
        shown["message"] = "\n".join(re.findall("^not compared: .*", case.get("message", ""), re.MULTILINE))
    if "trial" in case:
        shown["line"] = _line(case)
    return shown


def _within_room(cases: Iterable[JsonObject]) -> Iterator[JsonObject]:
    """Failures come first in a report, so they are the last to lose their conversations."""
    room = timeline.MOST_CHARACTERS
    for case in cases:
        answers = [answer for side in case.get("sides", ()) for answer in side["answers"]]
        size = sum(timeline.size_of(part["timeline"]) for part in [case, *answers] if "timeline" in part)
        if size <= room:
            room -= size
            yield case
        else:
            sides = [side | {"answers": list(map(_no_timeline, side["answers"]))} for side in case.get("sides", ())]
            yield _no_timeline(case) | {"left_out": _NO_ROOM} | ({"sides": sides} if sides else {})


def _no_timeline(part: JsonObject) -> JsonObject:
    return {key: value for key, value in part.items() if key != "timeline"}
