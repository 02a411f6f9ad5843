"""A rule: its name, severity and hint, declared beside the code that applies it."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from harness.base.errors import UsageError
from harness.base.text import clip, unknown
from harness.checks.findings import Cause, Finding, Severity
from harness.trace.steps import Entry, Place, Step

RuleFunction = Callable[[Any], Iterable[Any] | None]
"""Its argument is the Trace, which cannot be named here: the Trace's own expectations are a Rule."""

DECLARED = "__harness_rules__"
"""Where a module keeps its `@rule` functions, so that one made in a loop or under a reused name is not lost."""

all_declared: list["Rule"] = []
"""Every `@rule` so far. Those that appear while a plugin is imported are its own, wherever their code is."""

_NAME = re.compile(r"\w[\w./:-]*")
_SEVERITIES = ("error", "warning")


@dataclass(frozen=True, slots=True)
class Rule:
    """What `@rule` makes of a function. A rule that needs more evidence than a Trace has no function."""

    name: str
    _: KW_ONLY
    hint: str
    """The next step, for a finding that has no better one of its own."""
    cause: str
    """One of the headings in `Cause`."""
    severity: Severity = "error"
    function: RuleFunction | None = None

    def finding(
        self,
        place: Step | Entry | Place | str | None,
        message: str,
        *,
        severity: Severity | None = None,
        hint: str | None = None,
        cause: str | None = None,
        tool: str | None = None,
        call_id: str | None = None,
        expected: str | None = None,
        actual: str | None = None,
        **details: Any,
    ) -> Finding:
        """With the rule's severity, hint and cause, unless others are given. A step also names the tool and call."""
        if isinstance(place, Step):
            tool, call_id = place.call.name, place.call.id
        if isinstance(place, Step | Entry):
            place = place.place
        return Finding(
            rule=self.name,
            severity=severity or self.severity,
            message=message,
            place=str(place or ""),
            hint=hint or self.hint,
            cause=Cause(cause or self.cause).value,
            tool=tool,
            call_id=call_id,
            expected=expected,
            actual=actual,
            details=details,
        )

    def __call__(self, trace: Any) -> list[Finding]:
        """Apply the rule. One that raises has shown nothing about the agent, so that is a UsageError."""
        try:
            yielded = self.function(trace) if self.function else None
            if yielded is None:
                return []
            if isinstance(yielded, str | bool | tuple):
                raise UsageError(f"it returned {clip(repr(yielded))}, where a rule yields (step, message)")
            findings = []
            for item in yielded:
                findings.append(self._as_finding(item))
        except UsageError as error:
            raise UsageError(f"the rule {self.name}: {error}") from error
        except (Exception, SystemExit) as error:
            raise UsageError(f"the rule {self.name} raised {self._describe(error)}") from error
        return findings

    def _as_finding(self, item: object) -> Finding:
        match item:
            case Finding():
                return item
            case str(message):
                return self.finding(None, message)
            case (Step() | Entry() | None as place, str(message)):
                return self.finding(place, message)
        kinds = [type(part).__name__ for part in item] if isinstance(item, tuple) else []
        kind = f"({', '.join(kinds)})" if kinds else type(item).__name__
        raise UsageError(f"it yielded {kind}, where a rule yields (step, message), or a message alone")

    def _describe(self, error: BaseException) -> str:
        """The exception, and the last line of the rule's own file that it passed through."""
        import traceback

        code = getattr(self.function, "__code__", None)
        own = [
            frame for frame in traceback.extract_tb(error.__traceback__) if code and frame.filename == code.co_filename
        ]
        where = f" ({own[-1].filename}:{own[-1].lineno})" if own else ""
        return f"{type(error).__name__}: {error}{where}"


def rule(
    name: str, *, hint: str = "", severity: Severity = "error", cause: str = Cause.PROJECT_RULE
) -> Callable[[RuleFunction], Rule]:
    """Declare a rule: a function of a Trace that yields `(step, message)` for each problem, or only a message.

    A project's rules run wherever the built-in ones do, once the `plugins` setting names their module.

    Args:
        name: the rule's name in findings, in the `rules` setting and in `expect_findings`.
        hint: the next step, shown with each finding.
        severity: "error" fails a test, and "warning" is only shown.
        cause: the heading under which a report lists it, such as "permission".
    """
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise UsageError(f'a rule needs a name without spaces, as in @rule("refund-limit"), not {name!r}')
    if severity not in _SEVERITIES:
        raise UsageError(f"the rule {name}: {unknown('severity', severity, _SEVERITIES)}")
    if cause not in list(Cause):
        raise UsageError(f"the rule {name}: {unknown('cause', cause, map(str, Cause))}")

    def declare(function: RuleFunction) -> Rule:
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            raise UsageError(f"the rule {name} is async; a rule is a plain function of the Trace")
        declared = Rule(name, hint=str(hint), cause=cause, severity=severity, function=function)
        getattr(function, "__globals__", {}).setdefault(DECLARED, []).append(declared)
        all_declared.append(declared)
        return declared

    return declare
