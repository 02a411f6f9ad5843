"""A finding: one fault, as data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from harness.base.jsonvalues import JsonObject
from harness.base.text import printable

Severity = Literal["error", "warning"]


class Cause(StrEnum):
    """Plain causes, in the order in which to look: the tool, permissions, the receipt, the log, then the model."""

    TOOL_BROKE = "tool broke"
    BAD_ARGUMENTS = "bad arguments"
    TIMEOUT = "timeout"
    REPEATED = "done twice"
    PERMISSION = "permission"
    ERROR_SWALLOWED = "error swallowed"
    STATUS_DIFFERS = "status differs from reality"
    RECEIPT_INCOMPLETE = "receipt incomplete"
    RESULT_NOT_RETURNED = "result not returned"
    HISTORY_DAMAGED = "history damaged"
    LOG = "log or callback differs"
    TOOL_NOT_CALLED = "tool not called"
    MODEL_CHOICE = "model's choice"
    BUDGET = "over budget"
    NOT_MEASURED = "not measured"
    TOOL_DEFINITION = "tool definition"
    PROJECT_RULE = "project's rule"
    TEST_SETUP = "script or recording out of step"


@dataclass(frozen=True, slots=True)
class Finding:
    """One problem that a rule found. Printing it gives the text that a failed test shows."""

    rule: str
    """The name of the rule, such as "unanswered-call"."""
    severity: Severity
    """An "error" fails a test, and a "warning" is only shown."""
    message: str
    """What went wrong."""
    place: str
    """Where it went wrong, such as "request 2, messages[1]"."""
    hint: str
    """What to do about it."""
    cause: str
    """The heading under which a report lists it, such as "error swallowed"."""
    tool: str | None = None
    """The name of the tool, if the finding concerns one."""
    call_id: str | None = None
    """The id of the tool call, if the finding concerns one."""
    expected: str | None = None
    """What should have been there, if the rule compares two things."""
    actual: str | None = None
    """What was there instead."""
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """More JSON keys, such as `file` and `index` from `check`, or `arguments` from `fuzz`."""

    def to_json(self) -> JsonObject:
        """Return the finding as `--json` prints it. Fields that are None are left out."""
        names = ("rule", "severity", "message", "place", "hint", "cause", "tool", "call_id", "expected", "actual")
        return {**{name: value for name in names if (value := getattr(self, name)) is not None}, **self.details}

    def __str__(self) -> str:
        title = self.rule if self.severity == "error" else f"{self.rule} (warning)"
        labelled = {"expected: ": self.expected, "actual:   ": self.actual, "hint: ": self.hint or None}
        body = "\n".join([self.message, *(label + text for label, text in labelled.items() if text is not None)])
        heading = f"{title}  {self.place}".rstrip()
        return printable(heading + f"\n{body}".replace("\n", "\n  "))


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [found for found in findings if found.severity == "error"]


class CheckFailed(AssertionError):
    """Raised when the agent or a tool is wrong. It is an AssertionError, and `findings` lists each problem."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = list(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.findings))


class Aborted(CheckFailed):
    """The agent did not get to its end: it was stopped, or its program failed."""


def require(findings: Iterable[Finding]) -> None:
    __tracebackhide__ = True
    if found := list(findings):
        raise CheckFailed(found)
