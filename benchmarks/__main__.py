"""Measure the harness against its peers, and at large sizes. A whole run also writes its tables to the manual."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks import environments
from benchmarks.environments import NotMeasured
from benchmarks.measuring import Measured, measure, profile
from benchmarks.rows import ROWS, Row
from benchmarks.tables import PAGE, tables, write_page


def main() -> int:
    arguments = _parse()
    chosen = {name: row for name, row in ROWS.items() if not arguments.rows or {name, _group(name)} & {*arguments.rows}}
    if arguments.profile:
        return _profile([row.scaled(arguments.scale) for row in chosen.values()])

    versions: dict[str, str] = {}
    results = []
    for number, (name, row) in enumerate(chosen.items(), 1):
        _note(f"{number}/{len(chosen)} {name}")
        results.append(_measured(row.scaled(arguments.scale), arguments.repeats or row.repeats, versions))
    text = tables(results, versions)
    print(text)
    if not arguments.rows and arguments.scale == 1:
        write_page(text)
        _note(f"wrote {PAGE}")
    return 1 if any(result.failure for result in results) else 0


def _parse() -> argparse.Namespace:
    names = list(dict.fromkeys(map(_group, ROWS)))
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(names)}, or one such as loopback/chat-streamed")
    add("--repeats", type=int, metavar="N", help="runs of each side (default: the row's own, mostly 3)")
    add("--scale", type=float, default=1, help="multiply every size, such as by 0.1 for a quick look")
    add("--profile", action="store_true", help="show where the harness's time goes instead")
    arguments = parser.parse_args()
    if strangers := sorted({*arguments.rows} - {*names, *ROWS}):
        parser.error(f"no row is called {strangers[0]}; choose from {', '.join(ROWS)}")
    if (arguments.repeats is not None and arguments.repeats < 1) or arguments.scale <= 0:
        parser.error("--repeats and --scale must be above 0")
    return arguments


def _group(name: str) -> str:
    return name.partition("/")[0]


def _measured(row: Row, repeats: int, versions: dict[str, str]) -> Measured:
    """A row that fails says so in the table, and the others are still measured. It adds to `versions`."""
    started = perf_counter()
    try:
        for name in ["harness", *(side.environment for side in row.sides)]:
            versions |= environments.install(name)
        with TemporaryDirectory() as folder:
            costs = measure(row, Path(folder), repeats)
    except NotMeasured as error:
        _note(f"  not measured: {error}")
        return Measured(row, {}, failure=str(error).splitlines()[0])
    for side, cost in costs.items():
        _note(f"  {side.label}: {', '.join(f'{seconds * 1000:.4g}' for seconds in cost.repeats)} ms")
    _note(f"  took {perf_counter() - started:.0f} s")
    return Measured(row, costs)


def _profile(rows: list[Row]) -> int:
    try:
        environments.install("harness")
        for row in rows:
            with TemporaryDirectory() as folder:
                print(row.work, *profile(row, Path(folder)), sep="\n  ", flush=True)
    except NotMeasured as error:
        _note(str(error))
        return 1
    return 0


def _note(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
