"""Scores and comparisons as a terminal shows them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from harness.base.jsonvalues import JsonObject
from harness.base.text import clip, count, dollars, percent, points, some, table
from harness.checks.matching.comparison import Reason
from harness.scoring.check_figures import check_lines
from harness.scoring.records import NOT_ASKED, GradedSample
from harness.scoring.regressions import changes_in_measures, in_a_sentence, rank_by_novelty, regressions, shown
from harness.scoring.selection import selection_lines

_LISTED_FAILURES = 5
_LISTED_GROUPS = 15
_HIDDEN = {
    "kept": "graded as when they were asked, since part of the answer is redacted",
    "doubtful": "graded on REDACTED in place of a value, so the score may be wrong; ask these again",
}
_VERDICTS = {
    "better": "better, by more than noise",
    "worse": "worse, by more than noise",
    "no change": "no change of 5 points or more",
    "too small to tell": "the suite is too small to tell: the interval holds both noise and a real change",
}


def summary_text(summary: JsonObject, results: Sequence[GradedSample]) -> str:
    variants = summary["variants"]
    parts = [headline(summary["baseline"]), _variant_table(variants)]
    parts += [_breakdown(variants, "tools", "tool"), _breakdown(variants, "tags", "tag")]
    ranks = rank_by_novelty(summary["baseline"])
    for name, figures in variants.items():
        own = [result for result in results if result.sample.variant == name]
        news = {case: rank for (variant, case), rank in ranks.items() if variant == name}
        failures = _failures(own, figures, news)
        if notes := [*_notes(figures), *_finding_counts(own), *failures, *selection_lines(figures)]:
            parts.append("\n  ".join([name, *notes]))
    parts += map(comparison_text, [*summary["comparisons"], *summary["baseline"]])
    notes = [redaction_note(summary, "kept"), redaction_note(summary, "doubtful"), missing_tools_note(results)]
    return "\n\n".join(filter(None, [*parts, *notes, "\n".join(unscored_lines(summary))]))


def headline(comparisons: Sequence[JsonObject]) -> str:
    """Empty unless something got worse."""
    phrases = regressions(comparisons)
    if not phrases:
        return ""
    fully_broken = list(dict.fromkeys(case for one in comparisons for case in one["fully_broken"]))
    return in_a_sentence(phrases) + (f"\n  broke: {some(fully_broken, 20)}" if fully_broken else "")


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
    if changes := changes_in_measures(comparison):
        lines.append(f"a sample: {', '.join(changes)}")
    if by_rule := comparison["findings_by_rule"]:
        changes = [f"{rule} {times['base']:,} -> {times['new']:,}" for rule, times in by_rule.items()]
        lines.append(f"findings: {', '.join(changes)}")
    return "\n  ".join(lines)


def redaction_note(summary: JsonObject, grade: str) -> str:
    """Empty unless a sample has that kind of grade."""
    cases = [one["case"] for one in summary["redacted_samples"] if one["grade"] == grade]
    return _note_on(cases, _HIDDEN[grade])


def missing_tools_note(results: Sequence[GradedSample]) -> str:
    """Empty unless a sample that a tool's schema failed has now passed, with no schema to hold it against."""
    cases = [
        one.case.id
        for one in results
        if one.passed and one.case.tools is None and one.sample.earlier_reason == Reason.INVALID_ARGUMENTS
    ]
    return _note_on(cases, "had invalid arguments in the saved run, and pass now only because no --tools were given")


def _note_on(cases: Sequence[str], remark: str) -> str:
    """`cases` has an entry for each sample. The samples are counted, and each case is named once."""
    return f"{remark} ({len(cases):,}): {some(list(dict.fromkeys(cases)))}" if cases else ""


def unscored_lines(summary: JsonObject) -> Iterator[str]:
    """Everything that is in no figure, by name."""
    several = len(summary["variants"]) > 1
    for key, label in [
        ("missing_outputs", "cases with no output"),
        ("unknown_outputs", "outputs with no case"),
    ]:
        if entries := summary[key]:
            yield _unscored_line(label, entries, several)
    for role in dict.fromkeys(one.get("of") for one in summary["provider_failures"]):
        entries = [one for one in summary["provider_failures"] if one.get("of") == role]
        yield _unscored_line(f"failures of the {role}" if role else "provider failures", entries, several)
    errors = list(dict.fromkeys(one["error"] for one in summary["provider_failures"]))
    not_asked = [error for error in errors if error.startswith(NOT_ASKED)]
    for error in [error for error in errors if error not in not_asked][:3] + not_asked:
        yield f"  {clip(error, 400)}"
    if any(error.startswith("HTTP 404") for error in errors):
        yield "  check the model's name and the base URL, and for another API pass --format; `harness doctor` helps"
    for reason in dict.fromkeys(one["reason"] for one in summary["cut_off"]):
        entries = [one for one in summary["cut_off"] if one["reason"] == reason]
        yield _unscored_line(f"replies cut off by {reason}", entries, several)
        if reason == "length":
            yield "  raise the limit, as with --param max_tokens=16000; a model's reasoning counts towards it"


def _unscored_line(label: str, entries: Sequence[JsonObject], names_variants: bool) -> str:
    names = [one["case"] + (f" ({one['variant']})" if names_variants else "") for one in entries]
    return f"{label}, not scored ({len(entries):,}): {some(list(dict.fromkeys(names)))}"


def _variant_table(variants: JsonObject) -> str:
    header = ["variant", "cases", "accuracy", "95% interval", "tool name", "precision", "recall", "abstention"]
    rows = [header, *(_variant_row(name, figures) for name, figures in variants.items())]
    expects_calls = any(figures["name_accuracy"] is not None for figures in variants.values())
    return table(rows if expects_calls else [row[:4] for row in rows])


def _variant_row(name: str, figures: JsonObject) -> list[str]:
    interval = "{:.1%} to {:.1%}".format(*figures["interval"]) if figures["interval"] else "-"
    shares = [figures["name_accuracy"], figures["precision"], figures["recall"], figures["abstention"]["right"]]
    return [name, f"{figures['cases']:,}", percent(figures["accuracy"]), interval, *map(percent, shares)]


def _breakdown(variants: JsonObject, key: str, label: str) -> str:
    """The accuracy of the largest groups, with a column for each variant."""
    sizes: dict[str, int] = {}
    for figures in variants.values():
        for name, group in figures[key].items():
            sizes[name] = max(sizes.get(name, 0), group["cases"])
    largest = sorted((name for name in sizes if sizes[name]), key=lambda name: -sizes[name])
    if len(largest) < 2:
        return ""
    rows = [[label, "cases", *variants]]
    for name in largest[:_LISTED_GROUPS]:
        accuracies = [figures[key].get(name, {}).get("accuracy") for figures in variants.values()]
        rows.append([name, f"{sizes[name]:,}", *map(percent, accuracies)])
    if len(largest) > _LISTED_GROUPS:
        return f"{table(rows)}\nand {count(len(largest) - _LISTED_GROUPS, 'more ' + label)}"
    return table(rows)


def _notes(figures: JsonObject) -> Iterator[str]:
    if (k := len(figures["pass_at_k"])) > 1:
        yield f"pass@{k} {figures['pass_at_k'][str(k)]:.1%}, pass^{k} {figures['pass_hat_k'][str(k)]:.1%}"
    if unstable := figures["unstable"]:
        yield f"unstable ({len(unstable):,}): {some(unstable)}"
    yield from check_lines(figures)
    yield from cost_and_time_lines(figures)
    if figures["provider_failures"]:
        yield count(figures["provider_failures"], "provider failure")
    if figures["cut_off"]:
        yield f"{count(figures['cut_off'], 'sample')} cut off"


def cost_and_time_lines(figures: JsonObject) -> Iterator[str]:
    """Nothing is said of a figure that the run knows nothing about."""
    has_tokens = figures["input_tokens"] or figures["output_tokens"]
    if has_tokens:
        taken, given = (shown("tokens", figures[key]) for key in ("input_tokens", "output_tokens"))
        yield f"tokens: {taken} in, {given} out{_gap(figures, 'tokens')}"
    if cost := figures["cost"]:
        total, mean, median, high = (dollars(cost[key]) for key in ("total", "mean", "p50", "p95"))
        yield f"cost: {total} in all; a sample: mean {mean}, median {median}, 95th percentile {high}"
    elif has_tokens or figures["unpriced_models"] or figures["unknown"]["cost"] < figures["samples"]:
        yield f"cost: unknown for {_part(figures, 'cost')}: {why_cost_is_unknown(figures)}"
    if latency := figures["latency"]:
        gap = _gap(figures, "latency")
        yield f"latency: median {latency['p50']:.2f} s, 95th percentile {latency['p95']:.2f} s{gap}"


def why_cost_is_unknown(figures: JsonObject) -> str:
    if models := figures["unpriced_models"]:
        return f"no price for {some(models)}; the `prices` setting can give one"
    if figures["unknown"]["tokens"]:
        return "token counts are missing"
    return "the outputs name no model, or their token counts do not add up"


def _gap(figures: JsonObject, measure: str) -> str:
    return f"; unknown for {_part(figures, measure)}" if figures["unknown"][measure] else ""


def _part(figures: JsonObject, measure: str) -> str:
    return f"{figures['unknown'][measure]:,} of {count(figures['samples'], 'sample')}"


def _finding_counts(results: Sequence[GradedSample]) -> Iterator[str]:
    counts = Counter((found.severity, found.rule) for result in results for found in result.sample.findings or ())
    for severity in ("error", "warning"):
        by_rule = [f"{times:,} {rule}" for (grade, rule), times in counts.most_common() if grade == severity]
        if by_rule:
            yield f"{severity}s: {', '.join(by_rule)}"


def _failures(results: Sequence[GradedSample], figures: JsonObject, news: dict[str, int]) -> Iterator[str]:
    """The counts by reason, and then the first failure of each of the first few cases, the new ones first."""
    messages: dict[str, str] = {}
    for result in results:
        if failure := result.failure:
            is_by_rule = any(found.rule == failure.reason for found in result.sample.findings or ())
            messages.setdefault(
                result.case.id, f"{failure.reason}: {failure.message}" if is_by_rule else failure.message
            )
    if messages:
        yield "failures: " + ", ".join(f"{times:,} {reason}" for reason, times in figures["reasons"].items())
    for case in sorted(messages, key=lambda case: news.get(case, 0))[:_LISTED_FAILURES]:
        yield clip(f"  {case}: {messages[case]}", 160) + (" (new)" if case in news else "")
    if len(messages) > _LISTED_FAILURES:
        yield f"  and {count(len(messages) - _LISTED_FAILURES, 'more case')}"
