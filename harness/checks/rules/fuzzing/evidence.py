"""What the fuzzer sent to a tool, and what came back."""

import re
from dataclasses import dataclass
from typing import Literal

from harness.base.jsonvalues import JsonObject, KeyPath
from harness.base.text import clip
from harness.checks.status import complaints_in
from harness.trace.messages import Result

ExampleKind = Literal["valid", "invalid", "malformed"]
AnswerKind = Literal[
    "success",
    "unmarked",  # no status and no complaint: a bare result, or a refusal in unknown words
    "complaint",  # no status, but worded as a refusal
    "failed",  # a business error
    "invalid",  # refused as invalid arguments
    "caught",  # an exception, reported in an error receipt
    "crashed",  # an uncaught exception, or a server error
    "died",  # the server closed the connection
    "hung",
    "unreachable",
]

OPENING_LENGTH = 200
"""A refusal says so within this many characters. Further on, the same words are likely to be data."""

# ValueError is left out, and a KeyError that explains itself: tools raise both on purpose.
ACCIDENTAL_EXCEPTION = re.compile(
    r"\b(Type|Attribute|Index|ZeroDivision|Overflow|Name|UnboundLocal|Recursion|Memory|Unicode\w*|Reference|Range)Error\b"
    r"(?! [\w ]*not (?:found|exist))"
    r"|\bKeyError\b(?!.*(?i:not found|unknown|no such))|Traceback \(most|division by zero|object has no attribute"
    r"|unsupported operand|index out of range|object is not (subscriptable|iterable)|codec can't|not supported between"
    r"|required positional argument|unexpected keyword argument|Cannot read propert|nil pointer dereference"
)
_VOLATILE = re.compile(r'("(?:\w+_at|\w+_ms|timestamp|elapsed|duration|(?:call|task|trace)_id)": ?)("[^"]*"|[\d.e+-]+)')


@dataclass(frozen=True, slots=True)
class Example:
    """One input, labelled by a validator."""

    kind: ExampleKind
    text: str
    """The arguments as they are sent."""
    base: JsonObject
    """The valid arguments that it was made from."""
    path: KeyPath = ()
    """Where it differs from those."""
    keyword: str = ""
    """The JSON Schema keyword that it breaks."""
    constraint: str = ""
    """What it breaks, as reports name it, such as "items[].quantity: minimum 1"."""
    needs_shrinking: bool = False
    """Whether an invalid example holds more than its fault needs, as a random one or a pair does."""


@dataclass(frozen=True, slots=True)
class ToolAnswer:
    kind: AnswerKind
    summary: str
    """The error's code and message, or else the whole answer."""
    result: Result | None = None
    origin: str = ""
    """The file and line of an exception."""

    @property
    def text(self) -> str:
        """The whole answer."""
        return self.result.text if self.result else self.summary

    @property
    def may_be_result(self) -> bool:
        return self.kind in ("success", "unmarked")

    @property
    def hung_or_died(self) -> bool:
        return self.kind in ("hung", "died")

    def differs_from(self, control: "ToolAnswer") -> bool:
        """Whether this answer to a bad example says something about its fault.

        `control` is the answer to the same arguments without the fault. An "order not found" for both says nothing.
        """
        if self.may_be_result or self.kind != control.kind:
            return True
        if self.kind == "complaint":
            new_words = complaints_in(self.summary[:OPENING_LENGTH]) - complaints_in(control.summary[:OPENING_LENGTH])
            return bool(new_words)
        if self.origin:
            return self.origin != control.origin
        return self.summary != control.summary


def stable_text(answer: str) -> str:
    """An answer for a report, without the times and ids that would make two runs differ."""
    return clip(_VOLATILE.sub(r"\1...", answer), 300)
