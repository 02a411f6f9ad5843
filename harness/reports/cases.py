"""A case is one line of a report: a test, a transcript, a sample, a tool or a trial."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from harness.base.jsonvalues import JsonObject

FAILING = ("error", "failed", "broken")
STATUSES = {
    "error": "could not run",
    "failed": "failed",
    "broken": "broken",
    "mended": "mended",
    "passed": "passed",
    "unchanged": "unchanged",
    "xfailed": "failed as expected",
    "skipped": "skipped",
}
"""Each with its words, in the order in which cases are listed."""


def case(name: str, group: str, status: str | None, findings: Sequence[JsonObject] = (), **more: Any) -> JsonObject:
    """With no `status`, the findings decide. Of `more`, what is empty is left out."""
    status = status or ("failed" if any(found["severity"] == "error" for found in _counted(findings)) else "passed")
    called = [row.get("tool") for row in more.get("timeline") or ()]
    tools = sorted(filter(None, {*more.pop("tools", ()), *called, *(found.get("tool") for found in findings)}))
    filled = {key: value for key, value in more.items() if value or value == 0}
    return {"id": name, "group": group, "status": status, "tools": tools, "findings": list(findings), **filled}


def problems_of(one: JsonObject) -> list[JsonObject]:
    """A case's findings, errors first, less those that its test expected."""
    return sorted(_counted(one["findings"]), key=lambda found: found["severity"] != "error")


def title_of(one: JsonObject) -> str:
    return f"{one['id']} [trial {one['trial']}]" if "trial" in one else str(one["id"])


def summary_line(one: JsonObject) -> str:
    """What went wrong, in one line."""
    first = next(iter(problems_of(one)), None)
    if first and (first["severity"] == "error" or one["status"] not in FAILING):
        return f"{first['rule']}: {first['message']}".partition("\n")[0]
    return str(one.get("summary") or one.get("message", "")).partition("\n")[0]


def _counted(findings: Iterable[JsonObject]) -> Iterator[JsonObject]:
    return (found for found in findings if not found.get("was_expected"))
