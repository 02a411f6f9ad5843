"""How long Chromium takes to open the report of a score run: `python -m benchmarks.report_page`."""

import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from playwright.sync_api import Browser, sync_playwright

from benchmarks.sides.scoring import write

SIZES = (100, 10_000)
REPEATS = 5


def page_for(size: int) -> Path:
    write(size)
    score = ["score", f"cases-{size}.jsonl", "--outputs", f"outputs-{size}.jsonl", "--html", f"{size}.html"]
    subprocess.run([sys.executable, "-m", "harness", *score], check=True, capture_output=True)
    return Path(f"{size}.html").resolve()


def seconds_to_open(browser: Browser, file: Path, size: int) -> float:
    """From the start of loading until the first cases are on the screen, in a tab with nothing cached."""
    with browser.new_context() as context:
        page = context.new_page()
        started = perf_counter()
        page.goto(file.as_uri())
        page.locator(".case").first.wait_for()
        seconds = perf_counter() - started
        assert f"{size:,}" in page.inner_text("#shown")
    return seconds


def main() -> None:
    with TemporaryDirectory() as folder, chdir(folder), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for size in SIZES:
            file = page_for(size)
            seconds = median(seconds_to_open(browser, file, size) for _ in range(REPEATS))
            print(f"{size:>6,} cases, {file.stat().st_size / 1e6:.1f} MB: {seconds:.2f} s")


if __name__ == "__main__":
    main()
