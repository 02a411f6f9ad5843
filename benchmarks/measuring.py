"""Run the sides of a row in turn, each time in a fresh process, and hold the medians against the targets."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.environments import python_of, variables
from benchmarks.rows import Row, Side, Target

_SIDES = Path(__file__).resolve().parent / "sides"


class Cost(NamedTuple):
    seconds: float
    """Of CPU time for one unit: the median of the repeats."""
    traced_bytes: float
    """For one unit: the most that Python held at once."""
    resident_bytes: int
    """The peak of a command that the side ran."""


def measure(row: Row, folder: Path, repeats: int) -> Iterator[str]:
    _write_inputs(row, folder)
    rounds = [{side: _reading(row, side, "time", folder) for side in row.sides} for _ in range(repeats * row.rounds)]
    wants_memory = any(target.kind == "times the memory" for target in row.targets)
    costs = {}
    for side in row.sides:
        readings = [taken[side] for taken in rounds]
        units = readings[0]["units"]
        times = sorted(reading["seconds"] / units for reading in readings)
        traced = _reading(row, side, "memory", folder)["traced_bytes"] if wants_memory else 0
        costs[side] = Cost(median(times), traced / units, max(reading["resident_bytes"] for reading in readings))
        yield (
            f"{side.label:<20}{median(times) * 1000:>9.4g} ms a {row.unit} ({times[0] * 1000:.4g} to "
            f"{times[-1] * 1000:.4g}); {median(times) * units:.3f} s for {units:,.0f}"
            + (f"; {traced / 1e6:.1f} MB" if traced else "")
        )
    yield from (_verdict(target, costs) for target in row.targets)


def profile(row: Row, folder: Path) -> Iterator[str]:
    _write_inputs(row, folder)
    for side in dict.fromkeys(target.ours for target in row.targets):
        yield side.label
        yield from _reading(row, replace(side, function=row.profiled or side.function), "profile", folder)["profile"]


def _verdict(target: Target, costs: dict[Side, Cost]) -> str:
    ours, other = costs[target.ours], costs[target.other or target.ours]
    match target.kind:
        case "times faster":
            figure = other.seconds / ours.seconds
        case "times the time":
            figure = ours.seconds / other.seconds
        case "times the memory":
            figure = ours.traced_bytes / other.traced_bytes
        case "ms more":
            figure = (ours.seconds - other.seconds) * 1000
        case "MB at its peak":
            figure = ours.resident_bytes / 1e6
    is_floor = target.kind == "times faster"
    met = figure >= target.bound if is_floor else figure <= target.bound
    pair = target.ours.label + (f" against {target.other.label}" if target.other else "")
    goal = f"at {'least' if is_floor else 'most'} {target.bound:g}"
    return f"{'met   ' if met else 'MISSED'} {pair}: {figure:.2f} {target.kind} ({goal})"


def _write_inputs(row: Row, folder: Path) -> None:
    for size in {row.size_of(side) for side in row.sides} if row.inputs else ():
        _run("harness", row.inputs, size, "prepare", folder)


def _reading(row: Row, side: Side, mode: str, folder: Path) -> dict:
    _run(side.environment, side.function, row.size_of(side), mode, folder)
    return json.loads((folder / "reading.json").read_text(encoding="utf-8"))


def _run(environment: str, function: str, size: int, mode: str, folder: Path) -> None:
    command = [python_of(environment), _SIDES, function, str(size), mode]
    done = subprocess.run(command, cwd=folder, env=variables(folder), capture_output=True, encoding="utf-8")
    if done.returncode:
        raise SystemExit(f"{function} failed at size {size}, so it has no figure:\n{done.stdout[-2000:]}{done.stderr}")
