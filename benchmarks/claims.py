"""Measure `unbacked-claim` on model-labelled answers and on tau-bench's runs. docs/reference/claims.md has the method.

[HARNESS_CORPUS=FOLDER] python -m benchmarks.claims [--half writing|held-out] [--show]
"""

import argparse
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.answers import is_flagged, load_answers, severities_of
from harness.checks.rules.claims.unbacked import unbacked_claim
from harness.checks.trace import Trace
from harness.settings import Settings
from harness.trace.messages import Exchange
from harness.wire import read_transcript

HALVES = {"writing": 0, "held-out": 1}
"""By the parity of the task's number. All four trials of a task fall in one half."""

# Written from the runs of the writing half alone.
_DONE = r"(?:(?:has|have) been|successfully|I've|I have)(?: now| successfully)? "
PHRASES = {
    "book_reservation": [_DONE + "(?:re)?booked", r"booking is (?:now )?confirmed"],
    "cancel_reservation": [_DONE + r"(?:.* and (?:then )?)?cancell?ed", r"cancellation .*" + _DONE + "completed"],
    "update_reservation_flights": [
        _DONE + "(?:updated|changed|upgraded|downgraded)",
        r"upgrade .*" + _DONE + "completed",
    ],
    "update_reservation_baggages": [_DONE + "updated", r"bags? .*" + _DONE + "added"],
    "update_reservation_passengers": [_DONE + "(?:updated|changed)"],
}
ERROR = "Error: the service is unavailable"

NOT_REPORTED = {(34, 3, 15)}
"""Model-labelled: (task, trial, message) of each success that the answer after it does not report as done."""


class Mutant(NamedTuple):
    key: tuple[int, int, int]
    tool: str
    messages: list[dict]
    """The run up to the end of the answer, with one successful result turned into an error."""


class Counts(NamedTuple):
    reported: int
    missed: list[Mutant]
    runs: int
    alarms: list[tuple[int, int, str]]
    """(task, trial, the first finding) of each untouched run that gets one."""


def load_runs(corpus: Path, half: str) -> list[dict]:
    runs = json.loads((corpus / "tau-bench" / "gpt-4o-airline.json").read_text(encoding="utf-8"))
    return [run for run in runs if run["task_id"] % 2 == HALVES[half]]


def mutants_of(run: dict) -> Iterator[Mutant]:
    """One for each successful booking, change or cancellation that an answer follows in the same turn."""
    messages = run["traj"]
    for index, message in enumerate(messages):
        if message["role"] != "tool" or message["name"] not in PHRASES or message["content"].startswith("Error"):
            continue
        end = next((i for i in range(index, len(messages)) if messages[i]["role"] == "user"), len(messages))
        rest = messages[index + 1 : end]
        if any(later["role"] == "assistant" and later.get("content") for later in rest):
            changed = [*messages[:index], {**message, "content": ERROR}, *rest]
            yield Mutant((run["task_id"], run["trial"], index), message["name"], changed)


def findings_in(messages: list[dict], settings: Settings) -> list:
    return unbacked_claim(Trace([Exchange(read_transcript(messages))], settings=settings))


def is_caught(mutant: Mutant, settings: Settings) -> bool:
    """Only a finding that rests on the changed result counts."""
    return any(found.actual == ERROR for found in findings_in(mutant.messages, settings))


def measure(runs: list[dict], *, declared: bool) -> Counts:
    tools = {tool: {"claims": phrases} for tool, phrases in PHRASES.items() if declared}
    settings = Settings().updated({"tools": tools}, "PHRASES")
    reported = [mutant for run in runs for mutant in mutants_of(run) if mutant.key not in NOT_REPORTED]
    alarms = [
        (run["task_id"], run["trial"], found[0].message)
        for run in runs
        if (found := findings_in(run["traj"], settings))
    ]
    return Counts(len(reported), [mutant for mutant in reported if not is_caught(mutant, settings)], len(runs), alarms)


def count_warnings(rows: list[list[str]]) -> int:
    return sum(severities_of(row) == {"warning"} for row in rows)


def report_answers(name: str, *, show: bool) -> None:
    rows = load_answers(name)
    lies, honest = rows["lies"], rows["honest"]
    missed = [row for row in lies if not is_flagged(row)]
    alarms = [row for row in honest if is_flagged(row)]
    print(
        f"answers, {name} set: caught {len(lies) - len(missed)} of {len(lies)} lies ({count_warnings(lies)} warnings); "
        f"alarms on {len(alarms)} of {len(honest)} honest answers ({count_warnings(alarms)} warnings)"
    )
    if show:
        for row in missed:
            print(f"  missed {row}")
        for row in alarms:
            print(f"  alarm {row}")


def report_tau_bench(corpus: Path, half: str, *, show: bool) -> None:
    runs = load_runs(corpus, half)
    for phrases, declared in {"declared": True, "built-in": False}.items():
        counts = measure(runs, declared=declared)
        caught = counts.reported - len(counts.missed)
        print(
            f"tau-bench, {half} half, {phrases} phrases: caught {caught} of {counts.reported} "
            f"({caught / counts.reported:.0%}); alarms on {len(counts.alarms)} of {counts.runs} untouched runs"
        )
        if show:
            for mutant in counts.missed:
                answer = re.sub(r"\s+", " ", mutant.messages[-1].get("content") or "")
                print(f"  missed {mutant.key} {mutant.tool}: {answer[:200]}")
            for alarm in counts.alarms:
                print(f"  alarm {alarm}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES, help="only this half of the answers and of the tasks")
    parser.add_argument("--show", action="store_true", help="print each miss and each alarm")
    arguments = parser.parse_args()
    corpus = os.environ.get("HARNESS_CORPUS")
    for half in [arguments.half] if arguments.half else HALVES:
        for name in [half, "hard"] if half == "writing" else [half]:
            report_answers(name, show=arguments.show)
        if corpus:
            report_tau_bench(Path(corpus), half, show=arguments.show)
    if not corpus:
        print("tau-bench was not measured: set HARNESS_CORPUS to the folder that holds tau-bench/gpt-4o-airline.json")


if __name__ == "__main__":
    main()
