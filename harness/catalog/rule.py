from enum import StrEnum
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Cause(StrEnum):
    """Plain causes, in the order in which to look: the tool, permissions, the receipt, the log, then the model."""

    TOOL_BROKE = "tool broke"
    BAD_ARGUMENTS = "bad arguments"
    TIMEOUT = "timeout"
    REPEATED = "done twice"
    PERMISSION = "permission"
    ERROR_SWALLOWED = "error swallowed"
    STATUS_DIFFERS = "status differs from reality"
    RECEIPT_INCOMPLETE = "receipt incomplete"
    RESULT_NOT_RETURNED = "result not returned"
    HISTORY_DAMAGED = "history damaged"
    LOG = "log or callback differs"
    TOOL_NOT_CALLED = "tool not called"
    MODEL_CHOICE = "model's choice"
    TOOL_DEFINITION = "tool definition"
    TEST_SETUP = "script or recording out of step"


class Rule(NamedTuple):
    severity: Severity
    cause: Cause
    hint: str
    """The next step, for a finding that has no better one of its own."""
