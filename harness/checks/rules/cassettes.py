"""The agent's requests and their recording were out of step. The recorder reports these."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.base.files import short_path
from harness.base.jsonvalues import JsonObject
from harness.base.text import count
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.trace.steps import Place

_RECORD_AGAIN = "if the change is meant, record again"

_SCRIPT_IT = "script the model with model.script(...)"
CASSETTE_MISSING = Rule(
    "cassette-missing", cause=Cause.TEST_SETUP, hint="record it, or script the model with model.script(...)"
)
CASSETTE_MISMATCH = Rule("cassette-mismatch", cause=Cause.TEST_SETUP, hint=_RECORD_AGAIN)
CASSETTE_EXHAUSTED = Rule("cassette-exhausted", cause=Cause.TEST_SETUP, hint=_RECORD_AGAIN)
CASSETTE_UNUSED = Rule("cassette-unused", cause=Cause.TEST_SETUP, hint=_RECORD_AGAIN)
REDACTED_ARGUMENT = Rule(
    "redacted-argument",
    severity="warning",
    cause=Cause.TEST_SETUP,
    hint="if the tool needs the real value, use made-up data that is not hidden, or stub the tool",
)
PARTLY_RECORDED = Rule(
    "partly-recorded",
    severity="warning",
    cause=Cause.TEST_SETUP,
    hint="if the later requests depend on the earlier ones, record the whole test afresh",
)
OUT_OF_DATE = {
    CASSETTE_MISSING.name: "there is no cassette",
    CASSETTE_MISMATCH.name: "a request changed",
    CASSETTE_EXHAUSTED.name: "the agent makes more requests than were recorded",
    CASSETTE_UNUSED.name: "the agent makes fewer requests than were recorded",
}
"""The rules that a new recording satisfies, each with its cause where a finding names no `changes`."""
_MOST_CHANGES = 10
_NEW_ID = re.compile(r"((\b|_)id|Id): \[-|[0-9a-f]{8}(-[0-9a-f]{4}){3}-")
"""In a diff, a field that is named as an id, or a UUID."""


class RequestChange(NamedTuple):
    what: str
    """The same words for every request with this cause, such as "the system prompt changed"."""
    diff: str = ""
    moves_tools: bool = False

    def to_json(self) -> JsonObject:
        return {"what": self.what, "diff": self.diff}


def cassette_missing(place: Place, path: Path | None, command: list[str] | None) -> Finding:
    """Here and below, `command` is the one that records the cassette, where it is known."""
    hint = _hint(f"{_SCRIPT_IT}, or record", command)
    return CASSETTE_MISSING.finding(place, f"there is no cassette{_at(path)}", hint=hint)


def beside_a_script(found: Finding) -> Finding:
    """For a request to the provider that is not one to the model, in a test that has a script."""
    if found.rule != CASSETTE_MISSING.name:
        return found
    hint = (found.hint or "").replace(_SCRIPT_IT, "stub the code that sends it")
    return replace(found, message=f"a script cannot answer this request, and {found.message}", hint=hint)


def cassette_mismatch(
    place: Place,
    path: Path | None,
    command: list[str] | None,
    *,
    closest: int,
    changes: list[RequestChange],
    excerpts: tuple[str, str] | None,
    setting: str | None,
    live_hosts: list[str],
) -> Finding:
    """`closest` is the index of the recorded request that the one sent is compared with.

    `excerpts` are the recorded and the sent value at the place. `setting` is the one that would make replay ignore the
    difference, and `live_hosts` may have caused it.
    """
    lines = [f"differs from request {closest + 1} of the recording{_at(path)}"]
    lines += [": ".join(filter(None, [change.what, change.diff])) for change in changes[:_MOST_CHANGES]]
    if len(changes) > _MOST_CHANGES:
        lines.append(f"and {count(len(changes) - _MOST_CHANGES, 'more change')}")
    advice = []
    if live_hosts:
        reached = f"a tool's result has changed, and the test really reached {', '.join(live_hosts[:5])}"
        remedy = f"to replay that too, add record_hosts = {json.dumps(live_hosts[:5])} to [tool.harness] and record"
        advice.append(f"{reached}; {remedy}")
    if setting:
        advice.append(f"if it changes on every run, declare it in [tool.harness] with {setting}")
    if setting and any(change.what.startswith("the result of") and _NEW_ID.search(change.diff) for change in changes):
        advice.append("if the model passes this id to a later call, make the tool return the same id on every run")
    listed = [change.to_json() for change in changes]
    if len(listed) == 1 and advice:
        listed[0]["advice"] = "\n".join(advice)
    recorded, sent = excerpts or (None, None)
    hint = "\n".join([*advice, _hint(_RECORD_AGAIN, command)])
    return CASSETTE_MISMATCH.finding(place, "\n".join(lines), hint=hint, expected=recorded, actual=sent, changes=listed)


def cannot_go_live(place: Place, path: Path | None, command: list[str] | None, reason: str) -> Finding:
    """For `stale`, where a request needs something of the replayed part that only a real run of it gives."""
    message = f"is not in the recording{_at(path)}, and cannot be recorded after a replayed part: {reason}"
    hint = _afresh("record the whole test afresh, which runs its tools again", command)
    changes = [RequestChange("only a whole new recording will do", reason).to_json()]
    return CASSETTE_MISMATCH.finding(place, message, hint=hint, changes=changes, needs_all=True)


def partly_recorded(server: str, command: list[str] | None) -> Finding:
    message = f"a tool's later requests to {server} were recorded, but its earlier ones were replayed and not sent"
    return PARTLY_RECORDED.finding(None, message, hint=_afresh(PARTLY_RECORDED.hint, command))


def cassette_exhausted(place: Place, path: Path | None, command: list[str] | None) -> Finding:
    message = f"the agent made more requests than were recorded{_at(path)}"
    return CASSETTE_EXHAUSTED.finding(place, message, hint=_hint(_RECORD_AGAIN, command))


def cassette_unused(left: int, path: Path | None, command: list[str] | None) -> Finding:
    message = f"the agent stopped with {count(left, 'request')} still to come{_at(path)}"
    return CASSETTE_UNUSED.finding(None, message, hint=_hint(_RECORD_AGAIN, command))


def redacted_argument(tool: str) -> Finding:
    message = f"the cassette hides a value in the model's call to {tool}, so a replay hands the tool REDACTED"
    return REDACTED_ARGUMENT.finding(None, message, tool=tool)


def _at(path: Path | None) -> str:
    return f" at {short_path(path)}" if path else ""


def _hint(advice: str, command: list[str] | None) -> str:
    return f"{advice}: {shlex.join(command)}" if command else advice


def _afresh(advice: str, command: list[str] | None) -> str:
    if not command:
        return f"{advice}, with the record mode all"
    return f"{advice}: " + re.sub(r"(record[= ])stale", r"\1all", shlex.join(command), count=1)
