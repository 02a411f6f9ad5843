"""A script: the replies that the model gives, in order."""

import json
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from harness.base.errors import UsageError
from harness.base.text import clip, count, show
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.checks.matching import ExpectedCall, describe, has_matcher
from harness.checks.trace import Trace
from harness.trace.messages import Call, Message, Request


@dataclass(frozen=True, slots=True)
class Say:
    text: str

    def __repr__(self) -> str:
        return f"say({show(self.text, 80)})"


Part = Say | ExpectedCall
Step = Part | list[Part] | Callable[[Trace], Any]
Condition = str | Callable[[Request], object]


@dataclass(frozen=True, slots=True)
class When:
    condition: Condition
    steps: tuple[Step, ...]
    repeat: bool


def say(text: str) -> Say:
    """A scripted answer in words. In a list with calls, it is the text that comes along with them."""
    if not isinstance(text, str):
        raise UsageError(f"say() takes text, not {text!r}")
    return Say(text)


def when(condition: Condition, *steps: Step, repeat: bool = False) -> When:
    """Replies for the requests that meet a condition, which then do not use up the rest of the script.

    The condition is text that the system prompt or a user message holds, or a function of the request.
    With `repeat` the last reply is given as often as asked for, or never.
    """
    if not steps or not (isinstance(condition, str) or callable(condition)):
        raise UsageError('when() takes a condition and then replies, as in when("title", say("Order status"))')
    return When(condition, tuple(map(_checked, steps)), repeat)


class Script:
    def __init__(self) -> None:
        self._plain: deque[Step] = deque()
        self._conditional: list[tuple[When, deque[Step]]] = []
        self._calls_made = 0
        self.given = 0

    def extend(self, steps: Iterable[Step | When]) -> None:
        for step in steps:
            if isinstance(step, When):
                self._conditional.append((step, deque(step.steps)))
            else:
                self._plain.append(_checked(step))

    def reply_to(self, request: Request, trace: Callable[[], Trace], *, keep: bool = False) -> Message | None:
        """The next reply. With `keep`, the same step is next again."""
        own = ((queue, rule.repeat) for rule, queue in self._conditional if queue and meets(request, rule.condition))
        queue, repeat = next(own, (self._plain, False))
        if not queue:
            return None
        step = queue[0] if keep or (repeat and len(queue) == 1) else queue.popleft()
        self.given += not keep
        step = _checked(step(trace())) if callable(step) else step
        parts = step if isinstance(step, list) else [step]
        text = "".join(part.text for part in parts if isinstance(part, Say))
        return Message("assistant", text, tuple(self._call(part) for part in parts if isinstance(part, ExpectedCall)))

    def leftovers(self) -> list[Finding]:
        left = [*self._plain]
        for rule, queue in self._conditional:
            left += list(queue)[:-1] if rule.repeat else queue
        if not left:
            return []
        message = f"the agent never asked for {count(len(left), 'scripted reply', 'scripted replies')}"
        return [finding("script-unused", "", f"{message}; the next was {clip(repr(left[0]))}")]

    def _call(self, wanted: ExpectedCall) -> Call:
        self._calls_made += 1
        call_id = f"call_h{self._calls_made:04}" if wanted.id is None else wanted.id
        raw = wanted.raw_arguments
        return Call(call_id, wanted.name, json.dumps(wanted.arguments, ensure_ascii=False) if raw is None else raw)


def meets(request: Request, condition: Condition) -> bool:
    if callable(condition):
        return bool(condition(request))
    return any(condition in message.text for message in request.messages if message.role in ("system", "user"))


def _checked(step: Any) -> Step:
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
