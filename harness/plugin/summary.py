"""What the end of a pytest run shows."""

from typing import Any

from harness.base.text import printable

_MOST_WARNINGS = 20


def print_warnings(terminal: Any, reports: list[Any]) -> None:
    """A failed test has shown its findings already."""
    lines = [
        printable(f"{report.nodeid}: {found['rule']}  {found['place']}: {found['message']}")
        for report in reports
        for found in report.harness["findings"]
        if not report.failed and not found.get("was_expected")
    ]
    if lines:
        terminal.section("harness warnings", yellow=True)
        shown = lines if terminal.verbosity > 0 else lines[:_MOST_WARNINGS]
        terminal.write_line("\n".join(shown))
        if len(shown) < len(lines):
            terminal.write_line(f"and {len(lines) - len(shown):,} more; -v shows them all")
