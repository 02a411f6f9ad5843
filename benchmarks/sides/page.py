"""Chromium opens the report of a score run. The size is the number of cases."""

import shutil
import sys
from contextlib import nullcontext
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parents[2]))


def opened(size, meter):
    from benchmarks.report_page import REPEATS, page_for, seconds_to_open

    if meter is nullcontext:  # no warm-up, since a reader opens a report once
        return None
    file = page_for(size)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        return {"wall_seconds": median(seconds_to_open(browser, file, size) for _ in range(REPEATS))}
