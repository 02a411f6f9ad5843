"""Measure the harness against its peers, and at large sizes. docs/reference/benchmarks.md has the method."""

import argparse
import os
import platform
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import environments
from benchmarks.measuring import measure, profile
from benchmarks.rows import ROWS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="runs of each side (default: 3)")
    parser.add_argument("--scale", type=float, default=1, help="multiply every size, such as by 0.1 for a quick look")
    parser.add_argument("--profile", action="store_true", help="show where the harness's time goes instead")
    arguments = parser.parse_args()
    if strangers := sorted({*arguments.rows} - ROWS.keys()):
        parser.error(f"no row is called {strangers[0]}; choose from {', '.join(ROWS)}")
    if arguments.repeats < 1 or arguments.scale <= 0:
        parser.error("--repeats and --scale must be above 0")

    rows = {name: ROWS[name].scaled(arguments.scale) for name in arguments.rows or ROWS}
    needed = ["harness", *(side.environment for row in rows.values() for side in row.sides if not arguments.profile)]
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} CPUs")
    for name in dict.fromkeys(needed):
        print(f"{name}: {environments.install(name)}", flush=True)
    for name, row in rows.items():
        print(f"\n{name}: {row.work}", flush=True)
        with TemporaryDirectory() as folder:
            lines = profile(row, Path(folder)) if arguments.profile else measure(row, Path(folder), arguments.repeats)
            for line in lines:
                print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
