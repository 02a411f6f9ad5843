"""The script, the injected faults and the agent were out of step. The part that plays the model reports these."""

from collections.abc import Sequence

from harness.base.text import clip, count
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.trace.steps import Place

SCRIPT_EXHAUSTED = Rule(
    "script-exhausted", cause=Cause.TEST_SETUP, hint="add a reply to the script, or find out why the agent asked again"
)
SCRIPT_UNUSED = Rule(
    "script-unused",
    cause=Cause.RESULT_NOT_RETURNED,
    hint="the agent stopped early: look for a swallowed exception or a turn limit",
)
NO_REQUEST = Rule(
    "no-request",
    cause=Cause.TEST_SETUP,
    hint="run the agent inside the test, and await it if it is async; a subprocess needs the environment of model.env",
)
FAULT_UNUSED = Rule(
    "fault-unused", cause=Cause.TEST_SETUP, hint="check the fault's count, and that it applies to this agent"
)
UNSUPPORTED_API = Rule(
    "unsupported-api",
    cause=Cause.TEST_SETUP,
    hint="use a model API that the harness speaks, or switch this rule off to replay the request unchecked",
)


def script_exhausted(place: Place, given: int, answer_tool: str | None = None) -> Finding:
    """`answer_tool` is the one that the script's last reply, which was in words, did not use."""
    message = f"the agent asked again after the {count(given, 'reply', 'replies')} of the script"
    hint = f"the agent may take its answer only through {answer_tool}; script a call to it, with all its arguments"
    return SCRIPT_EXHAUSTED.finding(place, message, hint=hint if answer_tool else None)


def script_unused(left: Sequence[object]) -> Finding:
    replies = count(len(left), "scripted reply", "scripted replies")
    return SCRIPT_UNUSED.finding(None, f"the agent never asked for {replies}; the next was {clip(repr(left[0]))}")


def reply_not_fetched(place: Place) -> Finding:
    message = "the agent asked for this reply in the background, and never fetched it"
    return SCRIPT_UNUSED.finding(
        place, message, hint="retrieve the response until it is no longer queued or in progress"
    )


def no_request() -> Finding:
    return NO_REQUEST.finding(None, "the agent never called the model")


def fault_unused(kind: str, tool: str | None) -> Finding:
    return FAULT_UNUSED.finding(None, f"the fault {kind} of {tool or 'the model'} never struck", tool=tool)


def unsupported_api(place: Place, api: str) -> Finding:
    return UNSUPPORTED_API.finding(place, f"the harness does not read {api}")
