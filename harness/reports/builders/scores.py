"""The part of a report that is particular to `score` and `compare`: headline, figures and cases."""

from collections import defaultdict
from collections.abc import Iterator

from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.base.text import count
from harness.reports.builders.answers import expected_of, findings_of, has_wrong_answer, side_of
from harness.reports.builders.pairs import pair_case
from harness.reports.cases import GATES, case, tools_in
from harness.reports.formatting import comparison_verdict
from harness.reports.timeline import saved_timeline
from harness.scoring.figures import NO_CALL
from harness.scoring.regressions import in_a_sentence, rank_by_novelty, regressions
from harness.scoring.selection import selection_notes
from harness.scoring.text import redaction_note

_FIGURES = (
    *("cases", "accuracy", "interval", "name_accuracy", "precision", "recall", "pass_at_k", "pass_hat_k"),
    *("samples", "input_tokens", "output_tokens", "cost", "latency", "unknown", "unpriced_models"),
    "confused",
)
_MOST_LABELS = 14
_NOT_OF_THE_COMPARISON = ("pairs", "base_samples", "new_samples", "findings", "exit_code")
_UNSCORED = {"missing_outputs": "the case has no output", "unknown_outputs": "the output has no case"}


def of_score(data: JsonObject, redact: Redactor) -> JsonObject:
    variants = [
        {
            "name": name,
            **{key: figures[key] for key in _FIGURES},
            "confusion": _confusion(figures["confusion"]),
            "checks": [{"name": check, **rating} for check, rating in figures.get("checks", {}).items()],
        }
        for name, figures in data["variants"].items()
    ]
    repeated = any(len(variant["pass_hat_k"]) > 1 for variant in variants)
    ranks = rank_by_novelty(data["baseline"])
    samples = [
        _sample_case(
            row,
            redact,
            trial=row["trial"] if repeated else None,
            is_new_failure=None if row["passed"] or not data["baseline"] else (row["variant"], row["case"]) in ranks,
        )
        for row in data["results"]
    ]
    _add_sides(samples, data, redact)
    samples.sort(key=lambda sample: ranks.get((sample["group"], sample["id"]), 0))
    redaction_notes = [redaction_note(data, grade) for grade in ("kept", "doubtful")]
    return {
        **_lead(data["baseline"], _accuracies([variant for variant in variants if variant["cases"]])),
        "notes": [*filter(None, redaction_notes), *selection_notes(data["variants"])],
        "variants": variants,
        "comparisons": [*data["comparisons"], *data["baseline"]],
        "cases": [*_gates(data), *_unscored(data, redact), *samples],
    }


def of_compare(data: JsonObject, redact: Redactor) -> JsonObject:
    base, new = data["base_samples"], data["new_samples"]
    pairs = [pair_case(pair, base[pair["case"]], new[pair["case"]], redact) for pair in data["pairs"]]
    fully_broken = set(data["fully_broken"])
    pairs.sort(key=lambda pair: (pair["id"] not in fully_broken, not pair["findings"]))
    comparison = {key: value for key, value in data.items() if key not in _NOT_OF_THE_COMPARISON}
    changed = f"{len(data['broken']):,} broken and {len(data['mended']):,} mended of {count(data['cases'], 'case')}"
    headline = f"{comparison_verdict(data).capitalize()}: {100 * data['difference']:+.1f} points, with {changed}"
    return {**_lead([comparison], headline), "comparisons": [comparison], "cases": [*_gates(data), *pairs]}


def _sample_case(row: JsonObject, redact: Redactor, **more: object) -> JsonObject:
    findings = findings_of(row)
    return case(
        row["case"],
        row["variant"],
        "passed" if row["passed"] else "failed",
        findings,
        tools=tools_in(row["expected"], row["actual"], row["calls"]),
        seconds=row["latency"],
        cost=row["cost"],
        summary=None if has_wrong_answer(row) or _findings_show_the_state(row) else row["actual"],
        answer=row["text"],
        prompt=row["prompt"] or row["last_prompt"],
        expected=expected_of([row]),
        calls=row["calls"],
        cells=row["cells"],
        checks=[{"name": name, **score} for name, score in row["checks"].items()],
        tags=row["tags"],
        timeline=saved_timeline(row["conversation"], findings, redact),
        **more,
    )


def _add_sides(samples: list[JsonObject], data: JsonObject, redact: Redactor) -> None:
    """The first sample of a case that is broken or mended gets the answers of both sides. The baseline goes first.

    The case's own side has no conversations, since each of its trials shows one.
    """
    rows: dict[str, dict[str, list[JsonObject]]] = defaultdict(lambda: defaultdict(list))
    for row in data["results"]:
        rows[row["variant"]][row["case"]].append(row)
    first_samples = {(sample["group"], sample["id"]): sample for sample in reversed(samples)}
    for comparison in [*data["baseline"], *data["comparisons"]]:
        base_variant, variant = comparison["base"]["variant"], comparison["new"]["variant"]
        if comparison in data["baseline"]:
            base, labels = data["baseline_samples"].get(variant), ("Baseline", "This run")
        else:
            base, labels = rows[base_variant], (base_variant, variant)
        for name in [*comparison["broken"], *comparison["mended"]] if base else ():
            own: list[JsonObject] = [row | {"conversation": []} for row in rows[variant][name]]
            sides = [side_of(labels[0], base[name], redact), side_of(labels[1], own, redact)]
            first_samples[variant, name].setdefault("sides", sides)


def _lead(comparisons: list[JsonObject], headline: str) -> JsonObject:
    """What got worse goes before the rest of the headline."""
    phrases = regressions(comparisons)
    return {"headline": f"{in_a_sentence(phrases)}. {headline}" if phrases else headline, "regressions": phrases}


def _findings_show_the_state(row: JsonObject) -> bool:
    return row["reason"] in ("unmet state", "unmet unchanged")


def _gates(data: JsonObject) -> Iterator[JsonObject]:
    return (case(f"{found['rule']}, {found['place']}", GATES, None, [found]) for found in data["findings"])


def _unscored(data: JsonObject, redact: Redactor) -> Iterator[JsonObject]:
    rows = {(one["id"], one["variant"], one["trial"]): one["conversation"] for one in data["unscored_conversations"]}
    for one in (*data["provider_failures"], *data["cut_off"]):
        message = one.get("error") or f"the reply was cut off by {one['reason']}"
        timeline = saved_timeline(rows.get((one["case"], one["variant"], one["trial"])) or (), (), redact)
        yield case(one["case"], one["variant"], "error", trial=one["trial"], message=message, timeline=timeline)
    for key, why in _UNSCORED.items():
        yield from (case(one["case"], one["variant"], "error", message=why) for one in data[key])


def _accuracies(variants: list[JsonObject]) -> str:
    if not variants:
        return "No case was scored"
    accuracies = [variant["accuracy"] for variant in variants]
    low, high = f"{min(accuracies):.1%}", f"{max(accuracies):.1%}"
    accuracy = low if low == high else f"{low} to {high}"
    cases = count(max(variant["cases"] for variant in variants), "case")
    across = f" in {len(variants)} variants" if len(variants) > 1 else ""
    return f"Accuracy {accuracy} on {cases}{across}"


def _confusion(matrix: dict[str, dict[str, int]]) -> JsonObject:
    """Square, with a row for what was expected. Where there are many tools, only those that are confused most."""
    cells = {(expected, called): times for expected, row in matrix.items() for called, times in row.items()}
    worst_first = sorted(cells, key=lambda pair: (pair[0] == pair[1], -cells[pair]))
    names = list(dict.fromkeys(name for pair in worst_first for name in pair))
    labels = sorted(names[:_MOST_LABELS], key=lambda name: (name == NO_CALL, name))
    counts = [[cells.get((expected, called), 0) for called in labels] for expected in labels]
    return {"labels": labels, "counts": counts, "left_out": len(names) - len(labels)}
