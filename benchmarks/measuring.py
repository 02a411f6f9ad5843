"""Run the sides of a row in turn, each time in a fresh process, and take the medians."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.environments import NotMeasured, python_of, variables
from benchmarks.rows import Row, Side, Target

_SIDES = Path(__file__).resolve().parent / "sides"


class Cost(NamedTuple):
    repeats: list[float]
    """The seconds that each repeat took: for one unit, if the row is `per_unit`."""
    traced_bytes: float = 0
    """For one unit: the most that Python held at once."""
    resident_bytes: int = 0
    """The peak of a command that the side ran."""

    @property
    def seconds(self) -> float:
        return median(self.repeats)


class Measured(NamedTuple):
    row: Row
    costs: dict[Side, Cost]
    failure: str | None = None
    """Why there are no costs."""

    def figure(self, target: Target) -> float:
        ours, other = self.costs[target.ours], self.costs[target.other or target.ours]
        match target.kind:
            case "times faster":
                return other.seconds / ours.seconds
            case "times the time":
                return ours.seconds / other.seconds
            case "times the memory":
                return ours.traced_bytes / other.traced_bytes
            case "ms more":
                return (ours.seconds - other.seconds) * 1000
            case "seconds":
                return ours.seconds
            case "MB at its peak":
                return ours.resident_bytes / 1e6


def measure(row: Row, folder: Path, repeats: int) -> dict[Side, Cost]:
    """The sides take turns, so that a change in the machine's speed falls on all of them."""
    _write_inputs(row, folder)
    rounds = [{side: _reading(row, side, "time", folder) for side in row.sides} for _ in range(repeats)]
    wants_memory = any(target.kind == "times the memory" for target in row.targets)
    costs = {}
    for side in row.sides:
        readings = [taken[side] for taken in rounds]
        units = readings[0]["units"] if row.per_unit else 1
        times = [reading[f"{row.clock}_seconds"] / units for reading in readings]
        traced = _reading(row, side, "memory", folder)["traced_bytes"] if wants_memory else 0
        costs[side] = Cost(times, traced / units, max(reading.get("resident_bytes", 0) for reading in readings))
    return costs


def profile(row: Row, folder: Path) -> Iterator[str]:
    if row.profiled is None and row.clock == "wall":
        yield "has no profile, since its work is done in other processes"
        return
    _write_inputs(row, folder)
    for side in dict.fromkeys(target.ours for target in row.targets):
        yield side.label
        yield from _reading(row, replace(side, function=row.profiled or side.function), "profile", folder)["profile"]


def _write_inputs(row: Row, folder: Path) -> None:
    for size in {row.size_of(side) for side in row.sides} if row.inputs else ():
        _run(Side("inputs", row.inputs, size), size, "prepare", folder)


def _reading(row: Row, side: Side, mode: str, folder: Path) -> dict:
    _run(side, row.size_of(side), mode, folder)
    return json.loads((folder / "reading.json").read_text(encoding="utf-8"))


def _run(side: Side, size: int, mode: str, folder: Path) -> None:
    command = [python_of(side.environment), _SIDES, side.function, str(size), mode, *side.arguments]
    environment = variables(side.environment, folder)
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise NotMeasured(f"{side.function} failed at size {size}\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
