"""`harness.score` and `harness.compare`: the two commands as functions that give pandas frames."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from harness.base.errors import MISUSED, ProviderError, UsageError
from harness.base.jsonvalues import JsonObject
from harness.checks.findings import Finding, errors_in, require
from harness.checks.observing import noting_in
from harness.scoring.compare_run import run_compare
from harness.scoring.comparison import paired_rows
from harness.scoring.gates import exit_code_for, has_gate
from harness.scoring.options import ScoreOptions
from harness.scoring.run import run_score
from harness.scoring.selection import left_out_notes
from harness.scoring.text import missing_tools_note, redaction_note, unscored_lines

if TYPE_CHECKING:
    from pandas import DataFrame


def score(cases: Path | str | Sequence[JsonObject], **options: Unpack[ScoreOptions]) -> "DataFrame":
    """Score a model's or an agent's tool selection on a file or a list of cases.

    Returns a DataFrame with one row for each scored sample, whose `attrs` hold what `harness score --json` prints.
    `ScoreOptions` explains the keywords. Nothing is written without `out` or `record`. A sample passes if its calls
    are right and none of its `findings` is an error.

    Raises CheckFailed if a gate is not met, and UsageError if one cannot be checked or if cases and outputs do not pair
    up. Provider failures and cut-off replies are a warning, but raise ProviderError if there is a gate or if nothing
    was scored.
    """
    __tracebackhide__ = True
    import pandas

    with noting_in(None):  # a sample may fail in a test that passes, so it is no coverage
        run = run_score(cases, options)
    unscored = "\n".join(unscored_lines(run.summary))
    if run.summary["missing_outputs"] or run.summary["unknown_outputs"]:
        raise UsageError(unscored)
    if unscored and (has_gate(options) or not run.results):
        raise ProviderError(unscored)
    _raise_or_warn(run.findings)
    if unscored:
        warnings.warn(unscored, stacklevel=2)
    notes = [redaction_note(run.summary, "doubtful"), missing_tools_note(run.results)]
    for note in filter(None, [*notes, *left_out_notes(run.summary["variants"])]):
        warnings.warn(note, stacklevel=2)
    frame = pandas.DataFrame(run.columns())
    frame.attrs.update(run.summary.items())
    return frame


def compare(
    base: "Path | str | DataFrame",
    new: "Path | str | DataFrame",
    *,
    variants: tuple[str, str] | None = None,
    fail_on_drop: bool = False,
    max_broken: int | None = None,
    max_cost_ratio: float | None = None,
    max_latency_ratio: float | None = None,
) -> "DataFrame":
    """Compare two score runs, given as folders or DataFrames, case by case.

    Returns a DataFrame with one row for each case, whose `attrs` hold what `harness compare --json` prints.
    `variants` names the base's variant and the new run's, where a run holds several. With `fail_on_drop`, a significant
    drop raises CheckFailed. The other gates are those of `score`, with `base` as the baseline.
    """
    __tracebackhide__ = True
    import pandas

    gates = {
        "fail_on_drop": fail_on_drop,
        "max_broken": max_broken,
        "max_cost_ratio": max_cost_ratio,
        "max_latency_ratio": max_latency_ratio,
    }
    run = run_compare(base, new, variants, gates)
    _raise_or_warn(run.findings)
    frame = pandas.DataFrame(paired_rows(run.base, run.new))
    frame.attrs.update(run.comparison.items())
    return frame


def _raise_or_warn(gates: list[Finding]) -> None:
    """The `rules` setting may have made a gate a warning."""
    __tracebackhide__ = True
    if exit_code_for(gates) == MISUSED:
        raise UsageError("\n\n".join(map(str, errors_in(gates))))
    require(errors_in(gates))
    for found in gates:
        warnings.warn(str(found), stacklevel=3)
