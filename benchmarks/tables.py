"""The results as Markdown, and their place in the manual."""

import os
import platform
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.measuring import Measured
from benchmarks.rows import Side, Target

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference" / "benchmarks.md"
START, END = "<!-- `make benchmarks` writes these tables. -->", "<!-- End of the tables. -->"

_COMPARISON = ("Work", "Harness", "Compared with", "Result", "Goal", "Met")
_GROWTH = ("Work", "Sizes", "Time", "Memory", "Goal", "Met")


def tables(results: Sequence[Measured], versions: Mapping[str, str]) -> str:
    blocks = [textwrap.fill(_conditions(versions), 120, break_on_hyphens=False)]
    for section in dict.fromkeys(result.row.section for result in results):
        head, lines_of = (_GROWTH, _growth) if section == "Growth" else (_COMPARISON, _comparison)
        lines = [head, ["---"] * len(head)]
        for result in results:
            if result.row.section == section:
                lines += [_failure(result)] if result.failure else lines_of(result)
        blocks += [f"### {section}", "\n".join(f"| {' | '.join(cells)} |" for cells in lines)]
    return "\n\n".join(blocks)


def write_page(text: str, page: Path = PAGE) -> None:
    before, _ = page.read_text(encoding="utf-8").split(START)
    _, after = page.read_text(encoding="utf-8").split(END)
    page.write_text(f"{before}{START}\n\n{text}\n\n{END}{after}", encoding="utf-8")


def _conditions(versions: Mapping[str, str]) -> str:
    machine = f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores{_processor()}"
    packages = ", ".join(f"{name} {version}" for name, version in sorted(versions.items()))
    return f"Measured on {machine}, on Python {platform.python_version()}, with {packages}."


def _processor() -> str:
    with suppress(OSError):
        if found := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return f" ({found[1]})"
    return ""


def _failure(result: Measured) -> list[str]:
    return [result.row.work, "", "", f"Not measured: {result.failure}", "", "**no**"]


def _comparison(result: Measured) -> Iterator[list[str]]:
    for number, target in enumerate(result.row.targets):
        figure = result.figure(target)
        shown = f"{figure:.0f}" if target.kind in ("ms more", "MB at its peak") else _digits(figure)
        yield [
            "" if number else result.row.work,
            *(_cost(result, side) if target.other else "" for side in (target.ours, target.other)),
            f"{shown} {target.kind}",
            _goal(target),
            _met(target.is_met_by(figure)),
        ]


def _growth(result: Measured) -> Iterator[list[str]]:
    row = result.row
    figures = [result.figure(target) for target in row.targets]
    sizes = " and ".join(f"{size:,}" for size in sorted(map(row.size_of, row.sides)))
    is_met = all(map(Target.is_met_by, row.targets, figures))
    yield [row.work, sizes, *(f"{figure:.2f}" for figure in figures), _goal(row.targets[0]), _met(is_met)]


def _cost(result: Measured, side: Side) -> str:
    seconds = result.costs[side].seconds
    time = f"{_digits(seconds)} s" if seconds >= 1 else f"{_digits(seconds * 1000)} ms"
    return f"{side.label}: {time}" if side.label != "harness" else time


def _digits(number: float) -> str:
    """Three that are significant, and no exponent."""
    return f"{number:.0f}" if number >= 99.95 else f"{number:#.3g}"


def _goal(target: Target) -> str:
    return f"at {'least' if target.is_floor else 'most'} {target.bound:.3g}"


def _met(is_met: bool) -> str:
    return "yes" if is_met else "**no**"
