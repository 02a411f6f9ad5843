"""Classify what a tool answered, whatever its style. Where an answer does not say, nothing is guessed here."""

import re
import traceback
from pathlib import Path
from typing import Any

from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.base.text import clip
from harness.checks.rules.fuzzing.evidence import ACCIDENTAL_EXCEPTION, OPENING_LENGTH, AnswerKind, ToolAnswer
from harness.checks.status import complaints_in, says_failure, status_of
from harness.fuzzing.targets.result_objects import result_text
from harness.runtime import Receipt
from harness.settings.contracts import FAILURES, Contract
from harness.trace.messages import Result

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
_ERROR_KEYS = ("code", "error_code", "error_type", "errors", "message", "msg", "detail", "reason")
_KINDS_BY_SERVER_CODE: dict[str, AnswerKind] = {
    "SERVER_ERROR": "crashed",
    "SERVER_DIED": "died",
    "UNREACHABLE": "unreachable",
}


def code_for(message: str) -> str | None:
    """The code that an Executor would give an error of which only the message is known."""
    if _CRASH_CODE.match(message):
        return "TOOL_CRASHED"
    if _UNKNOWN_TOOL.search(message[:OPENING_LENGTH]):
        return "UNKNOWN_TOOL"
    if _INVALID.search(message[:OPENING_LENGTH]):
        return "INVALID_ARGUMENTS"
    return "TOOL_CRASHED" if ACCIDENTAL_EXCEPTION.search(message) else None


def answer_from(returned: Any, contract: Contract | None) -> ToolAnswer:
    """From what a Python target returned: a Receipt, a dict, any other object, JSON text or plain text."""
    result = Result("", result_text(returned))
    status = status_of(result, contract)
    if status is None:
        return _without_status(result)
    if status not in FAILURES:
        return ToolAnswer("success", result.text, result)
    cause = returned.error.__cause__ if isinstance(returned, Receipt) and returned.error else None
    return _failure(error_text(result, contract), result, timed_out=status == "timeout", cause=cause)


def answer_from_server(receipt: Receipt, *, flags_errors: bool = False) -> ToolAnswer:
    """The harness wrote this receipt, so its codes can be trusted. A success may still hold a refusal in words.

    Where the protocol `flags_errors`, such words may as well be data, so they are never evidence against the tool.
    """
    if receipt.error is None:
        result = Result("", result_text(receipt.data))
        answer = _without_status(result)
        if flags_errors and (answer.kind == "invalid" or says_failure(result)):
            return ToolAnswer("complaint", answer.summary, result)
        return ToolAnswer("success", answer.summary, answer.result) if answer.kind == "unmarked" else answer
    if kind := _KINDS_BY_SERVER_CODE.get(receipt.error.code):
        return ToolAnswer(kind, receipt.error.message)
    return _failure(str(receipt.error), Result("", receipt.error.message), timed_out=receipt.status == "timeout")


def answer_from_exception(error: BaseException) -> ToolAnswer:
    summary = traceback.format_exception_only(error)[0].strip()
    return ToolAnswer("crashed", f"raised {clip(summary, 300)}", origin=_origin(error))


def _failure(summary: str, result: Result, *, timed_out: bool, cause: BaseException | None = None) -> ToolAnswer:
    if timed_out:
        return ToolAnswer("hung", summary, result)
    code = code_for(summary)
    if code == "TOOL_CRASHED":
        return ToolAnswer("caught", summary, result, origin=_origin(cause) if cause else "")
    if code in ("INVALID_ARGUMENTS", "UNKNOWN_TOOL"):
        return ToolAnswer("invalid", summary, result)
    return ToolAnswer("failed", summary, result)


def _without_status(result: Result) -> ToolAnswer:
    text = _top_level_text(result.value)
    if _INVALID.match(text):
        return ToolAnswer("invalid", text, result)
    if complaints_in(text[:OPENING_LENGTH]):
        return ToolAnswer("complaint", text, result)
    return ToolAnswer("unmarked", result.text, result)


def _top_level_text(value: Json) -> str:
    """Where a refusal would be worded. Text that is nested deeper, or further down a list, is taken for data."""
    if isinstance(value, dict):
        texts = " ".join(item for item in value.values() if isinstance(item, str))
        return f"{_error_fields(value)} {texts}".strip()
    if isinstance(value, list):
        return " ".join(item for item in value[:2] if isinstance(item, str))
    return value if isinstance(value, str) else ""


def error_text(result: Result, contract: Contract | None = None) -> str:
    """Only the fields about the error, since a receipt's times and ids differ from call to call."""
    if not isinstance(result.value, dict):
        return str(result.value)
    error = (contract or Contract()).read(result.value, "error")
    if isinstance(error, dict):
        error = _error_fields(error) or error
    if error is MISSING or error is True:
        error = ""
    parts = [result_text(part) for part in (error, _error_fields(result.value)) if part]
    return " ".join(parts) or result.text


def _error_fields(value: JsonObject) -> str:
    return ": ".join(result_text(value[key]) for key in _ERROR_KEYS if value.get(key))


def _origin(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    return f"{Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
