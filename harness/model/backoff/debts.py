"""Skipped time is owed. Code that asks the clock how long its retries took first waits out what it owes.

So no clock is changed. The readings are seen by a profile function, since `datetime.now` cannot be patched.
"""

import ast
import asyncio
import sys
import threading
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple

from harness.model.backoff.clock_reads import ClockUse, is_clock, reader_behind, use_of_reading
from harness.model.backoff.frames import LOOP_NODES, nodes_at, package_of, stack_from
from harness.model.origins import current_origin


class _Block(NamedTuple):
    """A loop or an `except` block around a sleep. With no node, the whole of the function that slept."""

    frame: FrameType
    node: ast.AST | None

    def is_running(self, stack: list[FrameType]) -> bool:
        return self.frame in stack and (self.node is None or self.node in nodes_at(self.frame))


@dataclass
class Debt:
    """Of one thread or task."""

    seconds: float = 0
    slept: float = 0
    """In back-offs that were too short to skip."""
    keeps_time: bool = False
    """Whether it has had to pay, so that skipping would gain nothing."""
    package: str = ""
    depth: int = 0
    """How many watched tools it slept inside."""
    blocks: list[_Block] = field(default_factory=list)
    thread: int = field(default_factory=threading.get_ident)


_debts: dict[tuple[object, object], Debt] = {}
"""By creditor, and by thread or task."""


def debt_to(creditor: object) -> Debt:
    return _debts.setdefault((creditor, _running()), Debt())


def can_owe() -> bool:
    """Not under a profiler, whose place the profile function would take."""
    return sys.getprofile() in (None, _on_event)


def owe(debt: Debt, seconds: float, stack: list[FrameType]) -> None:
    debt.seconds += seconds
    debt.blocks = _blocks_around(stack)
    debt.package = package_of(stack[0]) if stack else ""
    debt.depth = len(current_origin().runs)
    sys.setprofile(_on_event)


def forgive(creditor: object) -> None:
    for key in list(_debts):
        if key[0] is creditor:
            del _debts[key]
    _leave_if_settled()


def _running() -> object:
    task = asyncio.current_task() if asyncio._get_running_loop() else None
    return task or threading.current_thread()


def _blocks_around(stack: list[FrameType]) -> list[_Block]:
    """The innermost is first."""
    blocks = [
        _Block(frame, node)
        for frame in stack
        for node in nodes_at(frame)
        if isinstance(node, (*LOOP_NODES, ast.ExceptHandler))
    ]
    if stack and not any(block.frame in stack[:2] for block in blocks):
        blocks.insert(0, _Block(stack[0], None))
    return blocks


def _on_event(frame: FrameType, event: str, function: Any) -> None:
    if event != "c_call":
        return
    if not _debts:
        _leave_if_settled()  # only a thread itself can take its profile function off
    elif is_clock(function):
        running, frame = _running(), reader_behind(frame)
        for (_, debtor), debt in list(_debts.items()):
            if debt.seconds and debtor is running:
                _before_reading(debt, frame)
            elif debt.seconds and debt.thread == threading.get_ident() and _checks_on_a_task(debtor, debt, frame):
                _pay(debt)
        _leave_if_settled()


def _before_reading(debt: Debt, frame: FrameType) -> None:
    use = use_of_reading(frame, debt.package)
    is_a_tools_timestamp = use is ClockUse.KEPT and len(current_origin().runs) > debt.depth
    if use is ClockUse.SHOWN or is_a_tools_timestamp:
        return
    stack = list(stack_from(frame))
    for block in debt.blocks:
        if block.is_running(stack):
            _pay(debt)
            return
        if use is ClockUse.KEPT and isinstance(block.node, LOOP_NODES):
            break  # that was the retry loop
    debt.seconds = 0  # to pay later would make this reading look older than it is


def _checks_on_a_task(debtor: object, debt: Debt, frame: FrameType) -> bool:
    """Whether this is a loop with a deadline, whose tries may have been tasks of their own."""
    if not (isinstance(debtor, asyncio.Task) and debtor.done()):
        return False
    is_compared = use_of_reading(frame, debt.package) is ClockUse.COMPARED
    return is_compared and any(isinstance(node, LOOP_NODES) for node in nodes_at(frame))


def _pay(debt: Debt) -> None:
    """The wait holds up the thread's other tasks too, so it counts for them as well."""
    seconds, debt.keeps_time = debt.seconds, True
    for each in list(_debts.values()):
        if each.thread == debt.thread:
            each.seconds = max(each.seconds - seconds, 0)
    threading.Event().wait(seconds)


def _leave_if_settled() -> None:
    here = threading.get_ident()
    owes = any(debt.seconds and debt.thread == here for debt in list(_debts.values()))
    if not owes and sys.getprofile() is _on_event:
        sys.setprofile(None)
