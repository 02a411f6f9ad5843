"""Whether a sleep is the back-off of the code that met a fault."""

import ast
import re
import sys
from dataclasses import dataclass
from types import CodeType, FrameType

from harness.model.backoff.frames import LOOP_NODES, is_plumbing, nodes_at, stack_from
from harness.model.origins import current_origin
from harness.trace.messages import whole_message
from harness.trace.steps import Run

_RETRY_WORD = re.compile(r"retr[yi]|attempt|back_?off|(?<![a-z])tries", re.IGNORECASE)


@dataclass(eq=False)
class Setback:
    """One failure of a tool, or with None of the model, and the code that it struck."""

    tool: str | None
    runs: tuple[Run, ...]
    """The watched tools that the code ran inside."""
    callers: list[CodeType]
    """The innermost is first, and is the tool itself where it is a function."""


def setback_here(tool: str | None) -> Setback:
    callers = [frame.f_code for frame in stack_from(sys._getframe()) if not is_plumbing(frame)]
    return Setback(tool, current_origin().runs, callers)


def is_unrelated(setback: Setback, stack: list[FrameType]) -> bool:
    """Whether the sleep is another tool's or the test's own, even if its thread or task met the fault."""
    return _is_in_another_tool(setback, stack) or _is_the_tests_own(setback, stack)


def looks_like_a_retry(stack: list[FrameType]) -> bool:
    """For a thread or task that the fault did not strike. It may have handed the work to one that it did."""
    if sys.exception():
        return True
    for frame in stack[:2]:  # the second may sleep through a helper
        if _is_test(frame) and frame is not stack[0]:
            break
        if _RETRY_WORD.search(" ".join([frame.f_code.co_qualname, *frame.f_code.co_varnames])):
            return True
        loop = next((node for node in nodes_at(frame) if isinstance(node, LOOP_NODES)), None)
        if loop and any(isinstance(node, ast.Try | ast.Return | ast.Break) for node in ast.walk(loop)):
            return True
    return False


def _is_in_another_tool(setback: Setback, stack: list[FrameType]) -> bool:
    """A tool that is not watched is known by its name, which the model has just called."""
    origin = current_origin()
    if any(run.finished is None and run not in setback.runs for run in origin.runs):
        return True
    message = whole_message(origin.request) if origin.request else None
    called = {call.name for call in message.calls} if message else set()
    others = called - {setback.tool, *(code.co_name for code in setback.callers)}
    return any(frame.f_code.co_name in others for frame in stack)


def _is_the_tests_own(setback: Setback, stack: list[FrameType]) -> bool:
    """A test is the code that met the fault only if it retries, or itself called what failed."""
    if not stack or not _is_test(stack[0]):
        return False
    if stack[0].f_code in setback.callers[: 2 if setback.tool else 1]:
        return False
    return not any(isinstance(node, (*LOOP_NODES, ast.ExceptHandler)) for node in nodes_at(stack[0]))


def _is_test(frame: FrameType) -> bool:
    return frame.f_code.co_name.startswith("test")
