import json
import shutil
import sys
from contextlib import chdir
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.reports.pages import write_pages

FILES = {"html": "out/r.html", "junit": "out/r.xml", "markdown": "out/r.md", "report-json": "out/r.json"}
_VISITS = count()
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]
CHEAP = ["--disable-component-update", "--process-per-site", "--disable-features=RenderDocument"]


@pytest.fixture
def reported(cli):
    """Run a command with every kind of report, and read them all."""

    def run(command, *words):
        done = cli(command, *(f"--{kind}={file}" for kind, file in FILES.items()), *words)
        html, junit, markdown, saved = (Path(file).read_text(encoding="utf-8") for file in FILES.values())
        report = json.loads(saved)
        cases = {one["id"].rpartition("::")[2]: one for one in report["cases"]}
        texts = [done.stdout, done.stderr, html, junit, markdown, saved]
        return SimpleNamespace(done=done, junit=junit, markdown=markdown, report=report, cases=cases, texts=texts)

    return run


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, its event loop keeps other tests from starting their own."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("no Chromium on PATH to open the report in")
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is needed to drive Chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, *CHEAP])


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(has_touch=True)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """A folder with one page of each kind, which all the tests in a browser share."""
    folder = tmp_path_factory.mktemp("pages")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        write_pages()
    return folder


@pytest.fixture
def visit(tab, pages):
    """Open a page by its name. No test passes if the console has a word, or if a request leaves the page."""
    noise, opened = [], set()
    listeners = {
        "console": lambda message: noise.append(message.text),
        "pageerror": lambda error: noise.append(str(error)),
        "request": lambda request: request.url.partition("#")[0] in opened or noise.append(request.url),
    }

    def open_report(name, fragment="", *, width=1200, scheme="light"):
        # With a new query the browser loads the page anew, where it would only follow a new fragment.
        opened.add(address := f"{(pages / name).as_uri()}.html?{next(_VISITS)}")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=scheme)
        tab.goto(address + fragment)
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_report
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert noise == []
