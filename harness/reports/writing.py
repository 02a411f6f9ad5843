"""Write a report to the files that were asked for."""

import json
import os
from pathlib import Path

from harness.base.errors import ProviderError, UsageError
from harness.base.files import atomic_write, short_path
from harness.base.jsonvalues import JsonObject
from harness.reports.flags import KINDS
from harness.reports.markdown import MAX_BYTES, markdown_summary
from harness.settings import Settings

_STEP_SUMMARY_BYTES = 2**20
"""GitHub drops a step's whole summary if it is larger."""


def check_files(files: dict[str, str]) -> None:
    """Refuse bad file names before the work, so that a long run does not end in a refusal."""
    named: set[Path] = set()
    for file in filter(None, files.values()):
        path = Path(file).resolve()
        if path.is_dir():
            raise UsageError(f"{file}: is a folder; a report needs the name of a file")
        if path in named:
            raise UsageError(f"{file}: is named for two kinds of report")
        named.add(path)


def write_reports(report: JsonObject, files: dict[str, str], settings: Settings) -> dict[str, str]:
    """Returns where each kind went. An empty name stands for the default file, in the reports folder."""
    stem = "report" if report["command"] == "run" else report["command"]
    written = {}
    for kind, file in files.items():
        written[kind] = file or short_path(settings.root / settings.reports / f"{stem}{KINDS[kind].suffix}")
        path = Path(written[kind])
        if kind == "markdown" and _is_step_summary(path):
            _append_to_step_summary(path, report)
        elif path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
            _append(path, _render(kind, report))
        else:
            text = _render(kind, report)
            with atomic_write(path.resolve()) as draft:
                draft.write(text)
    return written


def written_lines(written: dict[str, str]) -> list[str]:
    return [f"{kind.removeprefix('report-')} report: {file}" for kind, file in written.items()]


def _is_step_summary(path: Path) -> bool:
    return path.resolve() == Path(os.environ.get("GITHUB_STEP_SUMMARY", "")).resolve()


def _append_to_step_summary(path: Path, report: JsonObject) -> None:
    used = path.stat().st_size if path.exists() else 0
    room = _STEP_SUMMARY_BYTES - used - len("\n")
    summary = markdown_summary(report, min(MAX_BYTES, room))
    if summary:
        _append(path, f"\n{summary}")


def _render(kind: str, report: JsonObject) -> str:
    if kind == "html":
        from harness.reports.page import html_page

        return html_page(report)
    if kind == "junit":
        from harness.reports.junit import junit_xml

        return junit_xml(report)
    if kind == "markdown":
        return markdown_summary(report)
    return json.dumps(report, ensure_ascii=False) + "\n"


def _append(path: Path, text: str) -> None:
    try:
        with path.open("a", encoding="utf-8", newline="") as file:
            file.write(text)
    except OSError as error:
        raise ProviderError(f"{path}: could not be written: {error.strerror}") from None
