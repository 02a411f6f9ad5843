"""Assemble a stream's events into the reply that they spell out."""

from collections import defaultdict
from collections.abc import Iterable

from harness.base.jsonvalues import JsonObject
from harness.wire.fields import as_object, as_objects, as_text
from harness.wire.sse import BROKE_OFF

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
    seals: dict[str, set[str]] = defaultdict(set)
    error, ended = None, False
    for event in events:
        kind, index = as_text(event.get("type")), as_text(event.get("output_index"))
        if kind in _DELTAS:
            unfinished[index, _DELTAS[kind]].append(as_text(event.get("delta")))
        elif kind in ("response.output_item.added", "response.output_item.done"):
            items[index] = as_object(event.get("item"))
            if seal := items[index].get("encrypted_content"):
                seals[as_text(items[index].get("id"))].add(as_text(seal))
            for field in _DELTAS.values():
                if items[index].get(field):
                    unfinished.pop((index, field), None)
        elif kind == "error" or event.get("error"):
            error = event.get("error") or event
        elif "response" in event:
            document, ended = as_object(event["response"]), kind in _ENDS
    for (index, field), pieces in unfinished.items():
        items.setdefault(index, {"type": "message"})[field] = "".join(pieces)
    # Some servers leave the output out of the last event.
    output = (as_objects(document.get("output")) if ended else None) or list(items.values())
    for item in output:
        if len(seals[as_text(item.get("id"))] | {as_text(item.get("encrypted_content"))}) > 1:
            item.pop("encrypted_content", None)  # sealed anew for each event, so no one value has to come back
    error = error or document.get("error") or (None if ended else BROKE_OFF)
    return document | {"output": output, "error": error}
