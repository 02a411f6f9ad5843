"""What the end of a pytest run shows."""

from typing import Any

from harness.base.text import printable

_MOST_WARNINGS = 20


def print_summary(terminal: Any, reports: list[Any]) -> None:
    _print_warnings(terminal, reports)
    if any(report.failed for report in reports):
        from harness.plugin.out_of_date import print_causes

        print_causes(terminal, reports)
    if terminal.config.getoption("harness_record") in ("stale", "all"):
        _print_rerecorded(terminal, reports)


def _print_rerecorded(terminal: Any, reports: list[Any]) -> None:
    from harness.model.cassettes.behaviour.rerecording import rerecording_lines

    comparisons = [report.harness["rerecorded"] for report in reports if report.harness.get("rerecorded")]
    terminal.ensure_newline()
    terminal.section("recorded cassettes")
    terminal.write_line("\n".join(rerecording_lines(comparisons, in_full=terminal.verbosity > 0)))


def _print_warnings(terminal: Any, reports: list[Any]) -> None:
    """A failed test has shown its findings already."""
    lines = [
        printable(f"{report.nodeid}: {found['rule']}  {found['place']}: {found['message']}".replace("\n", "; "))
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
