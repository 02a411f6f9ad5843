"""Read a result that may be plain text in any wording. Where in doubt, these decide in the agent's favour."""

import json
import re

from harness.base.jsonvalues import Json
from harness.base.words import words_of
from harness.checks.status import status_of
from harness.checks.volatile import without_times
from harness.gauntlet.arguments import MARKER
from harness.settings import Settings
from harness.settings.contracts import Status
from harness.trace.steps import Step

_COMPLAINT = re.compile(
    r"err|fail|invalid|denied|reject|refus|exception|unknown|missing|malformed|unable|unavailable|incorrect|incomplete"
    r"|wrong|sorry|oops|problem|broke|crash|again|expect|requir|\b(no|not|cannot|bad|must|should|needs?)\b|n't"
    r"|错|失败|异常|拒绝|无|不|未|缺",
    re.IGNORECASE,
)


def status(step: Step, settings: Settings) -> Status | None:
    return status_of(step.result, settings.contract_for(step.call.name)) if step.result else None


def gist(step: Step, settings: Settings) -> str:
    """The result less its times and its call's id. Two runs of a steady tool on the same arguments have one gist."""
    receipt = without_times(step.receipt, settings.contract_for(step.call.name))
    text = json.dumps(receipt, sort_keys=True, ensure_ascii=False)
    return text.replace(step.result.call_id, "") if step.result else text


def may_be_error(step: Step, settings: Settings) -> bool:
    if said := status(step, settings):
        return said != "success"
    return bool(_COMPLAINT.search(_filled_in(step.receipt).replace(step.call.name, "")))


def words_in(step: Step, settings: Settings) -> set[str]:
    return {*words_of(_filled_in(json.loads(gist(step, settings))))}


def markers(text: str) -> set[str]:
    return {*MARKER.findall(text)}


def _filled_in(value: Json) -> str:
    """A receipt as text, less its empty fields: `"error": null` is no complaint."""
    if isinstance(value, dict):
        filled = {key: inner for key, inner in value.items() if inner or inner is False}
        return " ".join(f"{key} {_filled_in(inner)}" for key, inner in filled.items())
    return " ".join(map(_filled_in, value)) if isinstance(value, list) else "" if value is None else str(value)
