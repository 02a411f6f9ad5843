"""What kind of failure an exception is. By class name, so that no HTTP library has to be imported to tell."""

from typing import Literal

FailureKind = Literal["permission", "timeout", "unavailable", "other"]

_TIMEOUTS = {"TimeoutError", "Timeout", "TimeoutException", "APITimeoutError"}
_OUTAGES = {"ConnectionError", "NetworkError", "ClientConnectionError", "APIConnectionError"}
_DENIED_STATUSES = (401, 403)
_OUTAGE_STATUSES = (429, 502, 503, 504)


def failure_kind(error: BaseException) -> FailureKind:
    names = {kind.__name__ for kind in type(error).__mro__}
    http_status = getattr(getattr(error, "response", error), "status_code", None)
    if isinstance(error, PermissionError) or http_status in _DENIED_STATUSES:
        return "permission"
    if names & _TIMEOUTS:
        return "timeout"
    if names & _OUTAGES or http_status in _OUTAGE_STATUSES:
        return "unavailable"
    return "other"


def is_transient(error: BaseException) -> bool:
    """Whether trying again may help. An exception can say so itself, as ToolError does."""
    return bool(getattr(error, "transient", failure_kind(error) in ("timeout", "unavailable")))
