"""What is measured, against what, and what the harness is to reach."""

from dataclasses import dataclass, replace
from typing import Literal

from benchmarks.environments import CHECKOUT
from harness.gauntlet.trials import TRIALS
from harness.wire.formats import all_formats

SLACK = 1.5
"""How far the cost of one unit may rise at a larger size and still count as flat."""


@dataclass(frozen=True)
class Side:
    label: str
    function: str
    """MODULE:NAME in the folder `sides`."""
    size: int
    environment: str = "harness"
    arguments: tuple[str, ...] = ()
    """For the function, after its size and its meter."""


@dataclass(frozen=True)
class Target:
    """Holds one side's cost against another's, or against a fixed bound."""

    ours: Side
    kind: Literal["times faster", "times the time", "times the memory", "ms more", "seconds", "MB at its peak"]
    other: Side | None
    bound: float

    @property
    def is_floor(self) -> bool:
        return self.kind == "times faster"

    def is_met_by(self, figure: float) -> bool:
        return figure >= self.bound if self.is_floor else figure <= self.bound


@dataclass(frozen=True)
class Row:
    section: str
    work: str
    targets: tuple[Target, ...]
    inputs: str | None = None
    """The function that writes the files for a size."""
    profiled: str | None = None
    """The same work in one process, where our side starts another."""
    per_unit: bool = False
    """Whether a side's cost is divided by its units of work."""
    clock: Literal["cpu", "wall"] = "cpu"
    repeats: int = 3
    """Fewer where one run is long enough to be steady, and more where the difference sought is small."""
    scale: float = 1

    @property
    def sides(self) -> list[Side]:
        return list(dict.fromkeys(side for target in self.targets for side in (target.ours, target.other) if side))

    def scaled(self, scale: float) -> "Row":
        return replace(self, scale=scale)

    def size_of(self, side: Side) -> int:
        return max(2, round(side.size * self.scale))


def _suite(work: str, prefix: str) -> Row:
    ours = Side("harness", f"suite:{prefix}with_harness", 200)
    peer = Side("pytest-recording", f"suite:{prefix}with_pytest_recording", 200, "pytest-recording")
    floor = Side("the SDK on a canned transport", f"suite:{prefix}with_canned_transport", 200, "openai")
    targets = Target(ours, "times faster", peer, 3), Target(ours, "times the time", floor, 4 / 3)
    return Row("Replay", work, targets, profiled=f"suite:{prefix}in_this_process")


def _loopback(format: str, title: str, delivery: str) -> Row:
    ours = Side("harness", "loopback:with_harness", 600, arguments=(format, delivery))
    peer = Side("aimock", "loopback:with_aimock", 600, "aimock", (format, delivery))
    return Row(
        "The loopback server",
        f"{title}, {delivery}",
        (Target(ours, "times faster", peer, 1),),
        profiled="loopback:in_this_process",
        per_unit=True,
        clock="wall",
    )


def _growth(work: str, function: str, usual: int, inputs: str | None = None) -> Row:
    small, large = (Side(f"{size:,}", function, size) for size in (usual, 10 * usual))
    targets = Target(large, "times the time", small, SLACK), Target(large, "times the memory", small, SLACK)
    return Row("Growth", work, targets, inputs, per_unit=True)


_SCORERS = (
    Side("`harness.score()`", "scoring:with_function", 10_000),
    Side("`harness score`", "scoring:with_command", 10_000),
)
_AGENTEVALS = Side("agentevals", "scoring:with_agentevals", 10_000, "agentevals")
_TOOL_SCORER = Side("tool-scorer", "scoring:with_tool_scorer", 10_000, "tool-scorer")
_TRANSPORTS = (
    Side("`model.transport()`", "samples:with_transport", 200),
    Side("`model.intercept()`", "samples:with_intercept", 200),
)
_PYDANTIC_EVALS = Side("pydantic-evals", "samples:with_pydantic_evals", 200, "pydantic-evals")
_INSPECT = Side("inspect-ai", "samples:with_inspect", 200, "inspect-ai")
_LEAN_INSPECT = Side("inspect-ai without its log", "samples:with_lean_inspect", 200, "inspect-ai")
_CHECK = Side("harness", "logs:with_harness", 1000)
_GAUNTLET = Side("harness", "gauntlet:played", len(TRIALS))
_STARTS = Side("only starting the agent as often", "gauntlet:only_started", len(TRIALS))
_PYTEST = Side("harness", "startup:pytest_run", 2)
_PYTEST_WITHOUT = Side("`-p no:harness`", "startup:pytest_run_without_harness", 2)
_HELP = Side("harness", "startup:harness_help", 30)

ROWS = {
    "suite": _suite("A pytest suite of 200 recorded tests of 2 to 30 requests", ""),
    "short-suite": _suite("The same suite with 2 to 4 requests in a test", "short_"),
    **{
        f"loopback/{format.name}-{delivery}": _loopback(format.name, format.title, delivery)
        for format in all_formats()
        for delivery in ("plain", "streamed")
        if (format.name, delivery) != ("bedrock-anthropic", "streamed")  # aimock does not wrap its events as AWS does
    },
    "scoring": Row(
        "Evaluation",
        "Scoring 10,000 cases of three calls",
        (
            *(Target(ours, "times faster", _TOOL_SCORER, 1) for ours in _SCORERS),
            *(Target(ours, "times faster", _AGENTEVALS, 10) for ours in _SCORERS),
        ),
        "scoring:write",
    ),
    "sample": Row(
        "Evaluation",
        "One scripted sample: a call, and then an answer",
        (
            *(Target(ours, "times faster", _PYDANTIC_EVALS, 2) for ours in _TRANSPORTS),
            *(Target(ours, "times faster", peer, 10) for peer in (_INSPECT, _LEAN_INSPECT) for ours in _TRANSPORTS),
        ),
        per_unit=True,
    ),
    "gauntlet": Row(
        "Commands",
        "`harness gauntlet` on a Python command that uses the openai SDK",
        (Target(_GAUNTLET, "times the time", _STARTS, 1.25),),
        clock="wall",
        repeats=1,
    ),
    "check": Row(
        "Commands",
        "`harness check` on 1 GB of JSON Lines, in lines of 16 kB",
        (
            Target(_CHECK, "times the time", Side("`json.loads` on each line", "logs:with_json_loads", 1000), 5),
            Target(_CHECK, "MB at its peak", None, 200),
        ),
        "logs:write",
        profiled="logs:in_this_process",
        repeats=1,
    ),
    "pytest": Row(
        "Commands",
        "A pytest run that does not use the harness",
        (Target(_PYTEST, "ms more", _PYTEST_WITHOUT, 30),),
        per_unit=True,
        repeats=7,
    ),
    "help": Row(
        "Commands",
        "`harness --help`",
        (Target(_HELP, "times the time", Side("an empty Python start", "startup:empty", 30), 5),),
        per_unit=True,
    ),
    "page": Row(
        "The report's page",
        "Chromium opens a report of 10,000 cases",
        (Target(Side("harness", "page:opened", 10_000, CHECKOUT), "seconds", None, 1),),
        clock="wall",
        repeats=1,
    ),
    "growth/replay": _growth("Requests in one cassette", "replay:with_harness", 200, "replay:record"),
    "growth/turns": _growth("Turns of a scripted conversation, per kB that the agent sends", "growth:turns", 20),
    "growth/steps": _growth("Steps of an agent that trims its history, with the Trace read", "growth:steps_read", 40),
    "growth/whole-steps": _growth("The same without trimming, per kB sent", "growth:steps_read_with_history", 40),
    "growth/logged-turns": _growth("Turns in a logged conversation", "growth:logged_turns", 500),
    "growth/tests": _growth("Tests in a suite", "growth:tests", 50),
    "growth/cases": _growth("Cases in a score run", "scoring:with_command", 2000, "scoring:write"),
    "growth/tasks": _growth("Replayed samples of five turns", "tasks:replayed", 20, "tasks:record"),
    "growth/batch": _growth("Calls in a batch", "growth:batch", 500),
    "growth/watched-batch": _growth("Calls in a batch, with the tool watched", "growth:watched_batch", 500),
    "growth/broken-batch": _growth("Calls in a batch, each answered under a wrong id", "growth:broken_batch", 500),
}
