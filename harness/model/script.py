"""A script: the replies that the model gives, in order."""

import json
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from harness.base.errors import UsageError
from harness.base.text import show
from harness.checks.matching import ExpectedCall, describe, has_matcher
from harness.checks.trace import Trace
from harness.model.answers import call_that_says
from harness.trace.messages import Call, Message, Request
from harness.trace.usage import TokenUsage, stated_usage


@dataclass(frozen=True, slots=True)
class Say:
    """What `say` returns. `with_usage(input_tokens=..., output_tokens=...)` gives a copy that reports those counts."""

    text: str
    usage: tuple[int, int] = (0, 0)
    """The input and output tokens that a script reports."""

    def with_usage(self, *, input_tokens: int = 0, output_tokens: int = 0) -> "Say":
        """The same answer, for which the script reports these token counts."""
        return Say(self.text, stated_usage(input_tokens, output_tokens))

    def __repr__(self) -> str:
        return f"say({show(self.text, 80)})"


ReplyPart = Say | ExpectedCall
ScriptStep = ReplyPart | list[ReplyPart] | Callable[[Trace], Any]
Condition = str | Callable[[Request], object]


@dataclass(frozen=True, slots=True)
class When:
    """What `when` returns."""

    condition: Condition
    steps: tuple[ScriptStep, ...]
    repeat: bool


def say(text: str) -> Say:
    """Describe a scripted answer in words. In a list with calls, it is the text that comes along with them."""
    if not isinstance(text, str):
        raise UsageError(f"say() takes text, not {text!r}")
    return Say(text)


def when(condition: Condition, *steps: ScriptStep, repeat: bool = False) -> When:
    """Script replies for only the requests that meet a condition. Those requests do not use up the rest of the script.

    The condition is text that the system prompt or a user message contains, or a function of the Request.
    With `repeat`, the last reply is given any number of times, including none.
    """
    if not steps or not (isinstance(condition, str) or callable(condition)):
        raise UsageError('when() takes a condition and then replies, as in when("title", say("Order status"))')
    return When(condition, tuple(map(_checked, steps)), repeat)


class Script:
    def __init__(self) -> None:
        self._plain: deque[ScriptStep] = deque()
        self._conditional: list[tuple[When, deque[ScriptStep]]] = []
        self._calls_made = 0
        self.given = 0

    def extend(self, steps: Iterable[ScriptStep | When]) -> None:
        for step in steps:
            if isinstance(step, When):
                self._conditional.append((step, deque(step.steps)))
            else:
                self._plain.append(_checked(step))

    def reply_to(self, request: Request, trace: Trace, *, keep: bool = False) -> tuple[Message, TokenUsage] | None:
        """The next reply, or None if there is none left. With `keep`, the same step is next again."""
        queue, repeats_last = self._queue_for(request)
        if not queue:
            return None
        step = queue[0]
        if not keep:
            self._use_up(queue, repeats_last)
        if callable(step):
            step = _checked(step(trace))
        parts: list[Any] = step if isinstance(step, list) else [step]
        text = "".join(part.text for part in parts if isinstance(part, Say))
        calls = tuple(self._call(part) for part in parts if isinstance(part, ExpectedCall))
        usage = TokenUsage(sum(part.usage[0] for part in parts), sum(part.usage[1] for part in parts))
        return Message("assistant", text, calls), usage

    def as_answer(self, message: Message, request: Request, trace: Trace) -> Message:
        """Words as a call to the agent's answer tool, if the request demands a call.

        A script that goes on to call that tool itself means its words as they are: it plays a model that disobeys.
        """
        wanted = None if message.calls else call_that_says(message.text, request, trace.settings.answer_tools)
        if wanted is None:
            return message
        queue, _ = self._queue_for(request)
        if queue and isinstance(queue[0], ExpectedCall) and queue[0].name == wanted.name:
            return message
        return Message("assistant", "", (self._call(wanted),))

    def has_condition_for(self, request: Request) -> bool:
        return any(meets(request, conditional.condition) for conditional, _ in self._conditional)

    def skip(self, request: Request) -> None:
        """Use up the step that was kept for this request's retry."""
        self._use_up(*self._queue_for(request))

    def unused(self) -> list[ScriptStep]:
        left = [*self._plain]
        for conditional, queue in self._conditional:
            left += list(queue)[:-1] if conditional.repeat else queue
        return left

    def _use_up(self, queue: deque[ScriptStep], repeats_last: bool) -> None:
        self.given += 1
        if len(queue) > (1 if repeats_last else 0):
            queue.popleft()

    def _queue_for(self, request: Request) -> tuple[deque[ScriptStep], bool]:
        for conditional, queue in self._conditional:
            if queue and meets(request, conditional.condition):
                return queue, conditional.repeat
        return self._plain, False

    def _call(self, wanted: ExpectedCall) -> Call:
        self._calls_made += 1
        call_id = f"call_h{self._calls_made:04}" if wanted.id is None else wanted.id
        raw = wanted.raw_arguments
        return Call(call_id, wanted.name, json.dumps(wanted.arguments, ensure_ascii=False) if raw is None else raw)


def meets(request: Request, condition: Condition) -> bool:
    if callable(condition):
        # The Trace may not have linked this request yet, so the function gets a list of its own.
        return bool(condition(replace(request, messages=list(request.messages))))
    return any(condition in message.text for message in request.messages if message.role in ("system", "user"))


def _checked(step: Any) -> ScriptStep:
    if callable(step):
        function: Callable[[Trace], Any] = step
        return function
    parts = list(step) if isinstance(step, list | tuple) else [step]
    for part in parts or [step]:
        if not isinstance(part, Say | ExpectedCall):
            raise UsageError(f"a scripted reply is call(...), say(...), a list of those, or a function; not {part!r}")
        if isinstance(part, ExpectedCall) and has_matcher(part.arguments):
            raise UsageError(f"a scripted call needs JSON values, not matchers or other objects: {describe(part)}")
    return parts if len(parts) > 1 else parts[0]
