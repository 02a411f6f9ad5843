"""The figures of one variant: overall, per tool and per tag."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, zip_longest
from math import ceil, fsum
from typing import NamedTuple

from harness.base.jsonvalues import JsonObject
from harness.scoring.records import GradedSample
from harness.scoring.statistics import PassCount, accuracy, accuracy_interval, pass_at, pass_hat

NO_CALL = "(no call)"
Confusion = Counter[tuple[str, str]]


class _SampleRow(NamedTuple):
    """What the figures need of a result, flat, so that a group turns into columns in one step."""

    case: str
    passed: bool
    right_tools: bool
    reason: str | None
    input_tokens: int | None
    output_tokens: int | None
    latency: float | None
    expected_tools: tuple[str, ...]
    called_tools: tuple[str, ...]


def variant_figures(results: Sequence[GradedSample]) -> JsonObject:
    rows: list[_SampleRow] = []
    by_tool: dict[str, list[_SampleRow]] = defaultdict(list)
    by_tag: dict[str, list[_SampleRow]] = defaultdict(list)
    for case, sample, (verdict, right_tools, expected, called) in results:
        costs = sample.input_tokens, sample.output_tokens, sample.latency
        rows.append(row := _SampleRow(case.id, verdict.passed, right_tools, verdict.reason, *costs, expected, called))
        for name in {*expected}:
            by_tool[name].append(row)
        for tag in case.tags:
            by_tag[tag].append(row)
    confusion = _confusion(rows)
    cells: dict[str, Confusion] = defaultdict(Counter)
    for pair, times in confusion.items():
        for name in {*pair} - {NO_CALL}:
            cells[name][pair] = times
    return {
        **_outcomes(rows),
        **_choices(rows, confusion),
        "tools": {name: _outcomes(by_tool[name]) | _retrieval(cells[name], name) for name in sorted(cells)},
        "tags": {tag: _outcomes(group) | _choices(group, _confusion(group)) for tag, group in sorted(by_tag.items())},
    }


def tallies_of(cases: Sequence[str], passed: Iterable[bool]) -> dict[str, PassCount]:
    """From each sample's case id, and whether it passed."""
    passes = Counter(compress(cases, passed))
    return {case: (passes.get(case, 0), trials) for case, trials in Counter(cases).items()}


def _outcomes(rows: Sequence[_SampleRow]) -> JsonObject:
    """A figure that has nothing to stand on is None."""
    columns = list(zip(*rows, strict=True)) or [()] * len(_SampleRow._fields)
    cases, passed, right_tools, reasons, read, written, seconds, *_ = columns
    by_case = tallies_of(cases, passed)
    tallies, by_name = Counter(by_case.values()), Counter(tallies_of(cases, right_tools).values())
    ks = range(1, max([trials for _, trials in tallies], default=0) + 1)
    return {
        "cases": len(by_case),
        "samples": len(rows),
        "accuracy": accuracy(tallies) if tallies else None,
        "interval": list(accuracy_interval(tallies)) if tallies else None,
        "name_accuracy": accuracy(by_name) if tallies else None,
        "name_interval": list(accuracy_interval(by_name)) if tallies else None,
        "pass_at_k": {str(k): pass_at(k, tallies) for k in ks},
        "pass_hat_k": {str(k): pass_hat(k, tallies) for k in ks},
        "unstable": [case for case, (passes, trials) in by_case.items() if 0 < passes < trials],
        "reasons": {str(reason): times for reason, times in Counter(filter(None, reasons)).most_common()},
        "input_tokens": _total(read),
        "output_tokens": _total(written),
        "latency": _latency(sorted([one for one in seconds if one is not None])),
    }


def _total(counts: Sequence[int | None]) -> int | None:
    return sum(filter(None, counts)) if counts.count(None) < len(counts) else None


def _latency(seconds: Sequence[float]) -> JsonObject | None:
    if not seconds:
        return None
    ranked = {name: seconds[ceil(share * len(seconds)) - 1] for name, share in [("p50", 0.5), ("p95", 0.95)]}
    return {"mean": fsum(seconds) / len(seconds), **ranked}


def _choices(rows: Sequence[_SampleRow], confusion: Confusion) -> JsonObject:
    kinds = Counter([(bool(row.expected_tools), bool(row.called_tools)) for row in rows])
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


def _confusion(rows: Sequence[_SampleRow]) -> Confusion:
    """(expected, called) for each call. Equal names pair up first, then the rest in order, then "no call"."""
    confusion: Confusion = Counter()
    batches = Counter([(row.expected_tools, row.called_tools) for row in rows])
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
