"""Whether a valid call was carried out. These readings steer the fuzzer; only `is_plain_refusal` leads to an error."""

import json
import re

from harness.base.jsonvalues import Json, JsonObject, leaves_of
from harness.checks.rules.fuzzing.evidence import OPENING_LENGTH, ToolAnswer
from harness.checks.status import status_of
from harness.checks.volatile import without_times
from harness.settings.contracts import FAILURES, Contract
from harness.trace.messages import Result

_NEGATIVE = re.compile(
    r"\b(no|not|nothing|none|nobody|never|unknown|unrecogni[sz]ed|missing|invalid|already|cannot|unable|sorry|404)\b"
    r"|n't|_not_|\b(not|no|already|unknown)_|[不无未没]",
    re.IGNORECASE,
)
_NOT_FOUND = re.compile(r"found|find|unknown|no.such|exist|locate|nothing|\bno\b|不存在|未找到", re.IGNORECASE)
_VERDICT_KEYS = ("ok", "success", "found", "exists")
_MESSAGE_KEYS = ("error", "message", "msg", "detail", "reason", "status", "code", "result")


def payload_of(answer: ToolAnswer) -> Json:
    """What the tool itself returned, without an Executor's receipt around it."""
    value = answer.result.value if answer.result else None
    if isinstance(value, dict) and {"tool_name", "call_id", "data"} <= value.keys() and not value.get("error"):
        return Result("", value["data"]).value if isinstance(value["data"], str) else value["data"]
    return without_times(value)


def is_empty(answer: ToolAnswer) -> bool:
    payload = payload_of(answer)
    if isinstance(payload, dict):
        data = [value for key, value in payload.items() if key not in ("status", "error", *_VERDICT_KEYS)]
        return not payload or (bool(data) and all(value in (None, [], {}) for value in data))
    return payload is False or payload in (None, "", [])


def is_record(answer: ToolAnswer) -> bool:
    """Too much data for a way to say no."""
    payload = payload_of(answer)
    return (isinstance(payload, list) or (isinstance(payload, dict) and len(payload) > 2)) and not is_empty(answer)


def sounds_refused(answer: ToolAnswer) -> bool:
    """Such as "Nothing on file" or `{"found": false}`."""
    payload = payload_of(answer)
    if isinstance(payload, dict):
        if payload.get("error") or any(payload.get(key) is False for key in _VERDICT_KEYS):
            return True
        has_much_else = len(payload) > 3
        payload = "" if has_much_else else " ".join(str(payload.get(key) or "") for key in _MESSAGE_KEYS)
    return isinstance(payload, str) and len(payload) <= OPENING_LENGTH and bool(_NEGATIVE.search(payload))


def says_not_found(wording: str) -> bool:
    return bool(_NOT_FOUND.search(wording))


def is_carried_out(answer: ToolAnswer) -> bool:
    is_record_with_harsh_words = answer.kind == "complaint" and isinstance(payload_of(answer), dict | list)
    return (answer.may_be_result or is_record_with_harsh_words) and not sounds_refused(answer)


def is_plain_refusal(tool: str, answer: ToolAnswer, contract: Contract | None) -> bool:
    """ "Declined" from `decline_invitation` is none."""
    if answer.kind in ("failed", "invalid"):
        return not answer.result or status_of(answer.result, contract, tool) in FAILURES or sounds_refused(answer)
    payload = payload_of(answer)
    returned = Result("", payload if isinstance(payload, str) else json.dumps(payload))
    return answer.kind in ("success", "unmarked", "complaint") and status_of(returned, None, tool) == "failed"


def wording_of(answer: ToolAnswer, arguments: JsonObject) -> str:
    """The answer less the values that it quotes, so that "order 7 not found" is the same for every order."""
    text = json.dumps(payload_of(answer), ensure_ascii=False) if answer.result else answer.summary
    quoted = {value for _, value in leaves_of(arguments) if isinstance(value, str)}
    words = re.findall(r"[\w@.-]*\w", text[: 10 * OPENING_LENGTH])
    kept = [word for word in words if word not in quoted and word != "a" and not re.search(r"\d", word)]
    return " ".join(kept)
