"""What fails a CI job: an accuracy below the minimum, or a significant drop against a baseline."""

from collections.abc import Iterable

from harness.base.jsonvalues import JsonObject
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.scoring.comparison import Side, choose, compare_sides
from harness.scoring.inputs.fields import some
from harness.scoring.text import points

_ROUNDING = 1e-9


def low_accuracy_findings(variants: JsonObject, minimum: float | None) -> list[Finding]:
    return [
        finding(
            "low-accuracy",
            f"variant {name}",
            "failures: " + ", ".join(f"{times} {reason}" for reason, times in figures["reasons"].items()),
            expected=f"an accuracy of at least {minimum:.1%}",
            actual=f"{figures['accuracy']:.1%}",
        )
        for name, figures in variants.items()
        if minimum is not None and figures["cases"] and figures["accuracy"] < minimum - _ROUNDING
    ]


def against_baseline(baseline: dict[str, Side], sides: dict[str, Side]) -> list[JsonObject]:
    """Each variant against the baseline's of the same name, or against its only one."""
    return [compare_sides(choose(baseline, name if len(baseline) > 1 else None), side) for name, side in sides.items()]


def drop_findings(comparisons: Iterable[JsonObject]) -> list[Finding]:
    return [
        finding(
            "accuracy-drop",
            f"variant {one['new']['variant']}",
            f"{points(one['difference'])} points against {one['base']['run']} (p = {one['p_value']:.2g}); "
            f"broken: {some(one['broken'])}",
        )
        for one in comparisons
        if one["verdict"] == "worse"
    ]
