"""Hold an answer against its example's label. Only what is certain is an error."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from harness.base.jsonvalues import Json
from harness.fuzzing.answers import EXCEPTION, ToolAnswer
from harness.fuzzing.inputs.examples import Example, as_text, constraint_name
from harness.fuzzing.inputs.shapes import every_shape
from harness.fuzzing.inputs.space import InputSpace

_VERDICT_KEYS = ("status", "state", "code", "errcode", "ok", "success", "valid")
_REMEMBERED = 20


class Verdict(NamedTuple):
    rule: str
    cause: str
    """Examples with the same rule and cause make one finding."""


class Judge:
    """For one tool. It learns from valid calls what a result looks like, for answers that carry no status."""

    def __init__(self, space: InputSpace) -> None:
        self._space = space
        self._names = {name for shape in every_shape(space.shapes) for name in shape.properties}
        self._forms: set[object] = set()
        self._texts: list[str] = []

    def of_valid(self, example: Example, answer: ToolAnswer) -> Verdict | None:
        if answer.kind == "unmarked" and answer.result:
            if not isinstance(answer.result.value, str):
                self._forms.add(_form(answer.result.value))
            elif len(self._texts) < _REMEMBERED:
                self._texts.append(answer.summary[:200])
        if answer.kind == "caught":
            return Verdict("tool-crashed", self._gist(answer))
        # An allow-list may call a path or URL of ours invalid.
        if answer.kind == "invalid" and not any(as_text(value) in example.text for value in self._space.aimed_values):
            return Verdict("refused-valid-call", self._gist(answer))
        return self._breakdown(answer)

    def of_bad(self, example: Example, answer: ToolAnswer, control: ToolAnswer) -> Verdict | None:
        """`control` is the answer to the same arguments without the fault."""
        if answer.kind == "success" or (answer.kind == "unmarked" and self._looks_like_a_result(answer)):
            if self._space.is_encoded(example):
                return Verdict("accepted-encoded-value", "")
            return Verdict("accepted-bad-call", example.constraint)
        if answer.kind == "unmarked":
            return Verdict("unclear-refusal", "")
        if answer.kind == "caught" and tells_apart(answer, control):
            return Verdict("refused-by-crash", "")
        if answer.kind == "crashed" and tells_apart(answer, control):
            place = "JSON" if example.kind == "malformed" and not example.path else constraint_name(example.path, "")
            return Verdict("tool-crashed", answer.origin or place)
        return self._breakdown(answer)

    def _breakdown(self, answer: ToolAnswer) -> Verdict | None:
        if answer.kind == "hung":
            return Verdict("tool-hung", "")
        return Verdict("tool-crashed", self._gist(answer)) if answer.kind in ("crashed", "died") else None

    def _looks_like_a_result(self, answer: ToolAnswer) -> bool:
        if answer.result and not isinstance(answer.result.value, str):
            return _form(answer.result.value) in self._forms
        return any(SequenceMatcher(None, answer.summary[:200], text).ratio() > 0.5 for text in self._texts)

    def _gist(self, answer: ToolAnswer) -> str:
        """What stays the same in an error's text when the input changes."""
        if answer.origin:
            return answer.origin
        if exception := EXCEPTION.search(answer.summary):
            return exception[0]
        mentioned = (word for word in re.findall(r"[\w-]+", answer.summary) if word in self._names and word != "a")
        return f"{answer.kind} {next(mentioned, '')}"


def tells_apart(answer: ToolAnswer, control: ToolAnswer) -> bool:
    """An "order not found" that also comes without the fault says nothing about the fault."""
    if answer.kind in ("success", "unmarked") or answer.kind != control.kind:
        return True
    if answer.kind == "complaint":
        return not answer.complaints <= control.complaints
    return answer.origin != control.origin if answer.origin else answer.summary != control.summary


def _form(value: Json) -> object:
    if isinstance(value, dict):
        return frozenset(value), as_text([value.get(key) for key in _VERDICT_KEYS])
    return value if isinstance(value, bool) else float if isinstance(value, int) else type(value)
