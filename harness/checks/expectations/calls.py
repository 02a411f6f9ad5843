"""What a test can expect of the model's calls."""

import re
from collections.abc import Iterator, Sequence

from harness.base.jsonvalues import MISSING, Json, equal, parse_path, value_at
from harness.base.text import count, show
from harness.checks.expectations.unmet import EXPECTATION
from harness.checks.findings import Cause, Finding
from harness.checks.matching import ExpectedCall, Reason, describe, describe_all, match_calls, matches
from harness.trace.steps import Conversation, Step
from harness.trace.tools import names_of

CAUSES = {
    Reason.NO_CALL: Cause.TOOL_NOT_CALLED,
    Reason.MISSING_CALL: Cause.TOOL_NOT_CALLED,
    Reason.MALFORMED_ARGUMENTS: Cause.BAD_ARGUMENTS,
    Reason.INVALID_ARGUMENTS: Cause.BAD_ARGUMENTS,
    Reason.WRONG_VALUE: Cause.BAD_ARGUMENTS,
}


def these_calls(steps: list[Step], calls: Sequence[ExpectedCall], ordered: bool, at_least: bool) -> Iterator[Finding]:
    verdict = match_calls(calls, [step.call for step in steps], ordered=ordered, allow_extra=at_least)
    if verdict.reason:
        closest = next((step for step in steps if step.call is verdict.closest), None)
        message, cause = f"{verdict.reason}: {verdict.message}", CAUSES.get(verdict.reason)
        hint = "to allow other calls too, set at_least" if verdict.reason is Reason.EXTRA_CALL else None
        yield EXPECTATION.finding(
            closest, message, hint=hint, cause=cause, expected=verdict.expected, actual=verdict.actual
        )


def never(steps: list[Step], tools: Sequence[str | ExpectedCall]) -> Iterator[Finding]:
    for step in steps:
        if any(tool in names_of(step.call) if isinstance(tool, str) else matches(tool, step.call) for tool in tools):
            yield EXPECTATION.finding(step, f"{describe(step.call)} must never be called")


def at_most(steps: list[Step], limit: int, tool: str | None) -> Iterator[Finding]:
    counted = [step for step in steps if tool is None or tool in names_of(step.call)]
    if len(counted) > limit:
        to_tool = f" to {tool}" if tool else ""
        message = f"{count(len(counted), 'call')}{to_tool}, where the limit is {limit}"
        yield EXPECTATION.finding(counted[limit], message, actual=describe_all([step.call for step in counted]))


def from_receipt(
    steps: list[Step], conversations: list[Conversation], tool: str, argument: str, source: str | None, path: str
) -> Iterator[Finding]:
    own = [step for step in steps if tool in names_of(step.call)]
    if not own:
        yield EXPECTATION.finding(None, f"{tool} was not called", cause=Cause.TOOL_NOT_CALLED, tool=tool)
    for step in own:
        value = value_at(step.call.arguments, parse_path(argument))
        receipts = [told.receipt for told in _told_before(step, conversations) if source in (None, told.call.name)]
        offered = [part for receipt in receipts for part in _parts(value_at(receipt, parse_path(path)))]
        if not any(_comes_from(value, part, named=bool(path)) for part in offered):
            origin = " of ".join(filter(None, [path, "an earlier receipt", source]))
            leaves = [part for part in offered if not isinstance(part, dict | list)]
            yield EXPECTATION.finding(
                step,
                f"{tool}'s argument {argument} does not come from {origin}",
                cause=Cause.BAD_ARGUMENTS,
                expected=f"one of {show(leaves)}" if leaves else "a value from such a receipt, but none came before",
                actual=repr(value) if value is MISSING else show(value),
            )


def _told_before(step: Step, conversations: list[Conversation]) -> list[Step]:
    """The calls whose results the model had seen when it made this one."""
    for conversation in conversations:
        told: list[Step] = []
        for entry in conversation.entries:
            if entry.message is step.message:
                return told
            if entry.message.result:
                told += entry.steps
    return []


def _parts(value: Json) -> Iterator[Json]:
    if value is not MISSING and value is not None:
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _parts(inner)


def _comes_from(value: Json, part: Json, *, named: bool) -> bool:
    """Text may quote a value only if the test named it: some word of a whole receipt occurs in almost any text."""
    if equal(value, part):
        return True
    if named and isinstance(value, str) and _quotes(value, part):
        return True
    return isinstance(part, str) and _quotes(part, value)


def _quotes(text: str, value: Json) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or value == "":
        return False
    return re.search(rf"(?<![A-Za-z0-9]){re.escape(str(value))}(?![A-Za-z0-9])", text) is not None
