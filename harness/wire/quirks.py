"""The odd things that real servers do, under the names by which a script asks for them."""

from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.text import unknown
from harness.trace.messages import Request
from harness.wire.formats import format_named


class Quirk(NamedTuple):
    description: str
    needs_stream: bool = False


QUIRKS = {
    "stop-with-calls": Quirk('a reply that holds calls ends with finish_reason "stop"'),
    "index-zero": Quirk("parallel calls are all streamed at index 0", needs_stream=True),
    "fresh-ids": Quirk("each fragment of a call has a new id", needs_stream=True),
    "repeated-name": Quirk("each fragment of a call repeats its name", needs_stream=True),
    "split-name": Quirk("a call's name arrives in two pieces", needs_stream=True),
    "doubled-index": Quirk("a call's first chunk holds two entries with one index", needs_stream=True),
    "thought-signature": Quirk("the first call carries a signature that must come back"),
    "reasoning-content": Quirk("the message carries reasoning_content that must come back"),
    "reasoning-item": Quirk("a reasoning item or thinking block comes first, and must come back"),
    "dropped-stream": Quirk("the stream stops inside the last call's arguments, or the text", needs_stream=True),
    "split-character": Quirk("the body arrives in chunks that end inside its non-ASCII characters"),
}
_OF_EVERY_FORMAT = {"split-character"}


def format_has_quirk(format: str, name: str) -> bool:
    return name in _OF_EVERY_FORMAT or name in format_named(format).quirks


def quirk_applies(name: str, request: Request) -> bool:
    if name not in QUIRKS:
        raise UsageError(unknown("quirk", name, QUIRKS))
    return format_has_quirk(request.format, name) and (request.stream or not QUIRKS[name].needs_stream)
