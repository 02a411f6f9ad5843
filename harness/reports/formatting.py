"""Words and numbers that the page and the Markdown summary share."""

from harness.base.jsonvalues import JsonObject
from harness.base.text import count
from harness.reports.cases import STATUSES

_VERDICTS = {
    "passed": "Passed",
    "failed": "Failed",
    "misused": "Could not run as asked",
    "provider failed": "The provider or the machine failed",
}


def verdict_words(report: JsonObject) -> str:
    """Wrong answers fail a score run only through a gate, so "Passed" would say too much."""
    measured = report["command"] in ("score", "compare") and report["verdict"] == "passed"
    return "No gate failed" if measured else _VERDICTS[report["verdict"]]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}"


def outcomes(counts: dict[str, int]) -> str:
    return ", ".join(f"{counts[key]:,} {words}" for key, words in STATUSES.items() if counts.get(key)) or "no tests"


def amounts(row: JsonObject) -> str:
    """Of a row of the triage."""
    return ", ".join(count(row[f"{noun}s"], noun) for noun in ("error", "warning") if row[f"{noun}s"])


def side_names(comparison: JsonObject) -> list[str]:
    """What tells the two sides apart: their variants, their runs, or both."""
    base, new = comparison["base"], comparison["new"]
    keys = [key for key in ("run", "variant") if base[key] != new[key]] or ["run"]
    return [" ".join(side[key] for key in keys) for side in (base, new)]


def difference_words(comparison: JsonObject) -> str:
    low, high = map(points, comparison["interval"])
    return f"{points(comparison['difference'])} points, 95% interval {low} to {high}, p = {comparison['p_value']:.2g}"


def finding_text(found: JsonObject) -> str:
    """As a terminal shows it."""
    title = found["rule"] + ("" if found["severity"] == "error" else " (warning)")
    labels = {"expected": "expected: ", "actual": "actual:   ", "hint": "hint: "}
    body = [found["message"], *(label + found[key] for key, label in labels.items() if found.get(key))]
    return f"{title}  {found['place']}".rstrip() + "".join(f"\n{part}" for part in body).replace("\n", "\n  ")
