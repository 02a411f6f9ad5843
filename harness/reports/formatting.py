"""Phrases and numbers, formatted alike for every kind of report."""

from harness.base.jsonvalues import JsonObject
from harness.base.text import count, points
from harness.reports.cases import STATUSES

_VERDICTS = {
    "passed": "Passed",
    "failed": "Failed",
    "misused": "Could not run as asked",
    "provider failed": "The provider or the machine failed",
}


def verdict_words(report: JsonObject) -> str:
    return "No gate failed" if only_passed_gates(report) else _VERDICTS[report["verdict"]]


def only_passed_gates(report: JsonObject) -> bool:
    """Wrong answers fail a score run only through a gate, so to call it "Passed" would say too much."""
    return report["command"] in ("score", "compare") and report["verdict"] == "passed"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def outcomes(counts: dict[str, int]) -> str:
    parts = [f"{counts[status]:,} {label}" for status, label in STATUSES.items() if counts.get(status)]
    return ", ".join(parts) or "no tests"


def errors_and_warnings(errors: int, warnings: int, separator: str = ", ") -> str:
    """Such as "2 errors, 1 warning". A count of zero is left out."""
    parts = [count(number, noun) for number, noun in [(errors, "error"), (warnings, "warning")] if number]
    return separator.join(parts)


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
    title = found["rule"] if found["severity"] == "error" else f"{found['rule']} (warning)"
    labels = {"expected": "expected: ", "actual": "actual:   ", "hint": "hint: "}
    body = [found["message"], *(label + found[key] for key, label in labels.items() if found.get(key))]
    heading = f"{title}  {found['place']}".rstrip()
    return heading + "\n  " + "\n".join(body).replace("\n", "\n  ")
