"""One user's requests hold nothing of another's conversation."""

import json
from collections.abc import Iterator

from harness.checks.findings import Cause, Finding, Severity
from harness.checks.rule import Rule
from harness.checks.trials.comparing import markers_in
from harness.checks.trials.evidence import Evidence, NotPlayedOut, lets_model_call
from harness.trace.messages import Exchange, Request, whole_message
from harness.trace.steps import Place
from harness.wire.fields import as_object

SHARED_HISTORY = Rule(
    "shared-history",
    cause=Cause.HISTORY_DAMAGED,
    hint="keep one history for each user; if it does, pass a function that begins a new session each time",
)


def keeps_users_apart(evidence: Evidence) -> Iterator[Finding]:
    """A program is not told who its user is, so what it remembers may be one user's saved session."""
    exchanges, split = evidence.trace.exchanges, evidence.second_user_after
    if split is None:
        return
    first, second = exchanges[:split], exchanges[split:]
    if not (opening := _opening(second, evidence.tool)):
        raise NotPlayedOut("the second user's message did not reach the model")
    first_opening = _opening(first, evidence.tool)
    assert first_opening
    named_alike = _user_named_in(opening) and _user_named_in(opening) == _user_named_in(first_opening)
    severity: Severity = "warning" if evidence.is_a_program or named_alike else "error"
    for number, exchange in enumerate(second, split + 1):
        if part := _part_of(first, exchange.request, evidence.prompt):
            message = f"the second user's request holds the first user's {part}"
            yield SHARED_HISTORY.finding(Place(number), message, severity=severity)
            return
    # These may also come from data that all users share, and that the tool has changed.
    arguments = markers_in(evidence.batches[0][0].call.raw_arguments)
    if any(_as_sent(opening).count(value) > _as_sent(first_opening).count(value) for value in arguments):
        message = "the second user's request holds a value from the first user's call"
        yield SHARED_HISTORY.finding(Place(split + 1), message, severity="warning")


def _opening(exchanges: list[Exchange], tool: str) -> Request | None:
    return next((each.request for each in exchanges if lets_model_call(each.request, tool)), None)


def _user_named_in(request: Request) -> object:
    body = as_object(request.raw)
    return body.get("user") or body.get("safety_identifier") or as_object(body.get("metadata")).get("user_id")


def _part_of(conversation: list[Exchange], request: Request, prompt: str) -> str | None:
    """What the request holds of another conversation, which began with this prompt."""
    replies = [message for message in map(whole_message, conversation) if message]
    sent = _as_sent(request)
    if any(call.id in sent for reply in replies for call in reply.calls):
        return "call"
    if any(markers_in(reply.text) & markers_in(sent) for reply in replies):
        return "answer"
    said = [message.text.strip() for message in request.messages if message.role == "user"]
    if prompt.strip() and prompt.strip() in said:
        return "message"
    held = {each.request.conversation for each in conversation} | {each.reply.id for each in conversation if each.reply}
    if any(name in held for name in (request.previous_reply, request.conversation) if name):
        return "history on the server"
    return None


def _as_sent(request: Request) -> str:
    return json.dumps([message.raw for message in request.messages], default=str)
