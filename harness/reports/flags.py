"""The kinds of report, as the command line and pytest both offer them. Light enough to load for `--help`."""

from typing import NamedTuple


class ReportKind(NamedTuple):
    suffix: str
    meaning: str
    """For `--help`."""


KINDS = {
    "html": ReportKind(
        ".html", "write an HTML report to FILE, which must end in .html (default: a file in the reports folder)"
    ),
    "junit": ReportKind(".xml", "write a JUnit XML report"),
    "markdown": ReportKind(".md", "write a Markdown summary, or append it if FILE is $GITHUB_STEP_SUMMARY"),
    "report-json": ReportKind(".json", "write the report as JSON, which `harness report` can render later"),
}


def files_asked(options: object, prefix: str = "") -> dict[str, str]:
    """From parsed flags: each kind that was asked for, with its file. An empty name stands for the default file."""
    given = {kind: getattr(options, prefix + kind.replace("-", "_"), None) for kind in KINDS}
    return {kind: file for kind, file in given.items() if file is not None}


def is_html_file(word: str) -> bool:
    return word.lower().endswith((".html", ".htm")) and not word.startswith("-")


def with_bare_flag_filled(words: list[str], flag: str) -> list[str]:
    """Give a bare flag an empty value. Else `--html chats.jsonl` would take the log for its file, and overwrite it."""
    filled = list(words)
    for index, word in enumerate(words):
        if word == "--":  # the rest is another program's
            break
        following = words[index + 1] if index + 1 < len(words) else ""
        if word == flag and not is_html_file(following):
            filled[index] = f"{flag}="
    return filled
