"""A native case, from its row."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from unicodedata import normalize

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import show, unknown
from harness.checks.matching import ExpectedCall, Reason, describe_all, expected_call_from, match, match_calls
from harness.checks.names.offered import near_arguments
from harness.scoring.inputs.fields import id_of, optional, refuse_misspelt
from harness.scoring.inputs.tools import ToolsByName
from harness.scoring.records import AnswerKey, AnyCalls, Case, Grade
from harness.trace.messages import Call, Message, Request

CASE_KEYS = frozenset({"id", "prompt", "expect", "also_accept", "ordered", "allow_extra", "tags", "history", "tools"})
_SCENARIO_KEYS = frozenset(
    {"turns", "calls", "never", "at_most", "at_least", "answer", "grounded", "from_receipt", "state", "unchanged"}
    | {"checks", "judge", "error_told", "stops_after", "at_once"}
)
_NEARNESS: dict[Reason | None, int] = {reason: rank for rank, reason in enumerate([*Reason, None])}
"""Higher is nearer to right. None, for a match, is the highest."""
_NOTHING = ("none", "null", "no", "no_call", "n/a", "na", "nan", "-", "无")
_FOR_NO_CALL = "write [] where no call is right"
_TOOL_NAME = re.compile(r"[\w.:/-]+")


@dataclass(slots=True)
class ExpectedAnswers:
    """The right answers to a native case. Any one of them passes."""

    answers: Sequence[Sequence[ExpectedCall]]
    ordered: bool = False
    allow_extra: bool = False
    tools: ToolsByName | None = None
    answer_tools: Collection[str] = ()
    """A call to one of these is an answer in words, unless it is expected."""
    exact_arguments: bool = False
    """Whether an argument that the answer does not name is wrong."""

    def grade(self, calls: Sequence[Call]) -> Grade:
        """The grade against the answer that the calls come nearest to."""
        if len(self.answers) == 1:
            return self._against(self.answers[0], calls)
        grades = [self._against(answer, calls) for answer in self.answers]
        return max(grades, key=lambda grade: (grade.right_tools, _NEARNESS[grade.match.reason]))

    def _against(self, answer: Sequence[ExpectedCall], calls: Sequence[Call]) -> Grade:
        expected = tuple([call.name for call in answer])
        if self.answer_tools:
            calls = [call for call in calls if call.name in expected or call.name not in self.answer_tools]
        called = tuple([call.name for call in calls])
        if self.exact_arguments:
            answer = [_without_other_arguments(call, calls) for call in answer]
        schemas = {name: self.tools[name].parameters for name in expected} if self.tools else None
        matched = match_calls(answer, calls, ordered=self.ordered, allow_extra=self.allow_extra, schemas=schemas)
        if self.allow_extra and expected and Counter(expected) <= Counter(called):
            called = expected  # the extra calls that the case allows count neither for nor against precision
        return Grade(matched, matched.passed or sorted(expected) == sorted(called), expected, called)

    def __str__(self) -> str:
        return " or ".join(map(describe_all, self.answers))


def _without_other_arguments(expected: ExpectedCall, calls: Sequence[Call]) -> ExpectedCall:
    sent = [name for call in calls if call.name == expected.name for name in call.arguments or ()]
    others = {name: match.absent() for name in sent if name not in expected.arguments}
    return replace(expected, arguments=expected.arguments | others)


def case_from(
    row: JsonObject,
    suite_tools: ToolsByName | None,
    load_tools: Callable[[Json], ToolsByName],
    setup: str | None = None,
) -> Case:
    refuse_misspelt(tuple(row), CASE_KEYS)
    case_id, prompt = id_of(row), optional(row, "prompt", str)
    transcript = _transcript(row["history"]) if row.get("history") else None
    history, history_format = (transcript.messages, transcript.format) if transcript else ((), "")
    if not history and not (prompt and prompt.strip()):
        raise UsageError('"prompt" is missing')
    if (expect := row.get("expect")) is None:
        raise UsageError(f'"expect" is missing; {_FOR_NO_CALL}')
    tools = suite_tools if row.get("tools") is None else load_tools(row["tools"])
    if not _SCENARIO_KEYS.isdisjoint(row):
        _warn_of_unchecked_keys(row)
    is_mapping = isinstance(expect, dict) and expect.keys().isdisjoint(("name", "arguments"))
    task = None
    if is_mapping or setup:
        from harness.scoring.inputs.tasks import task_of_case

        task = task_of_case(row, expect if is_mapping else None, setup)
    key = key_of_mapping(row, tools) if is_mapping else _key_of(row, tools)
    tags = read_tags(row["tags"]) if row.get("tags") else ()
    return Case(case_id, prompt or "", key, tools, history, tags, history_format, row.get("history"), task)


def key_of_mapping(row: JsonObject, tools: ToolsByName | None) -> AnswerKey:
    """Where `expect` is a mapping. The `also_accept`, `ordered` and `allow_extra` beside it go with its `calls`."""
    expect = row.get("expect", {})
    if "calls" not in expect:
        for name in ("also_accept", "ordered", "allow_extra"):
            if row.get(name):
                raise UsageError(f"{name!r} is about calls, and `expect` has no `calls`")
        return AnyCalls()
    ordered = expect.get("ordered") or row.get("ordered")
    allow_extra = expect.get("at_least") or row.get("allow_extra")
    return _key_of(row | {"expect": expect["calls"], "ordered": ordered, "allow_extra": allow_extra}, tools)


def _key_of(row: JsonObject, tools: ToolsByName | None) -> ExpectedAnswers:
    answers = [_answer(row["expect"], "expect")]
    for index, answer in enumerate(optional(row, "also_accept", list) or ()):
        answers.append(_answer(answer, f"also_accept[{index}]"))
    if tools is not None:
        for call in chain.from_iterable(answers):
            if call.name not in tools:
                raise UsageError(f"expects a tool that is not offered: {unknown('tool', call.name, tools)}")
            refuse_misspelt_arguments(call, tools[call.name].parameters)
    ordered, allow_extra = bool(optional(row, "ordered", bool)), bool(optional(row, "allow_extra", bool))
    return ExpectedAnswers(answers, ordered, allow_extra, tools)


def read_history(messages: Json) -> list[Message]:
    return _transcript(messages).messages


def _transcript(messages: Json) -> Request:
    from harness.wire import read_transcript

    try:
        return read_transcript(messages)
    except (UsageError, ValueError) as error:
        raise UsageError(f"history: {error}") from None


def plain_tag(tag: str | int) -> str:
    """Tags are typed by hand, and "Easy" and "easy" are one group."""
    return normalize("NFKC", str(tag)).strip().lower()


def _answer(written: Json, key: str) -> list[ExpectedCall]:
    if isinstance(written, list):
        return [expected_call_from(one, key) for one in written]
    if isinstance(written, str) and (not _TOOL_NAME.fullmatch(written) or written.lower() in _NOTHING):
        raise UsageError(f"{key}: {show(written, 60)} is neither a list of calls nor a tool's name; {_FOR_NO_CALL}")
    return [expected_call_from(written, key)]


def refuse_misspelt_arguments(call: ExpectedCall, schema: Json) -> None:
    """No model would send such an argument, so the case would fail for all, or with `$absent` pass for all."""
    declared = schema.get("properties") if isinstance(schema, dict) else None
    is_flat = not any(isinstance(value, dict | list) for value in call.arguments.values())
    if is_flat and isinstance(declared, dict) and call.arguments.keys() <= declared.keys():
        return
    for name, near in near_arguments(call.arguments, schema):
        if near.is_typo:
            raise UsageError(f"{call.name} has no argument {name!r}; did you mean {near.meant!r}?")


def _warn_of_unchecked_keys(row: JsonObject) -> None:
    keys = ", ".join(sorted(_SCENARIO_KEYS.intersection(row)))
    advice = "expectations belong in a mapping under `expect`"
    warnings.warn(f"these keys are not checked: {keys}; {advice}", stacklevel=1)


def read_tags(written: Json) -> list[str]:
    tags = re.split(r"[,;，；]", written) if isinstance(written, str) else written
    if not isinstance(tags, list) or any(type(tag) not in (str, int) for tag in tags):
        raise UsageError(f'"tags" must be a list of words, not {show(written, 60)}')
    return list(dict.fromkeys(filter(None, map(plain_tag, tags))))
