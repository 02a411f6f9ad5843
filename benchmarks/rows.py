"""What is measured, against what, and what the harness is to reach."""

from dataclasses import dataclass, replace
from typing import Literal

SLACK = 1.5
"""How far the cost of one unit may rise at a larger size and still count as flat."""


@dataclass(frozen=True)
class Side:
    label: str
    function: str
    """MODULE:NAME in the folder `sides`."""
    size: int
    environment: str = "harness"


@dataclass(frozen=True)
class Target:
    """Holds one side's cost for a unit of work against another's."""

    ours: Side
    kind: Literal["times faster", "times the time", "times the memory", "ms more", "MB at its peak"]
    other: Side | None
    bound: float


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    targets: tuple[Target, ...]
    inputs: str | None = None
    """The function that writes the files for a size."""
    profiled: str | None = None
    """The same work in one process, where our side starts another."""
    rounds: int = 1
    """Multiplies the repeats, where the difference sought is small beside the noise."""
    scale: float = 1

    @property
    def sides(self) -> list[Side]:
        return list(dict.fromkeys(side for target in self.targets for side in (target.ours, target.other) if side))

    def scaled(self, scale: float) -> "Row":
        return replace(self, scale=scale)

    def size_of(self, side: Side) -> int:
        return max(2, round(side.size * self.scale))


def _growth(work: str, unit: str, function: str, usual: int, inputs: str | None = None) -> Row:
    small, large = (Side(f"{size:,}", function, size) for size in (usual, 10 * usual))
    targets = Target(large, "times the time", small, SLACK), Target(large, "times the memory", small, SLACK)
    return Row(work, unit, targets, inputs)


def _suite(work: str, prefix: str) -> Row:
    ours = Side("harness", f"suite:{prefix}with_harness", 200)
    peer = Side("pytest-recording", f"suite:{prefix}with_pytest_recording", 200, "pytest-recording")
    floor = Side("canned transport", f"suite:{prefix}with_canned_transport", 200, "openai")
    targets = Target(ours, "times faster", peer, 3), Target(ours, "times the time", floor, 4 / 3)
    return Row(work, "test", targets, profiled=f"suite:{prefix}in_this_process")


_REPLAY = Side("harness at 200", "replay:with_harness", 200)
_REPLAY_LONG = Side("harness at 10,000", "replay:with_harness", 10_000)
_SCORERS = (
    Side("harness.score()", "scoring:with_function", 10_000),
    Side("harness score", "scoring:with_command", 10_000),
)
_AGENTEVALS = Side("agentevals", "scoring:with_agentevals", 10_000, "agentevals")
_TOOL_SCORER = Side("tool-scorer", "scoring:with_tool_scorer", 10_000, "tool-scorer")
_TRANSPORTS = (
    Side("model.transport()", "samples:with_transport", 200),
    Side("model.intercept()", "samples:with_intercept", 200),
)
_PYDANTIC_EVALS = Side("pydantic-evals", "samples:with_pydantic_evals", 200, "pydantic-evals")
_INSPECT = Side("inspect-ai", "samples:with_inspect", 200, "inspect-ai")
_LEAN_INSPECT = Side("inspect-ai, no log", "samples:with_lean_inspect", 200, "inspect-ai")
_CHECK = Side("harness check", "logs:with_harness", 1000)
_PYTEST = Side("harness installed", "startup:pytest_run", 2)
_PYTEST_ALONE = Side("pytest alone", "startup:pytest_run", 2, "pytest")

ROWS = {
    "suite": _suite("a pytest suite of 200 recorded tests of 2 to 30 requests", ""),
    "short-suite": _suite("the same, with 2 to 4 requests in a test", "short_"),
    "replay": Row(
        "recorded requests in one cassette",
        "request",
        (Target(_REPLAY_LONG, "times the time", _REPLAY, SLACK),),
        "replay:record",
    ),
    "scoring": Row(
        "10,000 cases of three calls",
        "case",
        (
            *(Target(ours, "times faster", _AGENTEVALS, 10) for ours in _SCORERS),
            *(Target(ours, "times faster", _TOOL_SCORER, 1) for ours in _SCORERS),
        ),
        "scoring:write",
    ),
    "sample": Row(
        "one scripted call, then an answer",
        "sample",
        (
            *(Target(ours, "times faster", _PYDANTIC_EVALS, 2) for ours in _TRANSPORTS),
            *(Target(ours, "times faster", peer, 10) for peer in (_INSPECT, _LEAN_INSPECT) for ours in _TRANSPORTS),
        ),
    ),
    "check": Row(
        "1 GB of JSON Lines",
        "MB",
        (
            Target(_CHECK, "times the time", Side("json.loads", "logs:with_json_loads", 1000), 5),
            Target(_CHECK, "MB at its peak", None, 200),
        ),
        "logs:write",
        profiled="logs:in_this_process",
    ),
    "pytest": Row(
        "a run that does not use the harness",
        "run",
        (
            Target(_PYTEST, "ms more", Side("-p no:harness", "startup:pytest_run_without_harness", 2), 30),
            Target(_PYTEST, "ms more", _PYTEST_ALONE, 30),
            Target(Side("-p no:anyio", "startup:pytest_run_without_anyio", 2), "ms more", _PYTEST_ALONE, 30),
        ),
        rounds=5,
    ),
    "help": Row(
        "harness --help",
        "run",
        (
            Target(
                Side("harness", "startup:harness_help", 30), "times the time", Side("Python", "startup:empty", 30), 5
            ),
        ),
    ),
    "turns": _growth("turns in a scripted conversation", "kB sent", "growth:turns", 20),
    "steps-read": _growth("steps, with the Trace read at each", "step", "growth:steps_read", 40),
    "steps-read-whole": _growth(
        "the same, with the whole history sent", "kB sent", "growth:steps_read_with_history", 40
    ),
    "logged-turns": _growth("turns in a logged conversation", "turn", "growth:logged_turns", 500),
    "tests": _growth("tests in a suite", "test", "growth:tests", 100),
    "cases": _growth("cases in a score run", "case", "scoring:with_command", 5000, "scoring:write"),
    "tasks": _growth("replayed samples of five turns", "sample", "tasks:replayed", 100, "tasks:record"),
    "batch": _growth("calls in a batch", "call", "growth:batch", 500),
    "watched-batch": _growth("calls in a batch, with the tool watched", "call", "growth:watched_batch", 500),
    "broken-batch": _growth("calls in a batch, each answered under a wrong id", "call", "growth:broken_batch", 500),
}
