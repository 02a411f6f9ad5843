"""The names by which APIs report on a call, and how to tell such a report from a record of something else."""

import re
from functools import lru_cache

from harness.base.jsonvalues import Json, JsonObject


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# All in lower case and without separators, as `normalised` gives them.
ERROR_FLAGS = _names("iserror haserror failed timedout")
SUCCESS_FLAGS = _names("ok success successful succeeded issuccess acknowledged 成功 是否成功")
ERRORS = _names("error errors err exception traceback fault errorresponse tooluseerror toolerror 错误 异常")
ERROR_TEXTS = _names("errormessage errormsg errmsg errortext errordescription errortype 错误信息")
ERROR_CODES = _names("errcode errorcode errno retcode ret 错误码")
EXIT_CODES = _names("exitcode returncode exitstatus rc")
HTTP_CODES = _names("statuscode httpstatus httpcode httpstatuscode status code")
STATES = _names("status state outcome 状态")
MESSAGES = _names("message msg detail reason info description statustext 消息 原因")
PAYLOADS = _names(
    "result results output response content text body data value structuredcontent json stdout stderr observation"
    " return returnvalue toolresult tooloutput toolresponse functionresponse payload envelope 结果"
)
NESTED_REPORTS = _names("meta metadata outcome status responsemetadata baseresp header")
STATUS_FIELDS = frozenset().union(
    ERROR_FLAGS, SUCCESS_FLAGS, ERRORS, ERROR_TEXTS, ERROR_CODES, EXIT_CODES, HTTP_CODES, STATES, MESSAGES, PAYLOADS
) | {"class", "type", *NESTED_REPORTS}
_BOOKKEEPING = _names(
    "tool toolname name function callid toolcallid tooluseid requestid traceid correlationid jsonrpc meta metadata"
    " annotations artifact timestamp time startedat finishedat duration durationms elapsed elapsedms executetimems"
    " retry retryable retryafter retrycount hint suggestion details args arguments command cmd headers url path method"
    " instance documentationurl moreinfo extensions responsemetadata resulttype role mimetype warnings additionalkwargs"
)
_VERDICTS = ERRORS | ERROR_CODES | SUCCESS_FLAGS
_IDENTITIES = _names("id uuid sid number level")
_MANY_FIELDS = 3
_NOTHING = _names("0 none null nil false no ok success n/a - [] {} 无 成功") | {"", "no error", "no errors"}


def normalised(value: JsonObject) -> JsonObject:
    """With one spelling for `isError`, `is_error` and "Is error"."""
    return {_normal_name(key): inner for key, inner in value.items()}


@lru_cache(maxsize=4096)
def _normal_name(key: str) -> str:
    return re.sub(r"[_ -]", "", key).lower()


def own_fields(fields: JsonObject) -> set[str]:
    """Those that describe some thing, and not the call."""
    return {name for name in fields.keys() - STATUS_FIELDS - _BOOKKEEPING if fields[name] is not None}


def is_record(fields: JsonObject) -> bool:
    """Whether it describes a thing, such as a payment, whose status and error are its own.

    A report on the call may repeat an argument or two, but it does not have many, or else it leads with its verdict.
    """
    first = next(iter(fields))
    if first in _VERDICTS or (first in STATES and fields[first] == "error"):
        return False
    own = own_fields(fields)
    if own & _IDENTITIES:
        return len(own) > 1 or "name" in fields or "level" in own or fields.get("status") not in (None, "error")
    return len(own) >= _MANY_FIELDS and SUCCESS_FLAGS.isdisjoint(fields)


def is_real_error(error: Json) -> bool:
    """Many APIs always send the field, with a value that means "none". A fraction is a measure."""
    if isinstance(error, str):
        return error[:20].strip().lower() not in _NOTHING and not re.fullmatch(r"[\d.]*\.\d+%?|\d+%", error[:20])
    if isinstance(error, dict):
        inner = normalised(error)
        code = next((inner[name] for name in ("code", *ERROR_CODES) if name in inner), None)
        return as_number(code) not in (0, 200) and any(error.values())
    return bool(error) and not isinstance(error, float)


def as_number(value: Json) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,12}", value):
        return int(value)
    return value if type(value) is int else None


def as_flag(value: Json) -> bool | None:
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value[:6].lower())
    return value if isinstance(value, bool) else None
