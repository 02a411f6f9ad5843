"""The receipt that the model is given, and the error that a tool raises to refuse."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

from harness.base.jsonvalues import Json, JsonObject
from harness.settings.contracts import Status


class ToolError(Exception):
    """Raise it in a tool to fail with a code of your own. A `transient` error may be retried."""

    def __init__(self, code: str, message: str, transient: bool = False) -> None:
        super().__init__(code, message, transient)
        self.code = str(code)
        self.message = str(message) or self.code
        self.transient = transient

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


@dataclass(frozen=True, slots=True, eq=False)
class Receipt:
    """The structured result of a call to an Executor. Only its two times differ from one run to the next."""

    tool_name: str
    """The name of the tool that was called."""
    call_id: str
    """The id of the tool call."""
    status: Status
    """How the call ended, such as "success" or "failed"."""
    data: Json
    """What the tool returned."""
    error: ToolError | None
    """Why the call failed, with `code` and `message`. For an unexpected exception, `__cause__` is the original."""
    started_at: str
    """When the call began, in ISO 8601."""
    finished_at: str | None
    """When the call ended, or None while it is pending."""
    retry_count: int = 0
    """How many times the tool was run again after a transient error."""

    def to_dict(self) -> JsonObject:
        """Return the receipt as a dict of JSON values."""
        return {
            "tool_name": self.tool_name,
            "call_id": self.call_id,
            "status": self.status,
            "data": self.data,
            "error": {"code": self.error.code, "message": self.error.message} if self.error else None,
            "started_at": self.started_at,
            "finished_at": self.finished_at,
            "retry_count": self.retry_count,
        }

    def to_json(self) -> str:
        """Return the receipt as JSON text, ready to be sent as a tool result."""
        return json_text(self.to_dict())


def json_text(value: Json) -> str:
    """JSON in which non-ASCII text stays readable. Half a surrogate pair, which UTF-8 cannot carry, is escaped."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
