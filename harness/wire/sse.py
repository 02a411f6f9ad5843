"""Server-sent events."""

import json
from collections.abc import Iterable, Iterator

from harness.base.jsonvalues import JsonObject
from harness.wire.fields import json_text

DONE: JsonObject = {"done": "[DONE]"}
"""Stands for the `[DONE]` line, which is not JSON."""

BROKE_OFF = "the stream broke off before its end"
_FRAGMENT_LENGTH = 8
_MOST_FRAGMENTS = 32


def read_events(text: str) -> Iterator[JsonObject]:
    """The data of each event. Comments, keep-alives and an event that was cut off are passed over."""
    for block in text.replace("\r\n", "\n").replace("\r", "\n").split("\n\n"):
        data = "\n".join([line[5:] for line in block.split("\n") if line.startswith("data:")]).strip()
        if data == "[DONE]":
            yield DONE
        elif data.startswith("{"):
            try:
                yield json.loads(data)
            except (ValueError, RecursionError):
                continue


def write_events(events: Iterable[JsonObject]) -> str:
    return "".join(map(_event_text, events))


def _event_text(event: JsonObject) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {'[DONE]' if event is DONE else json_text(event)}\n\n"


def fragments(text: str) -> list[str]:
    """Text as a model streams it: in two pieces at least, so that a client has to join them."""
    size = max(min(_FRAGMENT_LENGTH, (len(text) + 1) // 2), len(text) // _MOST_FRAGMENTS, 1)
    return [text[start : start + size] for start in range(0, len(text), size)]
