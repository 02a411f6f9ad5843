"""Injected faults: which there are, and when each is due."""

import re
from dataclasses import dataclass

from harness.base.errors import UsageError
from harness.base.text import unknown
from harness.model.mistakes import MISTAKES
from harness.model.script import Condition, meets
from harness.trace.messages import Request
from harness.wire import QUIRKS

DELAYS = ("slow", "hang")
_TOOL_FAILURES = ("exception", "timeout", "503", "permission-denied", "oversized-result", "timeout-after-effect")
TOOL_FAULTS = (*_TOOL_FAILURES, *DELAYS)
# These two give the same scripted reply again: for ever, or for as long as `tool_choice` demands a call.
LOOPS = ("endless-calls", "obey-tool-choice")
MODEL_FAULTS = ("429", "500", "503", *QUIRKS, *MISTAKES, *LOOPS, *DELAYS)
_USUAL_SECONDS = {"slow": 1, "hang": 60}


@dataclass(slots=True)
class Fault:
    kind: str
    tool: str | None = None
    """None for a fault of the model."""
    nth: int | None = None
    first: int | None = None
    error: BaseException | None = None
    when: Condition | None = None
    seconds: float | None = None
    chances: int = 0
    """How often it could have been injected so far."""
    fired: bool = False

    def __post_init__(self) -> None:
        known = TOOL_FAULTS if self.tool else MODEL_FAULTS
        if self.kind in TOOL_FAULTS and self.kind not in known:
            raise UsageError(f"{self.kind!r} is a fault of a tool; name one with tool=")
        if self.kind not in known and (self.tool or not self.status):
            raise UsageError(unknown("tool fault" if self.tool else "model fault", self.kind, known))
        if self.nth is not None and self.first is not None:
            raise UsageError("a fault takes nth= or first=, not both")
        if any(number is not None and number < 1 for number in (self.nth, self.first)):
            raise UsageError("nth= and first= count from 1")
        if self.error is not None and not (self.tool and isinstance(self.error, BaseException)):
            raise UsageError("error= takes the exception that a tool should raise")
        if self.when is not None and (self.tool or not (isinstance(self.when, str) or callable(self.when))):
            raise UsageError("when= limits a fault of the model to some requests, with text or a function of one")
        if self.seconds is not None and not (self.kind in DELAYS and _is_duration(self.seconds)):
            raise UsageError("seconds= takes a number above 0, and only for the faults slow and hang")

    @property
    def delay(self) -> float:
        """How long `slow` waits before it goes on as usual, and `hang` before it gives up. For other faults, 0."""
        return self.seconds or _USUAL_SECONDS.get(self.kind, 0)

    @property
    def status(self) -> int | None:
        return int(self.kind) if re.fullmatch(r"[45]\d\d", self.kind) else None

    def applies_to(self, request: Request) -> bool:
        return self.when is None or meets(request, self.when)

    def is_due(self) -> bool:
        """Count one more chance, and say whether the fault is injected this time."""
        self.chances += 1
        if self.nth is not None and self.chances != self.nth:
            return False
        if self.first is not None and self.chances > self.first:
            return False
        self.fired = True
        return True


def _is_duration(value: object) -> bool:
    return isinstance(value, int | float) and 0 < value < float("inf")
