"""Words that a refusal may use. Plain data has them too, so they raise a doubt and never decide a status."""

import re

from harness.base.jsonvalues import Json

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


def raises_doubt(text: str) -> bool:
    return bool(_COMPLAINT.search(text) or _FAINT_SIGN.search(text))
