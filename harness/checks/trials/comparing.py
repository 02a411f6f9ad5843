"""Compare the results of two calls, which may be plain text in any wording."""

import json
import re

from harness.base.jsonvalues import Json
from harness.base.words import words_of
from harness.checks.status import receipt_words
from harness.checks.volatile import without_times
from harness.settings import Settings
from harness.trace.steps import Step

_MARKER = re.compile(r"test\d\d")


def marker(number: int) -> str:
    """Free text for an argument. A result can hold it only because the tool was given it."""
    return f"test{number:02}"


def markers_in(text: str) -> set[str]:
    return set(_MARKER.findall(text))


def comparable_text(step: Step, settings: Settings) -> str:
    """The result less its times and its call's id. It is the same for two runs of a steady tool on equal arguments."""
    text = json.dumps(_timeless(step, settings), sort_keys=True, ensure_ascii=False)
    return text.replace(step.result.call_id, "") if step.result else text


def words_in(step: Step, settings: Settings) -> set[str]:
    text = receipt_words(_timeless(step, settings))
    return set(words_of(text.replace(step.result.call_id, "") if step.result else text))


def _timeless(step: Step, settings: Settings) -> Json:
    return without_times(step.receipt, settings.contract_for(step.call.name))
