"""A result that says that a job is still under way, so that asking again is progress."""

import re

from harness.base.jsonvalues import MISSING, Json
from harness.checks.status.decoding import decode
from harness.checks.status.fields import PAYLOADS, normalised
from harness.checks.status.prose import is_message

_UNDER_WAY = re.compile(
    r"(?<![a-z])(?:still \w+ing|in[ _-]?(?:progress|queue|flight)|queued|enqueued|pending|running|processing|building"
    r"|waiting|starting|(?:job|task) (?:started|submitted|scheduled)|working|provisioning|initiali[sz]ing|creating"
    r"|deploying|rendering|generating|not[ _](?:yet|ready|done|finished|completed?)|check (?:back|again))(?![a-z])"
    r"|[理行队建成署载]中|正在|尚未|等待",
    re.IGNORECASE,
)
_STATE_UNDER_WAY = re.compile(r"(?i:started|submitted|scheduled)|(?!(?i:fail|miss))(?:[a-z]+ing|[A-Z]+ING)")
"""A capitalised word may be a name, as Wyoming is."""
_STATE = re.compile(r"(?:status|state|phase|stage|状态)$")
_DONE_FLAGS = {"done", "isdone", "ready", "isready", "finished", "complete", "completed"}
_MAX_DEPTH = 6


def says_under_way(value: Json, depth: int = 0) -> bool:
    if depth > _MAX_DEPTH:
        return False
    if isinstance(value, str):
        if value.strip() and (inner := decode(value.strip())) is not MISSING:
            return says_under_way(inner, depth + 1)
        return is_message(value) and bool(_UNDER_WAY.search(value))
    if isinstance(value, list):
        return len(value) == 1 and says_under_way(value[0], depth + 1)
    if not isinstance(value, dict):
        return False
    for name, inner in normalised(value).items():
        if name in _DONE_FLAGS and inner is False:
            return True
        if _STATE.search(name) and isinstance(inner, str) and _STATE_UNDER_WAY.fullmatch(inner):
            return True
        may_hold_it = _STATE.search(name) or name in PAYLOADS or name == "message" or isinstance(inner, dict)
        if may_hold_it and says_under_way(inner, depth + 1):
            return True
    return False
