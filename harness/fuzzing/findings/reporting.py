"""A finding as it is shown: with its calls, its seed and its regression test, and without keys or temporary names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from harness.base.jsonvalues import JsonObject, parse
from harness.base.redaction import key_redactor
from harness.checks.findings import Finding
from harness.fuzzing.calls.backend import Hooks
from harness.fuzzing.calls.call import ToolCall, calls_as_json
from harness.fuzzing.findings.observed import ObservedFinding
from harness.fuzzing.findings.regression import TargetCode, regression_test
from harness.fuzzing.findings.reproduction import ABOUT_THE_STATE, Reproduction
from harness.fuzzing.inputs.examples import as_text
from harness.fuzzing.sandbox import Sandbox

_NOT_REPRODUCED = "it did not happen again when the calls were repeated, so there is no regression test"
_MAX_SHOWN_CALLS = 30


class Reporter:
    def __init__(self, seed: int, hooks: Hooks, sandbox: Sandbox, code: TargetCode) -> None:
        self._seed = seed
        self._hooks = hooks
        self._sandbox = sandbox
        self._code = code
        self._numbers: Counter[str | None] = Counter()

    def reported(self, seen: ObservedFinding, repeated: Reproduction | None) -> Finding:
        found = seen.finding
        self._numbers[found.tool] += 1
        if seen.call is None:
            return self._shown(found, [])
        if repeated is None:
            shown = self._shown(found, [*seen.steps, seen.call])
            severity = "warning" if found.rule in ABOUT_THE_STATE else found.severity
            return replace(shown, message=f"{shown.message}\n{_NOT_REPRODUCED}", severity=severity)
        if "arguments" not in found.details:  # fewer calls may leave other numbers in the message
            found = replace(repeated.finding, severity=found.severity)
        test = regression_test(self._code, found, self._numbers[found.tool], self._options(seen, repeated))
        shown = self._shown(found, repeated.calls)
        return replace(shown, details={**shown.details, "regression_test": test})

    def replayed(self, seen: ObservedFinding) -> Finding:
        """For the finding of a regression test, which needs no test of its own."""
        return self._shown(seen.finding, [*seen.steps, seen.call] if seen.call else [])

    def _shown(self, found: Finding, calls: Sequence[ToolCall]) -> Finding:
        message, details = found.message, {**found.details, "seed": self._seed}
        if len(calls) > 1 or (calls and "arguments" not in details):
            numbered = [f"  {number}. {call}" for number, call in enumerate(calls, 1)]
            message += "\n".join(["\nsequence:", *numbered[-_MAX_SHOWN_CALLS:]])
            details["sequence"] = self._as_json(calls, calls)
        details["arguments"] = self._sandbox.masked(calls[-1].text if calls else found.details["arguments"])
        redact = key_redactor()
        return replace(
            found,
            message=redact(self._sandbox.masked(message)),
            actual=found.actual and redact(self._sandbox.masked(found.actual)),
            details=details,
        )

    def _options(self, seen: ObservedFinding, repeated: Reproduction) -> dict[str, Any]:
        """The keyword arguments of `harness.fuzz` that repeat it."""
        calls, rule = repeated.calls, repeated.finding.rule
        options: dict[str, Any] = {"reset": self._hooks.reset} if self._hooks.reset else {}
        if rule == "invariant-broken":
            options["invariant"] = self._hooks.invariants
        if rule in ABOUT_THE_STATE and self._hooks.state and not seen.reads:
            options["state"] = self._hooks.state
        if len(calls) == 1 and "arguments" in seen.finding.details:
            options |= {"only": calls[0].name, "arguments": self._sandbox.masked(calls[0].text)}
        else:
            options["calls"] = self._as_json(calls, calls)
        if rule in ABOUT_THE_STATE:
            options["reads"] = self._as_json(seen.reads, calls)
        if "warning" in (seen.finding.severity, repeated.finding.severity):
            options["rules"] = {rule: "error"}
        return options

    def _as_json(self, calls: Sequence[ToolCall], sequence: Sequence[ToolCall]) -> list[JsonObject]:
        masked: list[JsonObject] = parse(self._sandbox.masked(as_text(calls_as_json(calls, sequence))))
        return masked
