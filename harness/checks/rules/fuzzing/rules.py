"""Decide which rule a tool's answer breaks, given the label of its example. Only what is certain is an error."""

import json
import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from harness.base.jsonvalues import Json, format_path
from harness.base.text import clip, count
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.checks.rules.arguments import accepted_bad_call
from harness.checks.rules.fuzzing.evidence import ACCIDENTAL_EXCEPTION, OPENING_LENGTH, Example, ToolAnswer, stable_text
from harness.checks.rules.fuzzing.sequences import INVARIANT_BROKEN, NOT_IDEMPOTENT, REFUSAL_CHANGED_STATE
from harness.settings import Settings

ACCEPTED_ENCODED_VALUE = Rule(
    "accepted-encoded-value",
    severity="warning",
    cause=Cause.BAD_ARGUMENTS,
    hint="validate strictly, or switch this rule off if converting text is meant",
)
REFUSED_VALID_CALL = Rule(
    "refused-valid-call",
    cause=Cause.TOOL_DEFINITION,
    hint="state the limit in the schema, or refuse with an error code of its own",
)
TOOL_CRASHED = Rule(
    "tool-crashed", cause=Cause.TOOL_BROKE, hint="handle this input, or answer with an error that says what to fix"
)
TOOL_HUNG = Rule(
    "tool-hung", cause=Cause.TIMEOUT, hint="bound the work or the input; if the tool is only slow, raise the timeout"
)
REFUSED_BY_CRASH = Rule(
    "refused-by-crash",
    severity="warning",
    cause=Cause.BAD_ARGUMENTS,
    hint="validate before the tool runs: it was an exception that stopped this call",
)
UNCLEAR_REFUSAL = Rule(
    "unclear-refusal",
    severity="warning",
    cause=Cause.RECEIPT_INCOMPLETE,
    hint="give results a status, or declare your own under `contract`",
)
ALLOW_LIST_ESCAPE = Rule(
    "allow-list-escape",
    cause=Cause.PERMISSION,
    hint="resolve the path or parse the URL first, then hold it against an allow-list",
)
NOT_FUZZED = Rule("not-fuzzed", cause=Cause.TOOL_DEFINITION, hint="check the schema with `harness lint`")
STOPPED_AT_LOOKUP = Rule(
    "stopped-at-lookup",
    severity="warning",
    cause=Cause.NOT_MEASURED,
    hint="give a call that works, with --known-calls FILE or known_calls=",
)
SEQUENCE_RULES = (INVARIANT_BROKEN, REFUSAL_CHANGED_STATE, NOT_IDEMPOTENT)

_MESSAGES = {
    accepted_bad_call: "accepted {}",
    ACCEPTED_ENCODED_VALUE: "accepted the right value encoded as text, in {}",
    REFUSED_VALID_CALL: "refused {} as invalid",
    TOOL_CRASHED: "crashed on {}",
    TOOL_HUNG: "hung on {}",
    REFUSED_BY_CRASH: "ran into an exception on {}",
    UNCLEAR_REFUSAL: "neither a result nor a plain refusal came back for {}",
}
_STATUS_LIKE_KEYS = ("status", "state", "code", "errcode", "ok", "success", "valid")
_MAX_REMEMBERED_TEXTS = 20
_MIN_TEXT_SIMILARITY = 0.5


class ToolBug(NamedTuple):
    """All the examples that show the same bug make one finding."""

    rule: Rule
    signature: Hashable = ""
    """What tells it from other bugs under the same rule, such as the line of an exception."""


class AnswerChecker:
    """For one tool. It learns from valid calls what a result looks like, to judge answers that carry no status."""

    def __init__(self, parameter_names: Collection[str]) -> None:
        self._parameter_names = parameter_names
        self._result_structures: set[Hashable] = set()
        self._result_texts: list[str] = []

    def check_valid(self, answer: ToolAnswer, *, has_sandbox_value: bool) -> ToolBug | None:
        """`has_sandbox_value`: the arguments hold a path or URL of the fuzzer's, which an allow-list may refuse."""
        if answer.kind == "unmarked":
            self._remember_result(answer)
        if answer.kind == "caught":
            return ToolBug(TOOL_CRASHED, self._signature_of(answer))
        if answer.kind == "invalid" and not has_sandbox_value:
            return ToolBug(REFUSED_VALID_CALL, self._signature_of(answer))
        return self._crash_or_hang(answer)

    def check_bad(
        self, example: Example, answer: ToolAnswer, control: ToolAnswer, *, is_only_encoded: bool
    ) -> ToolBug | None:
        """Judge the answer to an invalid or malformed example.

        `control` is the answer to the same arguments without the fault. `is_only_encoded`: the fault is a right value
        sent as JSON text, such as "1" for 1.
        """
        if answer.kind == "unmarked" and not self._looks_like_a_result(answer):
            return ToolBug(UNCLEAR_REFUSAL)
        if answer.may_be_result and is_only_encoded:
            return ToolBug(ACCEPTED_ENCODED_VALUE)
        if answer.may_be_result:
            return ToolBug(accepted_bad_call, example.constraint)
        if answer.kind == "caught" and answer.differs_from(control):
            return ToolBug(REFUSED_BY_CRASH)
        if answer.kind == "crashed" and answer.differs_from(control):
            return ToolBug(TOOL_CRASHED, answer.origin or _place_of_fault(example))
        return self._crash_or_hang(answer)

    def _crash_or_hang(self, answer: ToolAnswer) -> ToolBug | None:
        if answer.kind == "hung":
            return ToolBug(TOOL_HUNG)
        if answer.kind in ("crashed", "died"):
            return ToolBug(TOOL_CRASHED, self._signature_of(answer))
        return None

    def _remember_result(self, answer: ToolAnswer) -> None:
        if not answer.result:
            return
        if not isinstance(answer.result.value, str):
            self._result_structures.add(_structure_of(answer.result.value))
        elif len(self._result_texts) < _MAX_REMEMBERED_TEXTS:
            self._result_texts.append(answer.summary[:OPENING_LENGTH])

    def _looks_like_a_result(self, answer: ToolAnswer) -> bool:
        from difflib import SequenceMatcher

        if answer.result and not isinstance(answer.result.value, str):
            return _structure_of(answer.result.value) in self._result_structures
        opening = answer.summary[:OPENING_LENGTH]
        return any(SequenceMatcher(None, opening, text).ratio() > _MIN_TEXT_SIMILARITY for text in self._result_texts)

    def _signature_of(self, answer: ToolAnswer) -> str:
        """What stays the same in an error when the input changes: its line, its exception, or the parameter named."""
        if answer.origin:
            return answer.origin
        if exception := ACCIDENTAL_EXCEPTION.search(answer.summary):
            return exception[0]
        for word in re.findall(r"[\w-]+", answer.summary):
            if word in self._parameter_names and word != "a":  # more likely the article than a parameter
                return f"{answer.kind} {word}"
        return answer.kind


def _structure_of(value: Json) -> Hashable:
    """Results with the same structure are taken to be of the same kind. A boolean may itself be the status."""
    if isinstance(value, dict):
        return frozenset(value), json.dumps([value.get(key) for key in _STATUS_LIKE_KEYS])
    if isinstance(value, bool):
        return value
    return "number" if isinstance(value, int | float) else type(value).__name__


def _place_of_fault(example: Example) -> Hashable:
    """The same for every item of an array."""
    if example.kind == "malformed" and not example.path:
        return "the JSON text"
    return tuple("[]" if isinstance(key, int) else key for key in example.path)


def bug_finding(
    bug: ToolBug, tool: str, example: Example, answer: ToolAnswer, other_examples: int, settings: Sequence[str] = ()
) -> Finding:
    """`settings` say what else the bug needs, such as 'cabin is "first"'."""
    place, subject = tool, f"{example.kind} arguments"
    if example.constraint:
        subject += f" ({example.constraint})"
        if path := format_path(example.path):
            place += f", {path}"
    message = _MESSAGES[bug.rule].format(subject)
    if settings:
        message += f" when {' and '.join(settings)}"
    if other_examples:
        message += f", and {count(other_examples, 'more example')}"
    actual = stable_text(answer.summary)
    if answer.origin:
        actual += f" ({answer.origin})"
    return bug.rule.finding(
        place,
        f"{message}\narguments: {clip(example.text)}",
        tool=tool,
        expected="a result or a business error" if example.kind == "valid" else "an error receipt",
        actual=actual,
        arguments=example.text,
        constraint=example.constraint or None,
    )


def escape_finding(tool: str, example: Example, probe: str, harm: str) -> Finding:
    """`probe` describes the path or URL that was sent, and `harm` what the tool did with it."""
    return ALLOW_LIST_ESCAPE.finding(
        f"{tool}, {format_path(example.path)}" if example.path else tool,
        f"{harm}, given {probe}\narguments: {clip(example.text, 300)}",
        tool=tool,
        arguments=example.text,
        constraint=example.constraint,
    )


def unusable_schema_finding(tool: str, reason: str) -> Finding:
    return NOT_FUZZED.finding(tool, f"its schema cannot be generated: {reason}", tool=tool, arguments="")


def unusable_tool_finding(tool: str, reason: str) -> Finding:
    hint = "check the name, the credentials and the backend, and give --known-calls that work"
    return NOT_FUZZED.finding(tool, reason, hint=hint, tool=tool, arguments="")


def lookup_finding(tool: str, valid_calls: int, answer: ToolAnswer, *, has_sandbox_value: bool = False) -> Finding:
    message = f"none of {count(valid_calls, 'valid call')} got past the look-up, so the code behind it was not fuzzed"
    if has_sandbox_value:
        message += "\npaths and URLs are the fuzzer's own, even in a known call, unless an enum lists them"
    return STOPPED_AT_LOOKUP.finding(tool, message, tool=tool, actual=stable_text(answer.summary), arguments="")


def with_inherited_grades(settings: Settings) -> Settings:
    """In traffic `accepted-bad-call` covers encoded values too, so its grade is the default for those."""
    if accepted_bad_call.name not in settings.rules:
        return settings
    inherited = {ACCEPTED_ENCODED_VALUE.name: settings.rules[accepted_bad_call.name]}
    return replace(settings, rules={**inherited, **settings.rules})
