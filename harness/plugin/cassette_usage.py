"""Find out, during a full run, which cassettes no test uses."""

import os
import re
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from harness.plugin.session import cassette_of, folder_of
from harness.settings import Settings

_TEST_FILE = re.compile(r"test_.*|.*_test|.*\.scenario")


class CassetteUsage:
    """A pytest plugin. A cassette is in use if anything opened it, or if its test did not get to run."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = (settings.root / settings.cassettes).resolve()
        self._in_use: set[Path] = set()
        self._cassettes: dict[str, Path] = {}
        self._collected: set[Path] = set()
        self._running = False

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        """xdist's workers would open the cassettes unseen. The flag `-n 0` is an error where xdist is not loaded."""
        config.option.numprocesses = 0
        return (yield)

    def pytest_sessionstart(self) -> None:
        self._running = True
        sys.addaudithook(self._note_open)

    def pytest_sessionfinish(self) -> None:
        self._running = False

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._cassettes[item.nodeid] = cassette_of(item, self._settings).resolve()
        self._collected.add(folder_of(item.path, self._settings).resolve())

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            self._cassettes.pop(report.nodeid, None)

    def unused(self) -> tuple[list[Path], list[Path]]:
        """Those in a test file's folder, and those elsewhere, which a command outside the suite may use."""
        kept = self._in_use | set(self._cassettes.values())
        files = [path for path in sorted(self._folder.rglob("*.y*ml")) if path.resolve() not in kept]
        stale = [path for path in files if self._is_stale(path)]
        return stale, sorted(set(files) - set(stale))

    def _is_stale(self, path: Path) -> bool:
        """Its test file ran, or is gone. One that exists but was not collected may well use it."""
        for folder in path.relative_to(self._folder).parents:
            if self._folder / folder in self._collected:
                return True
            if _TEST_FILE.fullmatch(folder.name):
                source = self._settings.root / folder
                if not any(Path(f"{source}{suffix}").exists() for suffix in ("", ".py", ".yaml", ".yml")):
                    return True
        return False

    def _note_open(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._running and event == "open" and str(arguments[0]).endswith((".yaml", ".yml")):
            self._in_use.add(Path(os.path.realpath(arguments[0])))
