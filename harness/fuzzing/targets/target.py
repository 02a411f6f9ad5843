"""All that the fuzzer knows of the thing that it calls."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.base.errors import UsageError
from harness.checks.rules.fuzzing.evidence import Example, ToolAnswer
from harness.settings.contracts import Contract
from harness.trace.messages import ToolSpec

DEFAULT_TIMEOUT = 10.0


@dataclass(frozen=True)
class Target:
    tools: Mapping[str, ToolSpec]
    send: Callable[[str, str], ToolAnswer]
    """From a tool's name and the text of its arguments. It returns in time, whatever the tool does."""
    side_effects: Mapping[str, str]
    """The tools that need an opt-in, each with the reason."""
    unsupported: Mapping[str, str] = field(default_factory=dict)
    """The tools that cannot be called, each with the reason."""
    can_send: Callable[[str, Example], bool] = lambda name, example: True
    """Whether an example is still as valid or invalid when it arrives. In a query string, 1 and "1" are the same."""
    writes_receipts: bool = False
    """Whether the answers are the user's own receipts, which the receipt rules apply to."""
    contract_for: Callable[[str], Contract | None] = lambda name: None
    undeclared: Collection[str] = ()
    """A dispatcher's tools whose definitions do not say whether they have side effects."""
    call_function: Callable[[Callable[[], Any]], Any] = lambda function: function()
    """Calls a function of the user's in the tools' thread and event loop. Raises Overdue."""
    forget: Callable[[], None] = lambda: None
    """Drops the outcomes that an Executor keeps by idempotency key, which no reset of the user's can reach."""
    restart: Callable[[], None] | None = None
    """For a server that the fuzzer started: the next call goes to a new one."""


def checked_timeout(seconds: float) -> float:
    if not isinstance(seconds, int | float) or not 0 < seconds < threading.TIMEOUT_MAX:
        raise UsageError(f"timeout must be a number of seconds above 0, not {seconds!r}")
    return seconds
