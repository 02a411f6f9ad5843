"""A check's findings as text: grouped by rule, errors first; then what became of each tool's calls."""

import re
from collections.abc import Iterator

from harness.base.text import clip, count, some, table
from harness.checks.findings import Finding
from harness.logs.tally import Tally
from harness.sources.reader import LogReader

_TOOL_COLUMNS = ["tool", "calls", "failures", "invalid arguments", "failing retries"]
_MOST_TOOLS_LISTED = 20
_ROW = re.compile(r"^(?P<row>[^:]+(:\d+|\[\d+\])): ")


def listing(tally: Tally, reader: LogReader, limit: int | None) -> str:
    """`limit` caps the lines of each group."""
    groups: dict[tuple[str, str], list[Finding]] = {key: [] for key in sorted(tally.counts)}
    for found in tally.findings:
        groups[found.severity, found.rule].append(found)
    parts = ["\n".join(_group(findings[:limit], tally.counts[key])) for key, findings in groups.items()]
    return "\n\n".join(filter(None, [*parts, _tool_table(tally, limit), _counts(tally, reader)]))


def problems_text(reader: LogReader, limit: int | None = None) -> str:
    """A problem that several rows have is stated once."""
    alike: dict[str, list[str]] = {}
    for problem in reader.problems:
        alike.setdefault(_ROW.sub("", problem), []).append(problem)
    shown, lines = list(alike.values())[:limit], []
    for first, *others in shown:
        lines.append(first)
        if rows := [found["row"] for found in map(_ROW.match, others) if found]:
            lines.append(f"  the same in {some(rows, 5)}")
    if more := reader.unreadable - sum(map(len, shown)):
        lines.append(f"... and {more:,} more that could not be read")
    return "\n".join(lines)


def _group(shown: list[Finding], total: int) -> Iterator[str]:
    yield f"{shown[0].rule}: {count(total, shown[0].severity)}"
    for found in shown:
        yield f"  {_where(found)}"
        yield f"    {found.message}"
        if found.expected is not None:
            yield f"    expected: {found.expected}"
        if found.actual is not None:
            yield f"    actual:   {found.actual}"
    if total > len(shown):
        yield f"  ... and {total - len(shown):,} more"
    yield from (f"  hint: {hint}" for hint in dict.fromkeys(found.hint for found in shown) if hint)


def _where(found: Finding) -> str:
    file, line, index = (found.details.get(key) for key in ("file", "line", "index"))
    if line:
        transcript = f"{file}:{line}"
    elif index is not None:
        transcript = f"{file}[{index}]"
    else:
        transcript = file or ""
    return "  ".join(filter(None, [transcript, found.place]))


def _tool_table(tally: Tally, limit: int | None) -> str:
    rows = [list(row.values()) for row in tally.tools.rows()]
    shown = rows[: max(limit, _MOST_TOOLS_LISTED)] if limit else rows
    cells = [[clip(" ".join(tool.split()), 64), *(f"{number:,}" for number in numbers)] for tool, *numbers in shown]
    more = f"\n... and {count(len(rows) - len(shown), 'more tool')}" if len(shown) < len(rows) else ""
    return table([_TOOL_COLUMNS, *cells]) + more if rows else ""


def _counts(tally: Tally, reader: LogReader) -> str:
    read = [count(reader.files, "file"), count(tally.transcripts, "transcript"), count(tally.calls, "call")]
    if tally.failed_requests:
        read.append(count(tally.failed_requests, "failed request"))
    found = [count(tally.total("error"), "error"), count(tally.total("warning"), "warning")]
    if reader.unreadable:
        found.append(f"{reader.unreadable:,} unreadable")
    return f"{', '.join(read)}: {', '.join(found)}"
