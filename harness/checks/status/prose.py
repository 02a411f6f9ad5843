"""What a text that holds no data says of its call. Only its ends are read, so a long text costs no more."""

import re
from functools import lru_cache

from harness.checks.status.chinese import chinese_status
from harness.checks.status.english import english_status
from harness.checks.status.printouts import printed_status
from harness.settings.contracts import Status

MAX_MESSAGE_LENGTH = 400
"""A longer text is a document, whatever its first sentence says. So is one of more lines than this:"""
_MAX_MESSAGE_LINES = 4

_TABLE_RULE = re.compile(r"\n[|+ ]*[-=]{3}")
_HAN = re.compile(r"[一-鿿]")
_CODE = re.compile(r"[A-Za-z]+(?:[_.][A-Za-z]+)+(?=$|:)|(?:[A-Z][a-z]+){2,}(?=$|:)")
_JOINT = re.compile(r"[_.]|(?<=[a-z])(?=[A-Z])")


def prose_status(text: str) -> Status | None:
    opening, ending = text[: MAX_MESSAGE_LENGTH + 1], text[-MAX_MESSAGE_LENGTH:].rpartition("\n")[2]
    return _status_in(opening, ending)


def is_message(text: str) -> bool:
    if _TABLE_RULE.search(text, 0, MAX_MESSAGE_LENGTH):
        return False
    return len(text) <= MAX_MESSAGE_LENGTH and text.replace("\n\n", "\n").count("\n") < _MAX_MESSAGE_LINES


@lru_cache(maxsize=4096)
def _status_in(opening: str, ending: str) -> Status | None:
    if status := printed_status(opening, ending):
        return status
    if not is_message(opening):
        return None
    if _HAN.search(opening):
        return chinese_status(opening) or _english(opening)
    return _english(opening)


def _english(text: str) -> Status | None:
    """A code such as PERMISSION_DENIED or NotFound is read as its words."""
    if code := _CODE.match(text):
        status = english_status(_JOINT.sub(" ", code[0]))
        return None if status == "success" else status  # "created_at" reports nothing
    return english_status(text)
