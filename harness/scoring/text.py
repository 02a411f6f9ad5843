"""Scores and comparisons as a terminal shows them."""

from collections.abc import Iterator, Sequence

from harness.base.jsonvalues import JsonObject
from harness.base.text import clip, count
from harness.scoring.inputs.fields import some
from harness.scoring.records import GradedSample

_LISTED_FAILURES = 5
_LISTED_GROUPS = 15
_VERDICTS = {
    "better": "better, by more than noise",
    "worse": "worse, by more than noise",
    "no change": "no change of 5 points or more",
    "too small to tell": "the suite is too small to tell: the interval holds both noise and a real change",
}


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}"


def summary_text(summary: JsonObject, results: Sequence[GradedSample]) -> str:
    variants = summary["variants"]
    header = ["variant", "cases", "accuracy", "95% interval", "tool name", "precision", "recall", "abstention"]
    parts = [_table([header, *(_variant_row(name, figures) for name, figures in variants.items())])]
    parts += [_breakdown(variants, "tools", "tool"), _breakdown(variants, "tags", "tag")]
    for name, figures in variants.items():
        failed = [result for result in results if not result.grade.verdict.passed and result.sample.variant == name]
        if notes := [*_notes(figures), *_failures(failed, figures)]:
            parts.append("\n  ".join([name, *notes]))
    parts += map(comparison_text, [*summary["comparisons"], *summary["baseline"]])
    return "\n\n".join(filter(None, [*parts, "\n".join(unscored_lines(summary))]))


def comparison_text(comparison: JsonObject) -> str:
    base, new = comparison["base"], comparison["new"]
    names = [side["variant"] for side in (base, new)]
    if base["run"] != new["run"]:
        names = [f"{side['run']} ({side['variant']})" for side in (base, new)]
    low, high = map(points, comparison["interval"])
    lines = [
        f"{names[0]} -> {names[1]}: {base['accuracy']:.1%} -> {new['accuracy']:.1%} "
        f"on {count(comparison['cases'], 'case')}",
        f"difference {points(comparison['difference'])} points, 95% interval {low} to {high}, "
        f"p = {comparison['p_value']:.2g} ({comparison['test']})",
        _VERDICTS[comparison["verdict"]],
    ]
    for key in ("broken", "mended", "only_in_base", "only_in_new"):
        if cases := comparison[key]:
            lines.append(f"{key.replace('_', ' ')} ({len(cases):,}): {some(cases, 20)}")
    return "\n  ".join(lines)


def unscored_lines(summary: JsonObject) -> Iterator[str]:
    """Everything that is in no figure, by name."""
    several = len(summary["variants"]) > 1
    for key, label in [
        ("missing_outputs", "cases with no output"),
        ("unknown_outputs", "outputs with no case"),
        ("provider_failures", "provider failures"),
    ]:
        if entries := summary[key]:
            names = [one["case"] + (f" ({one['variant']})" if several else "") for one in entries]
            yield f"{label}, not scored ({len(entries):,}): {some(list(dict.fromkeys(names)))}"
    for error in list(dict.fromkeys(one["error"] for one in summary["provider_failures"]))[:3]:
        yield f"  {clip(error, 300)}"


def _variant_row(name: str, figures: JsonObject) -> list[str]:
    interval = "{:.1%} to {:.1%}".format(*figures["interval"]) if figures["interval"] else "-"
    shares = [figures["name_accuracy"], figures["precision"], figures["recall"], figures["abstention"]["right"]]
    return [name, f"{figures['cases']:,}", _percent(figures["accuracy"]), interval, *map(_percent, shares)]


def _breakdown(variants: JsonObject, key: str, label: str) -> str:
    """The accuracy of the largest groups, with a column for each variant."""
    sizes: dict[str, int] = {}
    for figures in variants.values():
        for name, group in figures[key].items():
            sizes[name] = max(sizes.get(name, 0), group["cases"])
    largest = sorted(filter(sizes.get, sizes), key=lambda name: -sizes[name])
    rows = [
        [name, f"{sizes[name]:,}", *(_percent(one[key].get(name, {}).get("accuracy")) for one in variants.values())]
        for name in largest[:_LISTED_GROUPS]
    ]
    rest = f"\nand {count(len(largest) - len(rows), 'more ' + label)}" if len(largest) > len(rows) else ""
    return _table([[label, "cases", *variants], *rows]) + rest if len(rows) > 1 else ""


def _notes(figures: JsonObject) -> Iterator[str]:
    if (k := len(figures["pass_at_k"])) > 1:
        yield f"pass@{k} {figures['pass_at_k'][str(k)]:.1%}, pass^{k} {figures['pass_hat_k'][str(k)]:.1%}"
    if unstable := figures["unstable"]:
        yield f"unstable ({len(unstable):,}): {some(unstable)}"
    if figures["input_tokens"] or figures["output_tokens"]:
        yield f"tokens: {figures['input_tokens'] or 0:,} in, {figures['output_tokens'] or 0:,} out"
    if latency := figures["latency"]:
        yield f"latency: median {latency['p50']:.2f} s, 95th percentile {latency['p95']:.2f} s"
    if figures["provider_failures"]:
        yield count(figures["provider_failures"], "provider failure")


def _failures(failed: Sequence[GradedSample], figures: JsonObject) -> Iterator[str]:
    if failed:
        yield "failures: " + ", ".join(f"{times:,} {reason}" for reason, times in figures["reasons"].items())
    first_of_each = list({result.case.id: result for result in reversed(failed)}.values())[::-1]
    for case, _, grade in first_of_each[:_LISTED_FAILURES]:
        yield clip(f"  {case.id}: {grade.verdict.message}", 160)
    if len(first_of_each) > _LISTED_FAILURES:
        yield f"  and {count(len(first_of_each) - _LISTED_FAILURES, 'more case')}"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
