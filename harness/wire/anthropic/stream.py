"""Assemble a stream's events into one reply."""

from collections import defaultdict
from collections.abc import Iterable

from harness.base.jsonvalues import JsonObject
from harness.wire.fields import as_object, as_objects, as_text
from harness.wire.streams import BROKE_OFF

_STREAMED_FIELDS = ("text", "partial_json", "thinking", "signature")


def assemble(events: Iterable[JsonObject]) -> JsonObject:
    document: JsonObject = {}
    blocks: dict[str, JsonObject] = {}
    pieces: dict[tuple[str, str], list[str]] = defaultdict(list)
    ended = False
    for event in events:
        kind, index, delta = event.get("type"), as_text(event.get("index")), as_object(event.get("delta"))
        if kind == "content_block_delta":
            for field in delta.keys() & _STREAMED_FIELDS:
                pieces[index, field].append(as_text(delta[field]))
        elif kind == "content_block_start":
            blocks[index] = as_object(event.get("content_block"))
        elif kind == "message_start":
            document |= as_object(event.get("message"))
        elif kind == "message_delta":
            counts = {key: value for key, value in as_object(event.get("usage")).items() if value is not None}
            document |= {**delta, "usage": as_object(document.get("usage")) | counts}
        elif kind == "message_stop":
            ended = True
        elif event.get("error"):
            document["error"] = event["error"]
    for (index, field), texts in pieces.items():
        block = blocks.setdefault(index, {"type": "text"})
        block[field] = as_text(block.get(field)) + "".join(texts)
    if not (ended or document.get("stop_reason")):
        document.setdefault("error", BROKE_OFF)
    return document | {"content": [*as_objects(document.get("content")), *blocks.values()]}
