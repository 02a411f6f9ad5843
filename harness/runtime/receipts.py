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
    """How a call ended, in the standard contract. Only its two times differ from one run to the next."""

    tool_name: str
    call_id: str
    status: Status
    data: Json
    error: ToolError | None
    """It has `code` and `message`. For an unexpected exception, `error.__cause__` is the original."""
    started_at: str
    finished_at: str | None
    """None while the call is pending."""
    retry_count: int = 0

    def to_dict(self) -> JsonObject:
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
        return json_text(self.to_dict())


def json_text(value: Json) -> str:
    """JSON in which non-ASCII text stays readable. Half a surrogate pair, which UTF-8 cannot carry, is escaped."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
