"""Which frames belong to the agent, as against the test and what only runs other code."""

import asyncio
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

from harness.base.frames import is_in_a_loop, is_standard, module_of

_RUNNERS = ("_pytest", "pytest", "pluggy", "xdist", "execnet", "anyio.", "harness.")


def is_test(frame: FrameType) -> bool:
    return frame.f_code.co_name.startswith(("test", "<module>"))


def own_code(frames: Iterable[FrameType]) -> Iterator[FrameType]:
    """From the innermost out to the test. Of the harness, the executor and its loop are a part of the agent."""
    for frame in frames:
        module = module_of(frame)
        if module.startswith("harness.runtime") or not (is_standard(frame) or module.startswith(_RUNNERS)):
            yield frame
            if is_test(frame):
                return


def agent_frames(frames: Iterable[FrameType]) -> set[FrameType]:
    """A test counts only while it is in a loop, which may be the one that retries."""
    return {frame for frame in own_code(frames) if not is_test(frame) or is_in_a_loop(frame)}


def waiting_tasks() -> Iterator[list[FrameType]]:
    """The stack of each other task of the running loop. The innermost frame is first."""
    for task in asyncio.all_tasks() - {asyncio.current_task()} if asyncio._get_running_loop() else ():
        stack: list[FrameType] = []
        awaited: Any = task.get_coro()
        while frame := getattr(awaited, "cr_frame", None):
            stack.insert(0, frame)
            awaited = awaited.cr_await
        yield stack
