"""Phrases and numbers, formatted alike for every kind of report."""

from harness.base.jsonvalues import JsonObject
from harness.base.text import count, percent, points
from harness.reports.cases import STATUSES, is_gate
from harness.scoring.regressions import shown

COST_AND_TIME = ("Cost", "Cost per sample: mean / p50 / p95", "Latency: mean / p50 / p95", "Tokens: in / out")
CHECK_FIGURES = ("Samples", "Passed", "Mean value")
CALL_COUNTS = {
    "calls": "Calls",
    "failures": "Failures",
    "invalid_arguments": "Invalid arguments",
    "failing_retries": "Failing retries",
}
_VERDICTS = {
    "passed": "Passed",
    "failed": "Failed",
    "misused": "Could not run as asked",
    "provider failed": "The provider or the machine failed",
}
_DIFF_VERDICTS = {"passed": "No change", "failed": "Changed"}


def verdict_words(report: JsonObject) -> str:
    if report["command"] == "cassettes" and report["verdict"] in _DIFF_VERDICTS:
        return _DIFF_VERDICTS[report["verdict"]]
    if not only_passed_gates(report):
        return _VERDICTS[report["verdict"]]
    if report.get("regressions"):
        return "No gate failed, but something got worse"
    if not _drops(report):
        return "No gate failed"
    is_between_variants = report["command"] == "score" and len(report["variants"]) > 1
    return f"No gate failed, but {'a variant scored lower' if is_between_variants else 'something got worse'}"


def verdict_tone(report: JsonObject) -> str:
    """ "good", "bad", "warn" or "neutral". A run that is worse than another is never good or neutral."""
    if not only_passed_gates(report):
        return {"passed": "good", "failed": "bad"}.get(report["verdict"], "warn")
    has_warning = any(is_gate(case) for case in report["cases"])
    return "warn" if report.get("regressions") or _drops(report) or has_warning else "neutral"


def comparison_verdict(comparison: JsonObject) -> str:
    verdict: str = comparison["verdict"]
    return "the suite is too small to tell" if verdict == "too small to tell" else verdict


def _drops(report: JsonObject) -> list[JsonObject]:
    return [comparison for comparison in report["comparisons"] if comparison["difference"] < 0]


def only_passed_gates(report: JsonObject) -> bool:
    """Wrong answers fail a score run only through a gate, so to call it "Passed" would say too much."""
    return report["command"] in ("score", "compare") and report["verdict"] == "passed"


def call_counts(report: JsonObject) -> list[list[str]]:
    """A row for each tool of a checked log."""
    return [[row["tool"], *(f"{row[key]:,}" for key in CALL_COUNTS)] for row in report.get("by_tool", ())]


def check_figures(check: JsonObject) -> list[str]:
    """A cell for each of CHECK_FIGURES."""
    return [f"{check['samples']:,}", percent(check["passed"]), "-" if check["mean"] is None else f"{check['mean']:.4g}"]


def check_title(check: JsonObject) -> str:
    return f"{check['name']} (opinion of {check['opinion_of']})" if check["opinion_of"] else str(check["name"])


def shortened(line: str) -> str:
    """The middle goes. A finding often quotes a call's long arguments there, and says what is wrong after them."""
    return line if len(line) <= 200 else f"{line[:80]} … {line[-110:]}"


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
    return [" ".join(dict.fromkeys(side[key] for key in keys)) for side in (base, new)]


def difference_words(comparison: JsonObject) -> str:
    low, high = map(points, comparison["interval"])
    return f"{points(comparison['difference'])} points, 95% interval {low} to {high}, p = {comparison['p_value']:.2g}"


def cost_and_time(variants: list[JsonObject]) -> list[list[str]]:
    """For each variant, its name and a cell for each of COST_AND_TIME. Empty if nothing was measured."""
    keys = ("cost", "latency", "input_tokens", "output_tokens")
    if not any(variant.get(key) for variant in variants for key in keys):
        return []
    return [
        [
            variant["name"],
            _measured(variant, "cost", "total"),
            _measured(variant, "cost", "mean", "p50", "p95"),
            _measured(variant, "latency", "mean", "p50", "p95"),
            _tokens(variant),
        ]
        for variant in variants
    ]


def _measured(variant: JsonObject, measure: str, *statistics: str) -> str:
    if not variant.get(measure):
        return "unknown"
    return " / ".join(shown(measure, variant[measure][key]) for key in statistics) + _gap(variant, measure)


def _tokens(variant: JsonObject) -> str:
    counts = [variant.get(key) for key in ("input_tokens", "output_tokens")]
    if counts == [None, None]:
        return "unknown"
    return " / ".join(shown("tokens", number) for number in counts) + _gap(variant, "tokens")


def _gap(variant: JsonObject, measure: str) -> str:
    samples = variant.get("unknown", {}).get(measure)
    return f" (unknown for {count(samples, 'sample')})" if samples else ""


def finding_text(found: JsonObject) -> str:
    """As a terminal shows it."""
    title = found["rule"] if found["severity"] == "error" else f"{found['rule']} (warning)"
    labels = {"expected": "expected: ", "actual": "actual:   ", "hint": "hint: "}
    body = [found["message"], *(label + found[key] for key, label in labels.items() if found.get(key))]
    heading = f"{title}  {found['place']}".rstrip()
    return heading + "\n  " + "\n".join(body).replace("\n", "\n  ")
