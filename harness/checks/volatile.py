"""A receipt's own timing, which differs from run to run. Any other time, such as a booking's, is the tool's data."""

import re
from functools import lru_cache
from typing import Literal

from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.base.words import words_of
from harness.settings.contracts import Contract

_NO_CONTRACT = Contract()
_PAYLOAD = ("data", "result", "results", "output", "payload")

# These are held against the words of a key. No call is timed in minutes or days.
_UNIT = r"(s|secs?|seconds|ms|msecs?|millis|milliseconds|us|micros|microseconds|ns|nanos|nanoseconds)"
_OF_THE_CALL = re.compile(
    r"(tool ?)?call ?id|(started|finished|ended) ?at"
    rf"|(elapsed( ?time)?|latency|took|exec(ute|ution)? ?time)( ?(in )?{_UNIT})?|(duration|time) ?(ms|us|ns|millis)"
)
_OF_A_STATUS = re.compile(r"time ?stamp|ts|(completed|executed) ?at")
_OF_ANYTHING = re.compile(rf"time|duration( ?{_UNIT})?|(start|end|finish)(ed)?( ?time)?")
_ABOUT_THE_CALL = re.compile(r"((response|call|request|tool|run) )?(meta|meta ?data)|debug|error|timings?")
_ABOUT_ANYTHING = re.compile(r"diagnostics|telemetry|stats|metrics|trace|usage|perf|performance|execution")
"""These tables are about the call only in an envelope. Otherwise they are what a monitoring tool was asked for."""

_DATE_AND_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?P<fraction>[.,]\d*[1-9])?")
_SECONDS = re.compile(rf"(\d+\.\d+) ?{_UNIT}?")
_EPOCH_OF_2001 = 10**9


def without_times(receipt: Json, contract: Contract | None = None) -> Json:
    """A receipt less its own times, durations and call id. The tool's data is left whole."""
    if not isinstance(receipt, dict):
        return receipt
    contract = contract or _NO_CONTRACT
    renamed = {path for name, path in contract.fields.items() if _kind_of(name) in ("call", "status")}
    has_status = _has_status(receipt, contract)

    def cleaned(fields: JsonObject, prefix: str, in_envelope: bool) -> JsonObject:
        kept = {}
        for key, value in fields.items():
            path, kind = f"{prefix}{key}", _kind_of(key)
            if path in renamed or _is_timing(kind, value, has_status, in_envelope):
                continue
            if isinstance(value, dict):
                holds_renamed = any(each.startswith(f"{path}.") for each in renamed)
                is_about_the_call = kind == "call's table" or (kind == "any table" and in_envelope)
                if is_about_the_call or (holds_renamed and not _is_payload(path, contract)):
                    value = cleaned(value, f"{path}.", in_envelope or key in ("timing", "timings"))
                elif not has_status and not _is_payload(path, contract) and _is_envelope(value, contract):
                    value = without_times(value, contract)  # a receipt in a wrapper
            kept[key] = value
        return kept

    return cleaned(receipt, "", _is_envelope(receipt, contract))


@lru_cache(maxsize=1024)
def _kind_of(key: str) -> Literal["call", "status", "anything", "call's table", "any table"] | None:
    words = " ".join(words_of(str(key)[:100]))
    if _OF_THE_CALL.fullmatch(words):
        return "call"
    if _OF_A_STATUS.fullmatch(words):
        return "status"
    if _OF_ANYTHING.fullmatch(words):
        return "anything"
    if _ABOUT_THE_CALL.fullmatch(words):
        return "call's table"
    return "any table" if _ABOUT_ANYTHING.fullmatch(words) else None


def _is_timing(kind: str | None, value: Json, has_status: bool, in_envelope: bool) -> bool:
    """A `start` or a `duration` is the call's only where the data is elsewhere, or where a clock gave it."""
    if kind == "anything" and has_status:
        return _is_clock_reading(value) or (in_envelope and _could_be_timing(value))
    return kind == "call" or (kind == "status" and has_status)


def _could_be_timing(value: Json) -> bool:
    if isinstance(value, str):
        return bool(_DATE_AND_TIME.match(value) or _SECONDS.fullmatch(value))
    return isinstance(value, int | float)


def _is_clock_reading(value: Json) -> bool:
    """Finer than any schedule or price list would have it."""
    if isinstance(value, str):
        if moment := _DATE_AND_TIME.match(value):
            return bool(moment["fraction"])
        seconds = _SECONDS.fullmatch(value)
        return bool(seconds and _is_clock_reading(float(seconds[1])))
    if not isinstance(value, float):
        return False
    if value > _EPOCH_OF_2001:
        return not value.is_integer()
    return 0 <= value < 0.25 or round(value, 2) != value


def _has_status(fields: JsonObject, contract: Contract) -> bool:
    return "ok" in fields or "success" in fields or contract.read(fields, "status") is not MISSING


def _is_envelope(fields: JsonObject, contract: Contract) -> bool:
    """A status, with the tool's data or its error under a key of its own."""
    has_payload = any(contract.name_of(name) in fields for name in _PAYLOAD)
    return _has_status(fields, contract) and (has_payload or bool(fields.get(contract.name_of("error"))))


def _is_payload(path: str, contract: Contract) -> bool:
    return path in (contract.name_of("data"), contract.name_of("result"))
