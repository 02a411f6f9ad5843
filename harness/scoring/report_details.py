"""What a report shows of a run beyond its summary: every sample, and the answers of the run that it is held against."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from harness.base.jsonvalues import JsonObject
from harness.checks.matching import describe
from harness.scoring.conversations import conversation_row, saved_conversations
from harness.scoring.figures import pair_tools
from harness.scoring.findings import read_findings
from harness.scoring.records import GradedSample
from harness.scoring.results import ScoreRun
from harness.scoring.selection import last_prompt
from harness.scoring.store import saved_calls, saved_prompts, scored_rows
from harness.trace.messages import Call


def score_details(run: ScoreRun) -> JsonObject:
    rows = replace(run, results=run.saved).rows()
    return {
        "results": [row | _choices(result) for row, result in zip(rows, run.saved, strict=True)],
        "unscored_conversations": list(map(conversation_row, run.unscored)),
        "baseline_samples": {
            comparison["new"]["variant"]: saved_samples(comparison["base"])
            for comparison in run.summary["baseline"]
            if not _was_replaced(Path(comparison["base"]["run"]), run)
        },
    }


def saved_samples(side: JsonObject) -> dict[str, list[JsonObject]]:
    """The samples of one side of a comparison, by case. They have the keys of a row of `score_details`."""
    folder = Path(side["run"])
    prompts, conversations = saved_prompts(folder), saved_conversations(folder)
    by_case = defaultdict(list)
    for row in scored_rows(folder):
        if row["variant"] == side["variant"]:
            sample = {key: str(row.get(key) or "") for key in ("reason", "message", "expected", "actual", "text")}
            details = {
                "passed": row["passed"],
                "prompt": str(row.get("prompt") or prompts.get(row["case"], "")),
                "calls": _in_full(saved_calls(row)),
                "findings": [found.to_json() for found in read_findings(row.get("findings")) or ()],
                "conversation": conversations.get((row["case"], row["variant"], row.get("trial")), []),
            }
            by_case[row["case"]].append(sample | details)
    return by_case


def _was_replaced(baseline: Path, run: ScoreRun) -> bool:
    return run.folder is not None and baseline.resolve() == run.folder.resolve()


def _choices(result: GradedSample) -> JsonObject:
    """`cells` are the sample's places in the confusion matrix."""
    cells = pair_tools(result.expected_tools, result.called_tools) if result.case.expects_calls else []
    choices = {"calls": _in_full(result.sample.calls), "cells": cells, "last_prompt": last_prompt(result.case)}
    has_own_expectation = result.case.task and result.failure
    return choices if has_own_expectation else choices | {"expected": result.answer_key}


def _in_full(calls: Iterable[Call]) -> str:
    return "\n".join(describe(call, limit=sys.maxsize) for call in calls)
