"""A hand-off passes the conversation to another agent, who need not be shown the call or its result."""

import re
from collections.abc import Iterator

from harness.checks.trace import Trace, exchange_at
from harness.trace.messages import Message, Request
from harness.trace.prompts import have_same_prompt
from harness.trace.steps import Step

HAND_OFF_PREFIXES = ("transfer_to_", "transfer_back_to_", "handoff")
_NAME = re.compile(r"(transfer|delegate|route|escalate|switch)_?(back_|work_)?to|hand_?(off|over)", re.IGNORECASE)
_DESCRIPTION = re.compile(
    r"\bhand(s|ing)?[ -]?(off|over)\b|\b(transfer|delegat|pass)\w* .{0,60}\bagent\b", re.IGNORECASE
)


def is_hand_off(step: Step, trace: Trace) -> bool:
    """For a call that a later request left out. Another agent must have taken over."""
    before, after = exchange_at(trace, step.request or 1).request, exchange_at(trace, step.passed_over_in or 1).request
    if looks_like_hand_off(step):
        return _are_for_different_agents(before, after) or _holds_another_agents_answer(after, step, trace)
    # Under a name of the user's own: it takes nothing, the next agent lacks it, and no other call can be the one.
    batch = [other for other in trace.since(step.request or 0).steps if other.message is step.message]
    is_withdrawn = step.call.name not in (after.tools or ())
    is_new_agent = not have_same_prompt(before, after) or bool(set(after.tools or ()) - set(before.tools or ()))
    return (
        is_withdrawn and is_new_agent and not (step.call.arguments or step.runs or any(map(looks_like_hand_off, batch)))
    )


def may_be_for_another_agent(step: Step, trace: Trace) -> bool:
    """Whether the request that left the call out has another prompt, and nothing else of the call's batch."""
    before, after = exchange_at(trace, step.request or 1).request, exchange_at(trace, step.passed_over_in or 1).request
    if have_same_prompt(before, after):
        return False
    batch = [other for other in trace.since(step.request or 0).steps if other.message is step.message]
    return not any(other.echo or other.answer for other in batch)


def _holds_another_agents_answer(request: Request, step: Step, trace: Trace) -> bool:
    """A supervisor gets the conversation back, with its worker's answer in place of the call."""
    said = _texts(request)
    between = range((step.request or 0) + 1, step.passed_over_in or 0)
    return any(reply.request in between and reply.message.text in said for reply in trace.assembly.replies)


def lost_beside_a_hand_off(trace: Trace) -> Iterator[tuple[Step, Step]]:
    """Each call whose result no request holds, with the hand-off of its batch, where the whole batch was left out."""
    for reply in trace.assembly.replies:
        if len(reply.steps) < 2 or not (hand_off := next(filter(looks_like_hand_off, reply.steps), None)):
            continue
        asked, *later = trace.exchanges[(reply.request or 1) - 1 :]
        if not later:
            continue
        news = _texts(later[0].request) - _texts(asked.request)
        for step in reply.steps:
            is_accounted_for = step.answer or step.echo or step.passed_over_in or looks_like_hand_off(step)
            if not (is_accounted_for or any(step.call.name in text for text in news)):
                yield step, hand_off


def is_relayed(step: Step, trace: Trace) -> bool:
    """In a group chat, the next agent hears an agent's result as a message under that agent's name."""
    if not (step.text_after and (speaker := _speaker(step.text_after))):
        return False
    return speaker not in map(_speaker, exchange_at(trace, step.request or 1).request.messages)


def is_made_up_hand_back(step: Step) -> bool:
    """A supervisor writes its worker's return into the history as a call, to a tool that nobody offers."""
    return not step.live and step.call.name.startswith("transfer_back_to_")


def is_logged_hand_off(step: Step, following: Message) -> bool:
    """A list of messages shows the next agent by its prompt, its name, or the notice of the transfer."""
    if not looks_like_hand_off(step):
        return False
    is_other_speaker = _speaker(following) not in (None, _speaker(step.message))
    return following.role == "system" or is_other_speaker or following.text.startswith("Transferred to")


def only_passes_control(step: Step) -> bool:
    """Unlike a delegation, which returns the work, or a transfer of money, which has an amount."""
    has_an_amount = any(isinstance(value, int | float) for value in (step.call.arguments or {}).values())
    return step.call.name.startswith(HAND_OFF_PREFIXES) and not has_an_amount


def looks_like_hand_off(step: Step) -> bool:
    tool = (step.tools or {}).get(step.call.name)
    return bool(_NAME.match(step.call.name) or (tool and _DESCRIPTION.search(tool.description)))


def _are_for_different_agents(one: Request, other: Request) -> bool:
    return not have_same_prompt(one, other) or set(one.tools or ()) != set(other.tools or ())


def _texts(request: Request) -> set[str]:
    return {message.text for message in request.messages if message.text and message.role != "system"}


def _speaker(message: Message) -> object:
    return message.raw.get("name") if isinstance(message.raw, dict) else None
