"""Two sets of results, paired by case."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import unknown
from harness.scoring.figures import tallies_of
from harness.scoring.statistics import SIGNIFICANCE, PassCount, accuracy, difference_interval, paired_p_value
from harness.scoring.store import scored_rows

NEGLIGIBLE = 0.05
"""A suite can tell that nothing changed only if its interval rules out a change of this size."""


@dataclass(frozen=True, slots=True)
class Side:
    """One variant's scored rows, each with at least `case` and `passed`."""

    source: str
    variant: str
    rows: Sequence[JsonObject]

    def tallies(self) -> dict[str, PassCount]:
        return tallies_of([row["case"] for row in self.rows], [row["passed"] for row in self.rows])

    def overlaps(self, other: "Side") -> bool:
        return not {row["case"] for row in self.rows}.isdisjoint(row["case"] for row in other.rows)


def load_sides(run: Any, label: str) -> dict[str, Side]:
    """From the folder of a score run, or from a frame that `harness.score` gave."""
    if isinstance(run, str | Path):
        return sides_of(scored_rows(Path(run)), str(run))
    if not {"case", "variant", "passed"} <= {*getattr(run, "columns", ())}:
        raise UsageError(f"{label}: expected the folder of a score run, or a frame from harness.score")
    return sides_of(run.to_dict("records"), label)


def sides_of(rows: Iterable[JsonObject], source: str) -> dict[str, Side]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["variant"]].append(row)
    if not groups:
        raise UsageError(f"{source}: holds no scored case")
    return {variant: Side(source, variant, group) for variant, group in groups.items()}


def choose(sides: dict[str, Side], variant: str | None) -> Side:
    """The named variant, or the only one."""
    first = next(iter(sides.values()))
    if variant is None and len(sides) > 1:
        raise UsageError(f"{first.source}: holds the variants {', '.join(sides)}; name two with --variants BASE NEW")
    if variant is not None and variant not in sides:
        raise UsageError(f"{first.source}: {unknown('variant', variant, sides)}")
    return first if variant is None else sides[variant]


def compare_sides(base: Side, new: Side) -> JsonObject:
    before, after = base.tallies(), new.tallies()
    changes = {case: Fraction(*after[case]) - Fraction(*before[case]) for case in before if case in after}
    if not changes:
        raise UsageError(f"{base.source} and {new.source} have no scored case in common")
    differences = list(changes.values())
    difference = float(sum(differences) / len(differences))
    (low, high), p_value = difference_interval(differences), paired_p_value(differences)
    if p_value < SIGNIFICANCE:
        verdict = "better" if difference > 0 else "worse"
    else:
        verdict = "no change" if max(-low, high) < NEGLIGIBLE else "too small to tell"
    repeated = any(before[case][1] > 1 or after[case][1] > 1 for case in changes)
    return {
        "base": {"run": base.source, "variant": base.variant, "accuracy": _accuracy(before, changes)},
        "new": {"run": new.source, "variant": new.variant, "accuracy": _accuracy(after, changes)},
        "cases": len(changes),
        "difference": difference,
        "interval": [low, high],
        "p_value": p_value,
        "test": "paired sign-flip" if repeated else "exact McNemar",
        "verdict": verdict,
        "broken": [case for case, change in changes.items() if change < 0],
        "mended": [case for case, change in changes.items() if change > 0],
        "only_in_base": [case for case in before if case not in after],
        "only_in_new": [case for case in after if case not in before],
    }


def paired_rows(base: Side, new: Side) -> list[JsonObject]:
    """Each shared case: both pass rates, and what went wrong on the worse side."""
    before, after = base.tallies(), new.tallies()
    failures = [{row["case"]: row for row in reversed(side.rows) if not row["passed"]} for side in (base, new)]
    rows = []
    for case in filter(after.__contains__, before):
        old, now = _accuracy(before, [case]), _accuracy(after, [case])
        change = "mended" if now > old else "broken" if now < old else "same"
        failure = failures[change != "mended"].get(case, {})
        shown = {key: failure.get(key, "") for key in ("prompt", "reason", "message", "expected", "actual")}
        rows.append({"case": case, "base": old, "new": now, "change": change, **shown})
    return rows


def _accuracy(tallies: dict[str, PassCount], cases: Iterable[str]) -> float:
    return accuracy(Counter(tallies[case] for case in cases))
