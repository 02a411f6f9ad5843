"""The parts of a receipt that differ from run to run without meaning anything."""

import re
from functools import lru_cache

from harness.base.jsonvalues import Json
from harness.settings.contracts import Contract

_NO_CONTRACT = Contract()
_PAYLOAD = ("data", "result")
_ALWAYS = re.compile(
    r"(tool_?)?call_?id|(started|finished|ended)_?at"
    r"|(elapsed|latency|took|exec(ute|ution)?_?time)(_?\w{1,12})?|(duration|time)_?(ms|us|ns|millis)",
    re.IGNORECASE,
)
_BESIDE_A_STATUS = re.compile(
    r"time(stamp)?|ts|duration(_?\w{1,7})?|(start|end|finish)(ed)?(_?time)?|(completed|executed)_?at", re.IGNORECASE
)


def without_times(receipt: Json, contract: Contract | None = None) -> Json:
    """A receipt less its times, durations and call id. The tool's own data is left whole."""
    if not isinstance(receipt, dict):
        return receipt
    contract = contract or _NO_CONTRACT
    has_status = any(key in receipt for key in (contract.name_of("status"), "ok", "success"))
    renamed = {path for name, path in contract.fields.items() if _ALWAYS.fullmatch(name) or name == "timestamp"}
    payload = {contract.name_of(name) for name in _PAYLOAD}

    def cleaned(fields: Json, prefix: str) -> Json:
        return {
            key: cleaned(value, f"{prefix}{key}.") if isinstance(value, dict) and prefix + key not in payload else value
            for key, value in fields.items()
            if not (prefix + key in renamed or _is_volatile(key, has_status))
        }

    return cleaned(receipt, "")


@lru_cache(maxsize=1024)
def _is_volatile(key: str, beside_a_status: bool) -> bool:
    return bool(_ALWAYS.fullmatch(key) or (beside_a_status and _BESIDE_A_STATUS.fullmatch(key)))
