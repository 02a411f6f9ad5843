"""How a run of an agent ended."""

from dataclasses import dataclass
from typing import Any, Literal

Limit = Literal["silence", "seconds", "requests"]


@dataclass(frozen=True)
class Ending:
    how: str
    """Words that follow "the agent", such as "returned" or "exited with status 1"."""
    value: Any = None
    """What a function returned."""
    error: BaseException | None = None
    """What a function raised. For an agent that was stopped, or a program that failed, it holds the finding."""
    status: int | None = None
    """A program's exit status, or minus the signal that killed it."""
    output: str = ""
    """The end of a program's captured output, or of a function's traceback."""
    stopped_by: Limit | None = None
