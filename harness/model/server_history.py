"""What a provider would hold for a request that names an earlier reply or a conversation."""

from collections.abc import Sequence
from dataclasses import replace

from harness.trace.messages import Exchange, Message, Request


def with_held_history(request: Request, earlier: Sequence[Exchange]) -> Request:
    """The request as the model would see it, so that a condition holds for a whole conversation either way."""
    parts: list[list[Message]] = [request.messages]
    previous, tools = request.previous_reply, request.tools
    has_prompt = any(message.role == "system" for message in request.messages)
    for exchange in reversed(earlier):
        if not (previous or request.conversation):
            break
        before, reply = exchange.request, exchange.reply
        if not (reply and reply.message) or reply.error:
            continue
        if reply.id == previous or (request.conversation and before.conversation == request.conversation):
            kept = [message for message in before.messages if not (has_prompt and message.role == "system")]
            parts.append([*kept, reply.message])
            has_prompt = has_prompt or any(message.role == "system" for message in kept)
            previous, tools = before.previous_reply, before.tools if tools is None else tools
    if len(parts) == 1:
        return request
    return replace(request, messages=[message for part in reversed(parts) for message in part], tools=tools)
