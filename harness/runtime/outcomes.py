"""Turn whatever a tool returned or raised into data or an error whose text is the same on every run."""

import dataclasses
import json
import re
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any, NamedTuple
from uuid import UUID

from harness.base.failures import failure_kind
from harness.base.jsonvalues import Json
from harness.base.redaction import key_redactor
from harness.base.text import clip
from harness.runtime.receipts import ToolError
from harness.settings.contracts import Status

_CODES = {
    "permission": "PERMISSION_DENIED",
    "timeout": "TIMEOUT",
    "unavailable": "UNAVAILABLE",
    "other": "TOOL_CRASHED",
}
_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_STATUSES: dict[str, Status] = {"TIMEOUT": "timeout", "CANCELED": "canceled"}


class ToolOutcome(NamedTuple):
    data: Json = None
    error: ToolError | None = None
    retry_count: int = 0

    @property
    def status(self) -> Status:
        return _STATUSES.get(self.error.code, "failed") if self.error else "success"


def returned(value: object) -> ToolOutcome:
    """A copy of the value as plain JSON, so that a later change to the original cannot alter the receipt."""
    try:
        return ToolOutcome(json.loads(json.dumps(value, allow_nan=False, default=_as_json)))
    except Exception as error:
        message = f"the tool ran, but its result is not JSON: {_message_of(error)}"
        return _caused_by(error, "UNSERIALIZABLE_RESULT", message)


def raised(error: BaseException) -> ToolOutcome:
    if isinstance(error, KeyboardInterrupt):
        raise error
    if isinstance(error, ToolError):
        return ToolOutcome(error=error)
    message = f"{type(error).__name__}: {_message_of(error)}".removesuffix(": ")
    kind = failure_kind(error)
    return _caused_by(error, _CODES[kind], message, transient=kind in ("timeout", "unavailable"))


def timed_out(seconds: float | None) -> ToolOutcome:
    message = f"no result within {seconds:g} s; the tool may still have had its effect"
    return _caused_by(TimeoutError(), "TIMEOUT", message, transient=True)


def _caused_by(cause: BaseException, code: str, message: str, *, transient: bool = False) -> ToolOutcome:
    error = ToolError(code, message, transient)
    error.__cause__ = cause
    return ToolOutcome(error=error)


def _message_of(error: BaseException) -> str:
    """The message, without the file name of an OSError, memory addresses and API keys."""
    try:
        text = str(error.strerror if isinstance(error, OSError) and error.strerror else error)
    except Exception:
        return ""
    return clip(key_redactor(remembers=False)(_MEMORY_ADDRESS.sub("", text)), 500)


def _as_json(value: Any) -> Json:
    """Sets are left out on purpose: their order differs between runs."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal) and not value.is_finite():
        raise ValueError(f"{value} is not a JSON number")
    if isinstance(value, Decimal | UUID | PurePath):
        return str(value)
    if hasattr(type(value), "__pydantic_serializer__") and hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"it holds a value of type {type(value).__name__}")
