"""Assemble a stream's events into one reply."""

from collections import defaultdict
from collections.abc import Iterable

from harness.base.jsonvalues import JsonObject
from harness.wire.fields import as_object, as_objects, as_text
from harness.wire.streams import BROKE_OFF

_ENDS = ("response.completed", "response.incomplete", "response.failed")
_DELTAS = {
    "response.function_call_arguments.delta": "arguments",
    "response.custom_tool_call_input.delta": "input",
    "response.output_text.delta": "content",
}


def assemble(events: Iterable[JsonObject]) -> JsonObject:
    document: JsonObject = {}
    items: dict[str, JsonObject] = {}
    unfinished: dict[tuple[str, str], list[str]] = defaultdict(list)
    ciphertexts: dict[str, set[str]] = defaultdict(set)
    error, ended = None, False
    for event in events:
        kind, index = as_text(event.get("type")), as_text(event.get("output_index"))
        if kind in _DELTAS:
            unfinished[index, _DELTAS[kind]].append(as_text(event.get("delta")))
        elif kind in ("response.output_item.added", "response.output_item.done"):
            items[index] = item = as_object(event.get("item"))
            if item.get("encrypted_content"):
                ciphertexts[as_text(item.get("id"))].add(as_text(item["encrypted_content"]))
            for field in _DELTAS.values():
                if item.get(field):
                    unfinished.pop((index, field), None)
        elif kind == "error" or event.get("error"):
            error = event.get("error") or event
        elif "response" in event:
            document, ended = as_object(event["response"]), kind in _ENDS
    for (index, field), pieces in unfinished.items():
        items.setdefault(index, {"type": "message"})[field] = "".join(pieces)
    output = as_objects(document.get("output"))
    if not (ended and output):  # some servers leave the output out of the last event
        output = list(items.values())
    for item in output:
        seen = ciphertexts[as_text(item.get("id"))] | {as_text(item.get("encrypted_content"))}
        if len(seen) > 1:  # encrypted anew for each event, so no one value has to come back
            item.pop("encrypted_content", None)
    error = error or document.get("error")
    if not (error or ended):
        error = BROKE_OFF
    return document | {"output": output, "error": error or None}
