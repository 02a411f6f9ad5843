"""Users' text, made fit for a message."""

import json
import re
from collections.abc import Iterable
from math import floor, log10
from typing import Any

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Escape control characters, except tab and newline, so that they cannot control a terminal or break XML."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def clip(text: str, limit: int = 200) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def show(value: Any, limit: int = 200) -> str:
    """A value as short, one-line JSON."""
    return clip(json.dumps(value, ensure_ascii=False, default=repr), limit)


def count(number: int, noun: str, plural: str | None = None) -> str:
    if number != 1:
        noun = plural or noun + "s"
    return f"{number:,} {noun}"


def some(names: list[str], limit: int = 10) -> str:
    """The first few names, for a message."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(clip(name, 300) for name in names[:limit]) + rest


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def points(difference: float) -> str:
    """A difference of two shares, in percentage points with its sign."""
    return f"{100 * difference:+.1f}"


def unknown(kind: str, name: object, known: Iterable[str], listed_in: str = "") -> str:
    """The message for a misspelt name, with the nearest right one. `listed_in` is for names too many to print."""
    from difflib import get_close_matches

    names = sorted(known)
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    if nearest:
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    if listed_in:
        return f"unknown {kind} {name!r}; the names are in {listed_in}"
    choices = clip(", ".join(names), 400) or "nothing"
    return f"unknown {kind} {name!r}; choose from {choices}"


def dollars(amount: float) -> str:
    """With cents, and below a dollar with three significant digits."""
    if not 0 < amount < 1:
        return f"${amount:,.2f}"
    whole, _, decimals = f"{amount:.{2 - floor(log10(amount))}f}".partition(".")
    return f"${whole}.{decimals.rstrip('0'):0<2}"


def table(rows: list[list[str]]) -> str:
    """The first column is aligned to the left, and the others to the right."""
    name_width, *widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *cells in rows:
        aligned = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
        lines.append("  ".join([name.ljust(name_width), *aligned]))
    return "\n".join(lines)
