"""A case is one line of a report: a test, a transcript, a sample, a tool or a trial."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from harness.base.jsonvalues import JsonObject
from harness.base.text import clip

FAILING = ("error", "failed", "broken", "changed")
GATES = "gates"
"""The group in which each finding of a gate is a case."""
STATUSES = {
    "error": "could not run",
    "failed": "failed",
    "broken": "broken",
    "changed": "changed",
    "mended": "mended",
    "passed": "passed",
    "unchanged": "unchanged",
    "xfailed": "failed as expected",
    "skipped": "skipped",
}
"""Each with its label, in the order in which cases are listed."""
_STATE_PATH = re.compile(r"\bstate\b[^,]*")
_TOOL = re.compile(r"(?:^|\), |\) or )([\w.-]+)\(", re.MULTILINE)


def case(name: str, group: str, status: str | None, findings: Sequence[JsonObject] = (), **more: Any) -> JsonObject:
    """With no `status`, the findings decide it. `more` holds further keys, of which the empty ones are left out."""
    if not status:
        status = "failed" if has_error(_counted(findings)) else "passed"
    tools = set(more.pop("tools", ()))
    tools.update(row.get("tool") for row in more.get("timeline") or ())
    tools.update(found.get("tool") for found in findings)
    return {
        "id": name,
        "group": group,
        "status": status,
        "tools": sorted(tool for tool in tools if tool),
        "findings": list(findings),
        **{key: value for key, value in more.items() if value or value == 0},
    }


def tools_in(*texts: str) -> list[str]:
    """The names in texts such as `pay(to="a"), notify()`."""
    return [name for text in texts for name in _TOOL.findall(text)]


def problems_of(item: JsonObject) -> list[JsonObject]:
    """A case's findings, errors first, without those that its test expected."""
    return sorted(_counted(item["findings"]), key=lambda found: found["severity"] != "error")


def has_error(findings: Iterable[JsonObject]) -> bool:
    return any(found["severity"] == "error" for found in findings)


def is_unexplained_failure(item: JsonObject) -> bool:
    """Whether a case fails for a reason that is no rule's, such as a plain assert."""
    return item["status"] in FAILING and item["status"] != "changed" and not has_error(_counted(item["findings"]))


def is_gate(item: JsonObject) -> bool:
    return bool(item["group"] == GATES and item["findings"])


def title_of(item: JsonObject) -> str:
    return f"{item['id']} [trial {item['trial']}]" if "trial" in item else str(item["id"])


def summary_line(item: JsonObject) -> str:
    """What went wrong in a case, in one line."""
    problems = problems_of(item)
    if problems and not is_unexplained_failure(item):
        text = f"{problems[0]['rule']}: {finding_line(problems[0])}"
    else:
        text = str(item.get("summary") or item.get("message", ""))
    return text.partition("\n")[0]


def finding_line(found: JsonObject) -> str:
    """The first line of its message. "Not as expected" says too little without the two values."""
    line = str(found["message"]).partition("\n")[0]
    if not (line.endswith("not as expected") and "expected" in found and "actual" in found):
        return line
    path = _STATE_PATH.search(found["place"])
    actual, expected = (clip(" ".join(found[key].split()), 120) for key in ("actual", "expected"))
    return f"{line}: {path[0] if path else 'it'} is {actual}, expected {expected}"


def _counted(findings: Iterable[JsonObject]) -> Iterator[JsonObject]:
    return (found for found in findings if not found.get("was_expected"))
