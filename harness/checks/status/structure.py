"""Read a result from the outside in. Each layer either says how the call went, or wraps something that may."""

import re
from collections.abc import Iterable
from functools import lru_cache

from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.checks.status import fields as names
from harness.checks.status.decoding import decode, labelled_lines
from harness.checks.status.fields import as_flag, as_number, is_real_error, is_record, normalised, own_fields
from harness.checks.status.printouts import EXCEPTION_NAME, http_status, status_in_http_line
from harness.checks.status.prose import is_message, prose_status
from harness.settings.contracts import FAILURES, STATUS_WORDS, Status

_MAX_DEPTH = 40
_MAX_FIELDS = 50
_MAX_BLOCKS = 5
_TEXT_BLOCKS = ("text", "input_text", "output_text", "json", "tool_result", "tool-result")
_HTML_TITLE = re.compile(r"<head>.*?<title>\s*([^<]*)", re.IGNORECASE | re.DOTALL)
_SIGNS_OF_FAILURE = frozenset({"type"}).union(
    names.SUCCESS_FLAGS,
    names.ERROR_FLAGS,
    names.ERRORS,
    names.ERROR_TEXTS,
    names.ERROR_CODES,
    names.EXIT_CODES,
    names.HTTP_CODES - {"status", "code"},
)
_CALL_WORDS: dict[str, Status] = {"ok": "success", "success": "success", "error": "failed", "fail": "failed"}


def status_in(value: Json, depth: int = 0) -> Status | None:
    if depth > _MAX_DEPTH:
        return None
    if isinstance(value, str):
        return _in_text(value.strip(), depth + 1)
    if isinstance(value, list):
        return _in_list(value, depth + 1)
    if isinstance(value, dict) and len(value) <= _MAX_FIELDS:
        return _in_fields(normalised(value), depth + 1)
    return None


def _in_text(text: str, depth: int) -> Status | None:
    if not text:
        return None
    if text[0] == "<" and (title := _HTML_TITLE.search(text, 0, 500)):  # a proxy's error page, or any other page
        return status_in_http_line(title[1])
    if (value := decode(text)) is not MISSING:
        return status_in(value, depth)
    if status := prose_status(text):
        return status
    return status_in(labelled_lines(text), depth) if is_message(text) else None


def _in_list(items: list[Json], depth: int) -> Status | None:
    """Content blocks, a pair such as `(False, "no seats")`, or a lone error. Any other list is rows of data."""
    if not items or len(items) > _MAX_BLOCKS:
        return None
    if len(items) == 2 and isinstance(items[0], bool) and isinstance(items[1], str):
        return _in_fields({"ok": items[0], "message": items[1]}, depth)
    if all(isinstance(item, dict) and isinstance(item.get("outcome"), dict) and "stdout" in item for item in items):
        return _of_commands(items, depth)
    first = items[0]
    is_block = isinstance(first, dict) and first.get("type") in _TEXT_BLOCKS
    is_row = isinstance(first, dict) and own_fields(normalised(first))
    return status_in(first, depth) if is_block or (len(items) == 1 and not is_row) else None


def _of_commands(outputs: list[JsonObject], depth: int) -> Status | None:
    """A shell tool's outputs, one for each command. Where only some failed, the rest may have done the work."""
    statuses: list[Status | None] = [
        "timeout" if each["outcome"].get("type") == "timeout" else status_in(each, depth) for each in outputs
    ]
    return statuses[0] if len({status in FAILURES for status in statuses}) == 1 else None


def _in_fields(fields: JsonObject, depth: int) -> Status | None:
    if names.STATUS_FIELDS.isdisjoint(fields):
        return None
    if as_flag(fields.get("iserror")) or EXCEPTION_NAME.fullmatch(str(fields.get("class", ""))):
        return "failed"
    if _lists_invalid_fields(fields):
        return "failed"
    stated = _stated(fields)
    if is_record(fields):
        return "success" if stated == "success" else None
    if stated and stated != "success":
        return stated
    messages = [
        status_in(message, depth) for message in _values(fields, names.MESSAGES) if message and isinstance(message, str)
    ]
    if stated:
        return _unless_contradicted(fields, messages, depth)
    if _code_says_failure(fields, messages):
        return "failed"
    if own_fields(fields) - {"id"} or {"path", "content"} <= fields.keys():
        return None
    reports = [status_in(report, depth) for report in _values(fields, names.NESTED_REPORTS) if isinstance(report, dict)]
    if "success" in reports:
        return _unless_contradicted(fields, messages, depth)
    wrapped = [status_in(payload, depth) for payload in _values(fields, names.PAYLOADS)]
    return _worst([*reports, *messages, *wrapped]) or _delivered(fields)


def _lists_invalid_fields(fields: JsonObject) -> bool:
    """As FastAPI and pydantic do."""
    detail = fields.get("detail")
    return isinstance(detail, list) and any(isinstance(each, dict) and "msg" in each for each in detail)


def _stated(fields: JsonObject) -> Status | None:
    """What the layer's own flags, codes and status word say."""
    word = _state_word(fields)
    said = _status_of_word(word)
    if word == "success" and not _flag_says_failure(fields):
        return "success"  # with an error beside it, it is `receipt-contradiction` that objects
    if word in ("pending", "running"):
        return said if "error" in fields and not own_fields(fields) else None
    if said == "pending":
        return said
    if _failure_in(fields):
        return said if said in FAILURES else "failed"
    if said in FAILURES:
        return said if _is_about_the_call(word, fields) else None
    return "success" if said == "success" or _claims_success(fields) else None


@lru_cache(maxsize=1024)  # a log has few such words, and has them often
def _status_of_word(word: str) -> Status | None:
    return _CALL_WORDS.get(word) or STATUS_WORDS.get(word) or status_in(word.replace("_", " "))


def _is_about_the_call(word: str, fields: JsonObject) -> bool:
    """A lone `"status": "failed"` may be the state of a payment that was looked up, and "cancelled" an order's."""
    if word in _CALL_WORDS:
        return True
    if STATUS_WORDS.get(word) == "canceled":
        return False
    if any(_values(fields, names.MESSAGES)):
        return True
    return not own_fields(fields) and ("error" in fields or word not in STATUS_WORDS)


def _failure_in(fields: JsonObject) -> bool:
    if _SIGNS_OF_FAILURE.isdisjoint(fields) and as_number(fields.get("status")) is None:
        return False
    if _flag_says_failure(fields) or any(map(is_real_error, _values(fields, names.ERROR_CODES | names.EXIT_CODES))):
        return not any(as_number(code) == 200 for code in _values(fields, names.ERROR_CODES))
    if any(http_status(as_number(code) or 0) == "failed" for code in _values(fields, names.HTTP_CODES - {"code"})):
        return True
    errors = {name for name in fields.keys() & (names.ERRORS | names.ERROR_TEXTS) if is_real_error(fields[name])}
    if "errors" in errors and _is_partial(fields):
        errors.remove("errors")
    if any(as_number(code) == 0 for code in _values(fields, names.ERROR_CODES)):
        errors -= names.ERROR_TEXTS
    return bool(errors)


def _flag_says_failure(fields: JsonObject) -> bool:
    return (
        False in map(as_flag, _values(fields, names.SUCCESS_FLAGS))
        or True in map(as_flag, _values(fields, names.ERROR_FLAGS))
        or fields.get("type") in ("error", "error-text", "error-json")
    )


def _is_partial(fields: JsonObject) -> bool:
    """A count of errors, or errors beside what did work, as GraphQL and bulk imports send them."""
    data = fields.get("data")
    has_data = any(data.values()) if isinstance(data, dict) else bool(data)
    return has_data or as_number(fields["errors"]) is not None or any(fields[name] for name in own_fields(fields))


def _claims_success(fields: JsonObject) -> bool:
    return (
        True in map(as_flag, _values(fields, names.SUCCESS_FLAGS))
        or 0 in map(as_number, _values(fields, names.ERROR_CODES | names.EXIT_CODES))
        or _CALL_WORDS.get(_state_word(fields)) == "success"
    )


def _unless_contradicted(fields: JsonObject, messages: list[Status | None], depth: int) -> Status | None:
    """A success that wraps a failure may be a look-up that found one, or a failure that was passed on."""
    wrapped = [status_in(payload, depth) for payload in _values(fields, names.PAYLOADS)]
    worst = _worst([*messages, *wrapped])
    return "success" if worst in (None, "success") else None


def _code_says_failure(fields: JsonObject, messages: list[Status | None]) -> bool:
    """`code` has no agreed meaning, so it counts only beside a message, and in place of any data."""
    code = fields.get("code")
    if not messages or "success" in messages or own_fields(fields) - {"title"} or any(_values(fields, names.PAYLOADS)):
        return False
    if (number := as_number(code)) is not None:
        return number not in (0, 1) and not 200 <= number < 400
    if not isinstance(code, str):
        return False
    is_a_clouds_error = "requestid" in fields and not re.search("ok|succe|accept", code, re.IGNORECASE)
    return is_a_clouds_error or prose_status(code) in FAILURES


def _delivered(fields: JsonObject) -> Status | None:
    """A code of success counts last, since an API may send its errors with HTTP 200."""
    codes = [as_number(code) or 0 for code in _values(fields, names.HTTP_CODES)]
    has_zero_code = as_number(fields.get("code")) == 0 and len(fields) > 1
    return "success" if has_zero_code or "success" in map(http_status, codes) else None


def _worst(statuses: list[Status | None]) -> Status | None:
    known = [status for status in statuses if status]
    return next((status for status in known if status != "success"), "success") if known else None


def _state_word(fields: JsonObject) -> str:
    """An enum may be printed with its class, as `Status.FAILED`."""
    word = next((word for word in _values(fields, names.STATES) if isinstance(word, str)), "")
    return word[:100].lower().removeprefix("status.")


def _values(fields: JsonObject, wanted: frozenset[str]) -> Iterable[Json]:
    return [value for name, value in fields.items() if name in wanted]
