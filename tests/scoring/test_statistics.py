import json
import random
from collections import Counter
from fractions import Fraction

import pytest

import harness
from harness.scoring import statistics
from harness.scoring.statistics import difference_interval, paired_p_value


def accuracy_interval(tallies):
    return statistics.accuracy_interval(Counter(tallies))


@pytest.mark.parametrize(("passes", "cases"), [(0, 1), (0, 10), (10, 10), (7, 10), (81, 263), (9_999, 10_000)])
def test_wilson_agrees_with_scipy(passes, cases):
    from scipy.stats import binomtest

    tallies = [(1, 1)] * passes + [(0, 1)] * (cases - passes)
    assert accuracy_interval(tallies) == pytest.approx(tuple(binomtest(passes, cases).proportion_ci(method="wilson")))


def test_repeats_that_agree_do_not_shrink_the_interval():
    assert accuracy_interval([(8, 8)] * 7 + [(0, 8)] * 3) == accuracy_interval([(1, 1)] * 7 + [(0, 1)] * 3)
    assert accuracy_interval([(8, 8)] * 10) == accuracy_interval([(1, 1)] * 10)


@pytest.mark.parametrize(("broken", "mended"), [(0, 0), (0, 5), (6, 0), (3, 3), (12, 4), (1500, 1620)])
def test_mcnemar_and_the_interval_agree_with_statsmodels(broken, mended):
    from statsmodels.stats.contingency_tables import mcnemar
    from statsmodels.stats.weightstats import zconfint

    changes = [-1] * broken + [1] * mended + [0] * 20
    differences = list(map(Fraction, changes))
    assert paired_p_value(differences) == pytest.approx(mcnemar([[10, broken], [mended, 10]], exact=True).pvalue)
    assert difference_interval(differences) == pytest.approx(zconfint([*changes, 1, -1], ddof=0))


@pytest.mark.parametrize("seed", range(4))
def test_the_paired_test_over_repeats_agrees_with_scipy(seed):
    from scipy.stats import permutation_test

    draw = random.Random(seed).randint
    differences = [Fraction(draw(1, 4), 4) - Fraction(draw(0, 3), 3) for _ in range(10)]
    twelfths = [float(12 * difference) for difference in differences]
    exact = permutation_test([twelfths], lambda data, axis: data.sum(axis=axis), permutation_type="samples")
    assert paired_p_value(differences) == pytest.approx(exact.pvalue)


def test_the_normal_limit_joins_the_exact_test(monkeypatch):
    draw = random.Random(0).randint
    differences = [Fraction(draw(-5, 5), 5) for _ in range(400)] + [Fraction(1)] * 20
    exact = paired_p_value(differences)
    monkeypatch.setattr(statistics, "_EXACT_STEPS", 0)
    limit = paired_p_value(differences)
    assert limit != exact and limit == pytest.approx(exact, rel=0.03)


@pytest.mark.parametrize("concentration", [0.3, 1, 5], ids=["strongly", "clearly", "weakly"])
def test_coverage_with_correlated_repeats(concentration):
    """Each case has a chance of its own, drawn around 0.7, so its five repeats are correlated."""
    draw = random.Random(7)
    runs, covered, naive, paired, alarms = 1500, 0, 0, 0, 0
    for _ in range(runs):
        chances = [draw.betavariate(0.7 * concentration, 0.3 * concentration) for _ in range(50)]
        base, same, worse = ([sum(draw.random() < p * f for _ in range(5)) for p in chances] for f in (1, 1, 0.8))
        low, high = accuracy_interval([(passes, 5) for passes in base])
        covered += low <= 0.7 <= high
        low, high = statistics.wilson(sum(base) / 250, 250)
        naive += low <= 0.7 <= high
        low, high = difference_interval([Fraction(new - old, 5) for old, new in zip(base, worse, strict=True)])
        paired += low <= -0.14 <= high
        alarms += paired_p_value([Fraction(new - old, 5) for old, new in zip(base, same, strict=True)]) < 0.05
    assert 0.93 <= covered / runs <= 0.97
    assert naive / runs < 0.9
    assert paired / runs >= 0.95
    assert alarms / runs <= 0.05


def test_tau_bench_figures(corpus):
    runs = json.loads((corpus / "tau-bench/gpt-4o-airline.json").read_text(encoding="utf-8"))
    cases = [{"id": task, "prompt": "-", "expect": ["solved"]} for task in {run["task_id"] for run in runs}]
    outputs = [
        {"id": run["task_id"], "trial": run["trial"], "tool_calls": [{"name": "solved"}] * int(run["reward"])}
        for run in runs
    ]
    figures = harness.score(cases, outputs=outputs).attrs["variants"]["default"]
    assert [round(share, 3) for share in figures["pass_hat_k"].values()] == [0.420, 0.273, 0.220, 0.200]
    assert [round(share, 3) for share in figures["pass_at_k"].values()] == [0.420, 0.567, 0.660, 0.720]
