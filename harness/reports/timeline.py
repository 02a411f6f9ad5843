"""A conversation's rows as a report shows them: redacted, and few enough to travel through xdist."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.checks.findings import Finding
from harness.checks.timeline import timeline_rows
from harness.checks.trace import Trace
from harness.reports.redaction import fit_to_show


class TimelineLimits(NamedTuple):
    rows: int
    characters: int
    """Of each text."""


IN_FULL = TimelineLimits(rows=2000, characters=50_000)
IN_BRIEF = TimelineLimits(rows=200, characters=4000)

MOST_CHARACTERS = 20_000_000
"""Of all the conversations in one page, which a browser still opens in about a second."""
_CHARACTERS_OF_A_ROW = 100
"""Its keys, its place and its ids."""


def timeline_of(
    trace: Trace, findings: Sequence[Finding], redact: Redactor, limits: TimelineLimits = IN_FULL
) -> list[JsonObject]:
    """A row's `findings` are positions in `findings`."""
    return _shown(timeline_rows(trace, findings), redact, limits)


def saved_timeline(rows: Sequence[JsonObject], findings: Sequence[JsonObject], redact: Redactor) -> list[JsonObject]:
    """From a sample's conversation, whose rows name each finding by its rule and its place."""
    shown = []
    for row in rows:
        named = row.get("findings", ())
        positions = [n for n, found in enumerate(findings) if {key: found[key] for key in ("rule", "place")} in named]
        plain = {key: value for key, value in row.items() if key != "findings"}
        shown.append(plain | ({"findings": positions} if positions else {}))
    return _shown(shown, redact, IN_FULL)


def size_of(rows: Sequence[JsonObject]) -> int:
    """About how many characters the rows take as JSON."""
    return sum(_CHARACTERS_OF_A_ROW + len(text) for text in texts_in(rows))


def texts_in(rows: Sequence[JsonObject]) -> list[str]:
    """One for each row, and one for each call's result."""
    parts = [*rows, *(row["receipt"] for row in rows if "receipt" in row)]
    return [part.get("text") or part.get("arguments") or "" for part in parts]


def _shown(rows: list[JsonObject], redact: Redactor, limits: TimelineLimits) -> list[JsonObject]:
    if not rows:
        return []
    shown: list[JsonObject] = fit_to_show(_truncated(rows, limits.rows), redact, limits.characters)
    return shown


def _truncated(rows: list[JsonObject], limit: int) -> list[JsonObject]:
    """The rows around findings are kept first, then those at the two ends. A "gap" row counts what is left out."""
    if len(rows) <= limit:
        return rows
    by_priority = []
    for index, row in enumerate(rows):
        if "findings" in row:
            by_priority += [index, index - 1, index - 2, index + 1]
    for distance in range(limit):
        by_priority += [distance, len(rows) - 1 - distance]
    existing = [index for index in dict.fromkeys(by_priority) if 0 <= index < len(rows)]
    kept = set(existing[:limit])
    shown: list[JsonObject] = []
    for is_kept, indexes in groupby(range(len(rows)), key=lambda index: index in kept):
        stretch = [rows[index] for index in indexes]
        if is_kept:
            shown += stretch
        else:
            shown.append({"kind": "gap", "rows": len(stretch)})
    return shown
