"""The odd things that real servers do, under the names by which a script asks for them."""

from base64 import b64encode
from hashlib import sha256
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.text import unknown
from harness.trace.messages import Request
from harness.wire.fields import as_object


class Quirk(NamedTuple):
    formats: tuple[str, ...]
    needs_stream: bool
    description: str


QUIRKS = {
    "stop-with-calls": Quirk(("chat",), False, 'a reply that holds calls ends with finish_reason "stop"'),
    "index-zero": Quirk(("chat",), True, "parallel calls are all streamed at index 0"),
    "fresh-ids": Quirk(("chat",), True, "each fragment of a call has a new id"),
    "repeated-name": Quirk(("chat",), True, "each fragment of a call repeats its name"),
    "split-name": Quirk(("chat",), True, "a call's name arrives in two pieces"),
    "doubled-index": Quirk(("chat",), True, "a call's first chunk holds two entries with one index"),
    "thought-signature": Quirk(("chat",), False, "the first call carries a signature that must come back"),
    "reasoning-content": Quirk(("chat",), False, "the message carries reasoning_content that must come back"),
    "reasoning-item": Quirk(
        ("responses", "anthropic"), False, "a reasoning item or thinking block comes first, and must come back"
    ),
    "dropped-stream": Quirk(
        ("chat", "responses", "anthropic"), True, "the stream stops inside the last call's arguments, or the text"
    ),
}


def quirk_applies(name: str, request: Request) -> bool:
    if name not in QUIRKS:
        raise UsageError(unknown("quirk", name, QUIRKS))
    quirk = QUIRKS[name]
    return request.format in quirk.formats and (request.stream or not quirk.needs_stream)


def carries_any_arguments(request: Request) -> bool:
    """Whether a reply can hold arguments that are not a JSON object."""
    return request.stream or request.format != "anthropic"


def most_calls(request: Request) -> int | None:
    """How many calls the request allows in one reply: 0, 1, or None for any number."""
    body = as_object(request.raw)
    choice = as_object(body.get("tool_choice"))
    if "none" in (body.get("tool_choice"), choice.get("type")):
        return 0
    return 1 if body.get("parallel_tool_calls") is False or choice.get("disable_parallel_tool_use") else None


def thought_for(reply_id: str) -> str:
    return f"Let me work out the next step ({reply_id})."


def signature_for(reply_id: str) -> str:
    return b64encode(sha256(reply_id.encode()).digest()).decode()
