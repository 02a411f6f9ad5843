"""What kind of failure an exception is. By class name, so that no HTTP library has to be imported to tell."""

from typing import Literal

FailureKind = Literal["permission", "timeout", "unavailable", "other"]

_TIMEOUTS = {"TimeoutError", "Timeout", "TimeoutException", "APITimeoutError"}
_OUTAGES = {"ConnectionError", "NetworkError", "ClientConnectionError", "APIConnectionError"}
_DENIED_STATUSES = (401, 403)
_OUTAGE_STATUSES = (429, 502, 503, 504)
_CALLERS_STATUSES = (400, 402, 404, 405, 410, 413, 422)
_CALLERS_FAULTS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, FileNotFoundError)


def failure_kind(error: BaseException) -> FailureKind:
    names = {kind.__name__ for kind in type(error).__mro__}
    http_status = _http_status(error)
    if isinstance(error, PermissionError) or http_status in _DENIED_STATUSES:
        return "permission"
    if names & _TIMEOUTS:
        return "timeout"
    if names & _OUTAGES or http_status in _OUTAGE_STATUSES:
        return "unavailable"
    return "other"


def is_permanent(error: BaseException) -> bool:
    """Whether the same call is sure to fail again. Of many errors one cannot tell."""
    if hasattr(error, "transient"):
        return not error.transient
    if is_transient(error):
        return False
    is_the_callers_fault = _http_status(error) in _CALLERS_STATUSES or isinstance(error, _CALLERS_FAULTS)
    return is_the_callers_fault or failure_kind(error) == "permission"


def is_transient(error: BaseException) -> bool:
    """Whether trying again may help. An exception can say so itself, as ToolError does."""
    return bool(getattr(error, "transient", failure_kind(error) in ("timeout", "unavailable")))


def _http_status(error: BaseException) -> object:
    return getattr(getattr(error, "response", error), "status_code", None)
