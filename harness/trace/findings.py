"""A finding: one fault, as data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from harness.base.jsonvalues import JsonObject
from harness.base.text import printable
from harness.catalog import RULES, Cause, Severity


class Place(NamedTuple):
    """Where in a Trace something stands."""

    request: int | None = None
    """Counted from 1. None in a transcript, which is one list of messages."""
    path: str = ""

    def __str__(self) -> str:
        return ", ".join(filter(None, [f"request {self.request}" if self.request else "", self.path]))


@dataclass(frozen=True, slots=True)
class Finding:
    """A broken rule: its name, its place, expected against actual, and the next step."""

    rule: str
    severity: Severity
    message: str
    place: str
    hint: str
    cause: str
    tool: str | None = None
    call_id: str | None = None
    expected: str | None = None
    actual: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """More JSON keys, such as `file` and `index` from `check`, or `arguments` from `fuzz`."""

    def to_json(self) -> JsonObject:
        names = ("rule", "severity", "message", "place", "hint", "cause", "tool", "call_id", "expected", "actual")
        return {**{name: value for name in names if (value := getattr(self, name)) is not None}, **self.details}

    def __str__(self) -> str:
        title = self.rule if self.severity == "error" else f"{self.rule} (warning)"
        labelled = {"expected: ": self.expected, "actual:   ": self.actual, "hint: ": self.hint or None}
        body = [self.message, *(label + text for label, text in labelled.items() if text is not None)]
        return printable(
            f"{title}  {self.place}".rstrip() + "".join(f"\n{part}" for part in body).replace("\n", "\n  ")
        )


def finding(
    rule: str,
    place: Place | str,
    message: str,
    *,
    severity: Severity | None = None,
    hint: str | None = None,
    cause: Cause | None = None,
    tool: str | None = None,
    call_id: str | None = None,
    expected: str | None = None,
    actual: str | None = None,
    **details: Any,
) -> Finding:
    """A Finding with the catalog's severity, hint and cause, unless they are given."""
    default = RULES[rule]
    severity, hint, cause = severity or default.severity, hint or default.hint, cause or default.cause
    return Finding(rule, severity, message, str(place), hint, cause.value, tool, call_id, expected, actual, details)


def graded(findings: Iterable[Finding], grades: Mapping[str, Any]) -> list[Finding]:
    """Apply the `rules` setting, which maps a rule name to "error", "warning" or "off"."""
    return [
        replace(found, severity=grades[found.rule]) if found.rule in grades else found
        for found in findings
        if grades.get(found.rule) != "off"
    ]


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [found for found in findings if found.severity == "error"]


class CheckFailed(AssertionError):
    """The agent or tool is wrong. `findings` holds every fault."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = list(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.findings))


def require(findings: Iterable[Finding]) -> None:
    __tracebackhide__ = True
    if found := list(findings):
        raise CheckFailed(found)
