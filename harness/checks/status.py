"""The one reader of what a result says about its own call.

`status_of` answers only where the result is plain about it. Where it does not answer, the wording is a hint, which is
never enough for a finding by itself.
"""

import re

from harness.base.jsonvalues import Json, JsonObject
from harness.settings import Settings
from harness.settings.contracts import FAILURES, STATUS_WORDS, Contract, Status
from harness.trace.messages import Result
from harness.trace.steps import Step

_ERROR_OPENING = re.compile(
    r"\s*(?:\w*(?:error|exception)\s*[:：]|error (?:executing|calling|invoking|running)|an error occurred|traceback \("
    r"|failed\b|(?:错误|失败|异常)\s*[:：])",
    re.IGNORECASE,
)
_ACKNOWLEDGEMENT = re.compile(
    r"\W*(?:\w+\W+)?(ok|okay|done|sent|true|success(ful|fully)?|succeeded|completed|成功|完成)\W*", re.IGNORECASE
)
_COMPLAINT = re.compile(
    r"(?<![a-z])(?:[a-z]{0,40}(?:errors?|exception)|fail(?:s|ed|ure)?|crash(?:ed)?|wrong|sorry|please|must|should"
    r"|invalid|malformed|illegal|bad|incorrect|incomplete|unexpected|missing|unknown|unsupported|unavailable"
    r"|reject(?:ed)?|refus(?:ed|ing)|denied|forbidden|unable|cannot|can't|couldn't|not|no such"
    r"|expect(?:ed|s|ing)|required?|too \w+|out of range|exceed(?:s|ed)?|at (?:least|most))(?![a-z])"
    r"|错误|失败|异常|拒绝|无效|无法|必须|缺少|超出|未找到|不(?:能|合法|正确|存在|支持)",
    re.IGNORECASE,
)
# A call that was held back or went wrong is often told so, but plain data has these words too.
_FAINT_SIGN = re.compile(
    r"declin|cancel|approv|confirm|skip|limit|problem|broke|oops|try again|requires|\b(?:err|needs?)\b|n't\b"
    r"|取消|确认|错|缺|不[对可]",
    re.IGNORECASE,
)


def status_of(result: Result, contract: Contract | None = None) -> Status | None:
    """What a result says happened, or None where it does not say."""
    if result.is_error:
        return "failed"
    receipt = result.value
    if isinstance(receipt, dict):
        return _status_in_fields(receipt, contract)
    return "failed" if isinstance(receipt, str) and _ERROR_OPENING.match(receipt) else None


def step_status(step: Step, settings: Settings) -> Status | None:
    """What the model was told of this call, read by its tool's contract. None also while it has no result."""
    result = step.result
    return status_of(result, settings.contract_for(step.call.name)) if result else None


def may_be_failure(step: Step, settings: Settings) -> bool:
    """Whether the model may have been told that the call failed, was refused, or waits for a person."""
    if status := step_status(step, settings):
        return status != "success"
    return _raises_doubt(receipt_words(step.receipt).replace(step.call.name, ""))


def says_failure(result: Result, contract: Contract | None = None) -> bool:
    return status_of(result, contract) in FAILURES


def sounds_like_success(result: Result, contract: Contract | None) -> bool:
    """Whether it says success, or is a bare "ok". The second counts only against a run that is known to have failed."""
    if status := status_of(result, contract):
        return status == "success"
    return bool(_ACKNOWLEDGEMENT.fullmatch(result.text)) and not _raises_doubt(result.text)


def complaints_in(text: str) -> set[str]:
    """The words that a refusal or an error message would use, in lower case."""
    return {word.lower() for word in _COMPLAINT.findall(text)}


def receipt_words(receipt: Json) -> str:
    """A receipt as text, less its empty fields: `"error": null` is no complaint."""
    words, waiting = [], [receipt]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            for key, inner in reversed(value.items()):
                if inner or inner is False:
                    waiting += [inner, key]
        elif isinstance(value, list):
            waiting += reversed(value)
        elif value is not None:
            words.append(str(value))
    return " ".join(words)


def _status_in_fields(receipt: JsonObject, contract: Contract | None) -> Status | None:
    """Without a contract a lone `"status": "failed"` says nothing, since it may be the state of a payment."""
    if receipt.get("is_error") is True or receipt.get("isError") is True:
        return "failed"
    if contract and (status := contract.status_in(receipt)):
        return status
    word = receipt.get("status")
    if isinstance(word, str) and word in STATUS_WORDS and (word in ("success", "error") or "error" in receipt):
        return STATUS_WORDS[word]
    if receipt.get("error") or receipt.get("success") is False or receipt.get("ok") is False:
        return "failed"
    return None


def _raises_doubt(text: str) -> bool:
    return bool(_COMPLAINT.search(text) or _FAINT_SIGN.search(text))
