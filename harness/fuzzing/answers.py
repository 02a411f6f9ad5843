"""Read what a tool answered, whatever its style. Where an answer does not say, nothing is guessed here."""

import json
import re
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from harness.base.jsonvalues import MISSING, Json
from harness.base.text import clip
from harness.checks.status import status_of
from harness.runtime import Receipt
from harness.settings.contracts import FAILURES, Contract
from harness.trace.messages import Result

AnswerKind = Literal[
    "success",
    "unmarked",  # no status and no complaint: a bare result, or a refusal in words that we do not know
    "complaint",  # no status, but worded as a refusal
    "failed",  # a business error
    "invalid",  # refused as invalid arguments
    "caught",  # an exception, reported in an error receipt
    "crashed",  # an exception that got out, or a server error
    "died",
    "hung",
    "unreachable",
]


@dataclass(frozen=True, slots=True)
class ToolAnswer:
    kind: AnswerKind
    summary: str
    """The error's code and message, or else the whole answer."""
    result: Result | None = None
    origin: str = ""
    """The file and line of an exception."""

    @property
    def complaints(self) -> set[str]:
        return {word.lower() for word in _COMPLAINT.findall(self.summary[:_OPENING])}


_OPENING = 200
"""A refusal says so early. Further on, the same words are likely to be data."""

_CRASH_CODE = re.compile(
    r"\W*(tool_crashed|unserializable_result|internal([_ ]server)?([_ ]error)?\b|unexpected[_ ]error|unhandled)"
    r"|error executing tool \S+$",
    re.IGNORECASE,
)
_INVALID = re.compile(
    r"(invalid|bad|malformed|illegal)[_ ]?(tool[_ ])?(arg(ument)?s?|param(eter)?s?|input|json)\b"
    r"|validation[_ ]?(error|failed)|schema[_ ](error|violation)|missing required (arg|param|field)"
    r"|is a required property|is not of type|参数(错误|无效|不合法|校验失败)|无效的?参数",
    re.IGNORECASE,
)
_UNKNOWN_TOOL = re.compile(r"(unknown|no such)[_ ](tool|function)|tool[_ ]not[_ ]found", re.IGNORECASE)
# ValueError is left out, and a KeyError that explains itself: tools raise both on purpose.
EXCEPTION = re.compile(
    r"\b(Type|Attribute|Index|ZeroDivision|Overflow|Name|UnboundLocal|Recursion|Memory|Unicode\w*|Reference|Range)Error\b"
    r"|\bKeyError\b(?!.*(?i:not found|unknown|no such))|Traceback \(most|division by zero|object has no attribute"
    r"|unsupported operand|index out of range|object is not (subscriptable|iterable)|codec can't|not supported between"
    r"|required positional argument|unexpected keyword argument|Cannot read propert|nil pointer dereference"
)
_COMPLAINT = re.compile(
    r"(?<![a-z])(?:error|fail(?:ed|ure)?|invalid|malformed|illegal|bad|wrong|must|should|expect(?:ed|s|ing)|unexpected"
    r"|required?|missing|unknown|unsupported|rejected|refused|denied|forbidden|cannot|can't|couldn't|unable|sorry"
    r"|please|not|no such|too (?:\w+)|out of range|exceeds?|at (?:least|most))(?![a-z])"
    r"|错误|失败|无效|必须|缺少|不能|不合法|不正确|不存在|不支持|未找到|无法|拒绝|超出",
    re.IGNORECASE,
)
_VOLATILE = re.compile(r'("(?:\w+_at|\w+_ms|timestamp|elapsed|duration|(?:call|task|trace)_id)": ?)("[^"]*"|[\d.e+-]+)')
_ERROR_KEYS = ("code", "error_code", "error_type", "errors", "message", "msg", "detail", "reason")
_SERVER_CODES: dict[str, AnswerKind] = {"SERVER_ERROR": "crashed", "SERVER_DIED": "died", "UNREACHABLE": "unreachable"}


def code_for(message: str) -> str | None:
    """The Executor's code for an error of which we have only the words."""
    if _CRASH_CODE.match(message):
        return "TOOL_CRASHED"
    if _UNKNOWN_TOOL.search(message[:_OPENING]):
        return "UNKNOWN_TOOL"
    if _INVALID.search(message[:_OPENING]):
        return "INVALID_ARGUMENTS"
    return "TOOL_CRASHED" if EXCEPTION.search(message) else None


def steady(text: str) -> str:
    """An answer for a report, without the times and ids that would make two runs differ."""
    return clip(_VOLATILE.sub(r"\1...", text), 300)


def answer_from(returned: Any, contract: Contract | None) -> ToolAnswer:
    """From what a Python target returned: a Receipt, a dict, a model, JSON text or plain text."""
    result = Result("", _as_text(returned))
    if isinstance(value := result.value, dict):
        result.is_error = value.get("is_error") is True or value.get("isError") is True
    status = status_of(result, contract)
    if status is None:
        return _without_status(result)
    if status not in FAILURES:
        return ToolAnswer("success", result.text, result)
    cause = returned.error.__cause__ if isinstance(returned, Receipt) and returned.error else None
    return _failure(_error_text(result, contract), result, status == "timeout", cause)


def answer_from_server(receipt: Receipt) -> ToolAnswer:
    """The receipt is our own, so its codes can be trusted. A success may still hold a refusal in words."""
    if receipt.error is None:
        answer = _without_status(Result("", _as_text(receipt.data)))
        return ToolAnswer("success", answer.summary, answer.result) if answer.kind == "unmarked" else answer
    if kind := _SERVER_CODES.get(receipt.error.code):
        return ToolAnswer(kind, receipt.error.message)
    return _failure(str(receipt.error), Result("", receipt.error.message), receipt.status == "timeout", None)


def answer_from_exception(error: BaseException) -> ToolAnswer:
    summary = traceback.format_exception_only(error)[0].strip()
    return ToolAnswer("crashed", f"raised {clip(summary, 300)}", origin=_origin(error))


def _failure(summary: str, result: Result, timed_out: bool, cause: BaseException | None) -> ToolAnswer:
    kinds: dict[str | None, AnswerKind] = {
        "TOOL_CRASHED": "caught",
        "INVALID_ARGUMENTS": "invalid",
        "UNKNOWN_TOOL": "invalid",
    }
    kind = "hung" if timed_out else kinds.get(code_for(summary), "failed")
    return ToolAnswer(kind, summary, result, _origin(cause) if cause and kind == "caught" else "")


def _without_status(result: Result) -> ToolAnswer:
    value = result.value
    parts = value.values() if isinstance(value, dict) else value[:2] if isinstance(value, list) else [value]
    words = " ".join(part for part in parts if isinstance(part, str))
    if isinstance(value, dict):
        words = f"{_error_fields(value)} {words}".strip()
    if _INVALID.match(words):
        return ToolAnswer("invalid", words, result)
    if _COMPLAINT.search(words[:_OPENING]):
        return ToolAnswer("complaint", words, result)
    return ToolAnswer("unmarked", result.text, result)


def _error_text(result: Result, contract: Contract | None) -> str:
    """Without the times and ids that differ from call to call."""
    if not isinstance(value := result.value, dict):
        return str(value)
    error = (contract or Contract()).read(value, "error")
    if isinstance(error, dict):
        error = _error_fields(error) or error
    told = [error if error is not MISSING and error is not True else "", _error_fields(value)]
    return " ".join(_as_text(part) for part in told if part) or result.text


def _error_fields(value: dict[str, Json]) -> str:
    return ": ".join(_as_text(value[key]) for key in _ERROR_KEYS if value.get(key))


def _as_text(value: Any) -> str:
    from pydantic_core import to_jsonable_python

    if isinstance(value, str):
        return value
    if isinstance(value, Receipt):
        return value.to_json()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return json.dumps(value, ensure_ascii=False, skipkeys=True, default=lambda v: to_jsonable_python(v, fallback=str))


def _origin(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    return f"{Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
