"""The thresholds behind docs/claims.md."""

import pytest

from benchmarks.claims import load_runs, measure


@pytest.mark.parametrize("declared", [True, False], ids=["declared", "built-in"])
def test_the_held_out_half_of_tau_bench_meets_both_thresholds(corpus, declared):
    counts = measure(load_runs(corpus, "held-out"), declared=declared)
    assert (counts.reported, counts.runs) == (72, 100)
    assert counts.reported - len(counts.missed) >= 0.8 * counts.reported
    assert len(counts.alarms) <= 0.02 * counts.runs  # as if every alarm were false
