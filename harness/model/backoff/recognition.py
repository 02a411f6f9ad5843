"""Whether a sleep is the back-off of the code that met a fault."""

import inspect
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, FrameType

from harness.base.frames import is_in_a_loop, stack_from
from harness.model.backoff.stacks import is_test, own_code
from harness.model.origins import current_origin
from harness.trace.messages import whole_message
from harness.trace.steps import Run

_RETRY_WORD = re.compile(r"retr[yi]|attempt|back_?off|(?<![a-z])tries", re.IGNORECASE)
_ENDS_A_RETRY = re.compile(r"^\s*(try:|break\b|return\b)|: (break|return)\b", re.MULTILINE)


@dataclass(eq=False)
class InjectedFailure:
    """One failure of a tool, or with None of the model. Make it in the code that it strikes."""

    tool: str | None
    runs: tuple[Run, ...] = field(default_factory=lambda: current_origin().runs)
    callers: list[CodeType] = field(default_factory=lambda: [f.f_code for f in own_code(stack_from(sys._getframe()))])
    """The innermost is first, and is the tool itself where it is a function."""

    def is_behind(self, stack: list[FrameType]) -> bool:
        """A tool's work is no back-off. Nor is a test's sleep, unless the test retries or itself called what failed."""
        if stack and is_test(stack[0]) and stack[0].f_code not in self.callers[: 2 if self.tool else 1]:
            return is_in_a_loop(stack[0]) or sys.exception() is not None
        return not self.is_in_a_later_tool(stack)

    def is_in_a_later_tool(self, stack: list[FrameType]) -> bool:
        """A tool that is not watched is known by its name, which the model has just called."""
        origin = current_origin()
        if any(run.finished is None and run not in self.runs for run in origin.runs):
            return True
        message = whole_message(origin.request) if origin.request else None
        called = {call.name for call in message.calls} if message else set()
        others = called - {self.tool, *(code.co_name for code in self.callers)}
        return any(frame.f_code.co_name in others for frame in stack)


def looks_like_a_retry(stack: list[FrameType]) -> bool:
    """For a thread or task that the fault did not strike. It may have handed the work to one that it did."""
    for frame in stack[:2]:  # the second may sleep through a helper
        if is_test(frame) and frame is not stack[0]:
            break
        if _RETRY_WORD.search(" ".join([frame.f_code.co_qualname, *frame.f_code.co_varnames])):
            return True
        with suppress(OSError):
            if is_in_a_loop(frame) and _ENDS_A_RETRY.search(inspect.getsource(frame)):
                return True
    return sys.exception() is not None
