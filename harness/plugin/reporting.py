"""`--harness-html` and the other report flags: reports from plain pytest."""

from collections.abc import Iterable
from typing import Any

import pytest

from harness.base.errors import ProviderError, UsageError
from harness.plugin.results import Results
from harness.plugin.session import settings_of
from harness.reports.flags import files_asked, is_html_file, with_bare_flag_filled


def restore_test_path(config: pytest.Config, words: list[str]) -> None:
    """In `pytest --harness-html tests`, the word after the flag is a path to test. pytest has parsed the flags once."""
    early = config.known_args_namespace
    pinned = with_bare_flag_filled(words, "--harness-html")
    if pinned != words and early.harness_html and not is_html_file(early.harness_html):
        early.file_or_dir.append(early.harness_html)
    words[:] = pinned


class Reporting(Results):
    """A pytest plugin, for the controller only."""

    def __init__(self, config: pytest.Config, levels: Iterable[str]) -> None:
        from harness.reports.writing import check_files

        super().__init__(levels)
        folder = config.invocation_params.dir
        asked = files_asked(config.option, "harness_")
        self._files = {kind: file and str(folder / file) for kind, file in asked.items()}
        self._lines: list[str] = []
        try:
            check_files(self._files)
            self._settings = settings_of(config)
            self._redact = self._settings.redactor()
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        from harness.reports.document import build_report
        from harness.reports.writing import write_reports, written_lines

        report = build_report("run", self.exit_code(exitstatus), self.details(exitstatus), self._redact)
        try:
            self._lines = written_lines(write_reports(report, self._files, self._settings))
        except ProviderError as error:
            self._lines, session.exitstatus = [f"harness: {error}"], pytest.ExitCode.INTERNAL_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in self._lines:
            terminalreporter.write_line(line)
