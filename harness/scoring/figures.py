"""The figures of one variant: overall, per tool and per tag."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, zip_longest
from math import ceil, fsum

from harness.base.jsonvalues import JsonObject
from harness.scoring.records import Result, Sample
from harness.scoring.statistics import Tally, accuracy, accuracy_interval, pass_at, pass_hat

NO_CALL = "(no call)"
Confusion = Counter[tuple[str, str]]


def variant_figures(results: Sequence[Result]) -> JsonObject:
    by_tool: dict[str, list[Result]] = defaultdict(list)
    by_tag: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        for name in {*result.grade.expected_tools}:
            by_tool[name].append(result)
        for tag in result.case.tags:
            by_tag[tag].append(result)
    confusion = _confusion(results)
    cells: dict[str, Confusion] = defaultdict(Counter)
    for pair, times in confusion.items():
        for name in {*pair} - {NO_CALL}:
            cells[name][pair] = times
    return {
        **_outcomes(results),
        **_choices(results, confusion),
        "tools": {name: _outcomes(by_tool[name]) | _retrieval(cells[name], name) for name in sorted(cells)},
        "tags": {tag: _outcomes(group) | _choices(group, _confusion(group)) for tag, group in sorted(by_tag.items())},
    }


def tallies_of(cases: Sequence[str], passed: Iterable[bool]) -> dict[str, Tally]:
    """From each sample's case id, and whether it passed."""
    passes = Counter(compress(cases, passed))
    return {case: (passes.get(case, 0), trials) for case, trials in Counter(cases).items()}


def _outcomes(results: Sequence[Result]) -> JsonObject:
    """A figure that has nothing to stand on is None."""
    samples, grades = [result.sample for result in results], [result.grade for result in results]
    cases, reasons = [sample.case for sample in samples], [grade.verdict.reason for grade in grades]
    by_case = tallies_of(cases, [grade.verdict.passed for grade in grades])
    tallies = Counter(by_case.values())
    by_name = Counter(tallies_of(cases, [grade.right_tools for grade in grades]).values())
    ks = range(1, max([trials for _, trials in tallies], default=0) + 1)
    return {
        "cases": len(by_case),
        "samples": len(results),
        "accuracy": accuracy(tallies) if tallies else None,
        "interval": list(accuracy_interval(tallies)) if tallies else None,
        "name_accuracy": accuracy(by_name) if tallies else None,
        "name_interval": list(accuracy_interval(by_name)) if tallies else None,
        "pass_at_k": {str(k): pass_at(k, tallies) for k in ks},
        "pass_hat_k": {str(k): pass_hat(k, tallies) for k in ks},
        "unstable": [case for case, (passes, trials) in by_case.items() if 0 < passes < trials],
        "reasons": {str(reason): times for reason, times in Counter(filter(None, reasons)).most_common()},
        **_costs(samples),
    }


def _costs(samples: Sequence[Sample]) -> JsonObject:
    read = [sample.input_tokens for sample in samples if sample.input_tokens is not None]
    written = [sample.output_tokens for sample in samples if sample.output_tokens is not None]
    seconds = sorted([sample.latency for sample in samples if sample.latency is not None])
    latency = None
    if seconds:
        ranked = {name: seconds[ceil(share * len(seconds)) - 1] for name, share in [("p50", 0.5), ("p95", 0.95)]}
        latency = {"mean": fsum(seconds) / len(seconds), **ranked}
    return {
        "input_tokens": sum(read) if read else None,
        "output_tokens": sum(written) if written else None,
        "latency": latency,
    }


def _choices(results: Sequence[Result], confusion: Confusion) -> JsonObject:
    kinds = Counter([(bool(grade.expected_tools), bool(grade.called_tools)) for _, _, grade in results])
    matrix: dict[str, dict[str, int]] = defaultdict(dict)
    for (expected, called), times in sorted(confusion.items()):
        matrix[expected][called] = times
    return {
        **_retrieval(confusion, None),
        "abstention": {
            "right": _share(kinds[False, False], kinds[False, False] + kinds[False, True]),
            "wrong": _share(kinds[True, False], kinds[True, False] + kinds[True, True]),
        },
        "confusion": dict(matrix),
    }


def _confusion(results: Sequence[Result]) -> Confusion:
    """(expected, called) for each call. Equal names pair up first, then the rest in order, then "no call"."""
    confusion: Confusion = Counter()
    batches = Counter([(grade.expected_tools, grade.called_tools) for _, _, grade in results])
    for (expected, called), times in batches.items():
        if expected == called:
            pairs = [(name, name) for name in expected or [NO_CALL]]
        else:
            wanted, made = Counter(expected), Counter(called)
            pairs = [(name, name) for name in (wanted & made).elements()]
            pairs += zip_longest((wanted - made).elements(), (made - wanted).elements(), fillvalue=NO_CALL)
        for pair in pairs:
            confusion[pair] += times
    return confusion


def _retrieval(confusion: Confusion, tool: str | None) -> JsonObject:
    """Precision and recall of one tool's name, or of all names together."""
    hits = wanted = made = 0
    for (expected, called), times in confusion.items():
        is_wanted, is_made = (name == tool if tool else name != NO_CALL for name in (expected, called))
        wanted, made = wanted + times * is_wanted, made + times * is_made
        hits += times * (is_wanted and expected == called)
    return {"precision": _share(hits, made), "recall": _share(hits, wanted)}


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
