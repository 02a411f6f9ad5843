"""The values by which the list is filtered. A count in the overview is taken from the rows that its link selects."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import urlencode

from harness.base.jsonvalues import JsonObject
from harness.reports.cases import STATUSES
from harness.reports.triage import problems_by_cause

STATUS_LABELS = STATUSES | {
    "warning": "with warnings",
    "flaky": "passed only some trials",
    "new-failure": "newly failing",
    "still-failing": "failing in both runs",
}
"""A row has one status of a case, and any number of the others."""
CALL_PROBLEMS = {
    "failures": "a failure",
    "invalid_arguments": "invalid arguments",
    "failing_retries": "a failing retry",
}


def facets_of(worst: JsonObject, trials: Sequence[JsonObject], changes: Sequence[str]) -> dict[str, list[str]]:
    pairs = [("case", worst["id"]), ("group", worst["group"]), ("status", worst["status"])]
    if {"passed", "failed"} <= {case["status"] for case in trials}:
        pairs.append(("status", "flaky"))
    pairs += [("change", change) for change in changes]
    pairs += [pair for case in trials for pair in _facets_of_case(case)]
    facets = defaultdict(list)
    for name, value in dict.fromkeys(pairs):
        facets[name].append(value)
    return facets


def problem_name(found: JsonObject) -> str:
    return f"{found['rule']} ({found['cause']})"


def cell_name(expected: str, called: str) -> str:
    return f"expected {expected}, called {called}"


def failed_check_name(check: JsonObject) -> str:
    return f"{check['name']} failed"


def calls_name(tool: str, problem: str) -> str:
    return f"{tool} with {CALL_PROBLEMS[problem]}"


def behaviour_name(change: JsonObject) -> str:
    kind = {"arguments": "arguments changed", "answer": "answer changed", "remark": "text beside calls changed"}
    words = kind.get(change["kind"], change["kind"].replace("-", " "))
    return f"{words}: {change['tool']}" if "tool" in change else str(words)


def _facets_of_case(case: JsonObject) -> Iterator[tuple[str, str]]:
    for found in problems_by_cause(case):
        yield "rule", found["rule"]
        yield "problem", problem_name(found)
        if found["severity"] == "warning":
            yield "status", "warning"
    if case.get("is_new_failure"):
        yield "status", "new-failure"
    if case["status"] == "unchanged" and any(found["severity"] == "error" for found in case["findings"]):
        yield "status", "still-failing"
    yield from (("tool", tool) for tool in case["tools"])
    yield from (("tag", tag) for tag in case.get("tags", ()))
    yield from (("check", failed_check_name(check)) for check in case.get("checks", ()) if check.get("passed") is False)
    yield from (("cell", cell_name(*cell)) for cell in case.get("cells", ()))
    yield from (("change", behaviour_name(change)) for change in case.get("changes", ()))
    for counts in case.get("by_tool", ()):
        yield from (("calls", calls_name(counts["tool"], problem)) for problem in CALL_PROBLEMS if counts[problem])


def link(**filters: str) -> str:
    return f"#{urlencode(filters)}"


class RowIndex:
    def __init__(self, rows: Sequence[JsonObject]) -> None:
        self._positions: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for position, row in enumerate(rows):
            for name, values in row["facets"].items():
                for value in values:
                    self._positions[name][value].add(position)

    def count(self, **filters: str) -> int:
        """How many rows the link with these filters leads to."""
        return len(set.intersection(*(self._positions[name].get(value, set()) for name, value in filters.items())))

    def values(self, name: str) -> list[str]:
        """The commonest first."""
        return sorted(self._positions[name], key=lambda value: -len(self._positions[name][value]))
