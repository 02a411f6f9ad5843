"""What a result says about its own call."""

import re

from harness.settings.contracts import _SPELLINGS, Contract, Status
from harness.trace.messages import Result

_ERROR_TEXT = re.compile(
    r"\s*(?:\w*(?:error|exception)\s*[:：]|error (?:executing|calling|invoking|running)|an error occurred|traceback \("
    r"|failed\b|(?:错误|失败|异常)\s*[:：])",
    re.IGNORECASE,
)


def is_plain_data(result: Result) -> bool:
    """Whether the text alone shows that, without a contract, it holds no status. Most results then need no parsing."""
    text = result.text
    if result.is_error or not text.startswith(("{", "[")):
        return False
    may_hide_a_letter = "\\u00" in text
    return not ('"error"' in text or '"success"' in text or '"ok"' in text or may_hide_a_letter)


def status_of(result: Result, contract: Contract | None = None) -> Status | None:
    """What a result says happened, or None where it does not say.

    Without a contract a lone `"status": "failed"` says nothing, since it may be the state of a payment.
    """
    if result.is_error:
        return "failed"
    if not contract and is_plain_data(result):
        return None
    receipt = result.value
    if isinstance(receipt, str):
        return "failed" if _ERROR_TEXT.match(receipt) else None
    if not isinstance(receipt, dict):
        return None
    if contract and (status := contract.status_in(receipt)):
        return status
    word = receipt.get("status")
    status = _SPELLINGS.get(word) if isinstance(word, str) else None
    if status and (word in ("success", "error") or "error" in receipt):
        return status
    return "failed" if receipt.get("error") or receipt.get("success") is False or receipt.get("ok") is False else None
