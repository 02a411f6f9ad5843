"""Read a recorded reply: a provider's own as any log's is read, and otherwise the messages that a span lists."""

from contextlib import suppress

from harness.base.jsonvalues import Json
from harness.sources.logged.replies import NotAReply, read_logged_reply
from harness.sources.spans.content.messages import format_of, merged, read_messages
from harness.trace.messages import Message, Reply
from harness.wire import is_message
from harness.wire.fields import as_object, as_objects, as_text


def is_a_providers_reply(value: Json) -> bool:
    """A model's structured answer may have any other key, and a framework's object may have a text as `output`."""
    fields = as_object(value)
    output = fields.get("output")
    has_items = any(map(is_message, as_objects(output))) or is_message(as_object(output).get("message"))
    has_choices = any(choice.keys() & {"message", "text"} for choice in as_objects(fields.get("choices")))
    has_candidates = any("content" in candidate for candidate in as_objects(fields.get("candidates")))
    return has_items or has_choices or has_candidates or fields.keys() >= {"stop_reason", "role"}


def reply_in(value: Json) -> Reply | list[Json] | None:
    """From a value that may be a provider's whole reply, the model's messages, or its answer."""
    if value is None or value == {}:
        return None
    if is_a_providers_reply(value):
        with suppress(NotAReply):
            return read_logged_reply(value, "chat")
    fields = as_object(value)
    for inner in (value, fields.get("message"), fields.get("content"), fields.get("output")):
        entries = inner if isinstance(inner, list) else [inner]
        if entries and all(map(is_message, entries)):
            return entries
    is_a_message = not fields.keys().isdisjoint(("content", "tool_calls", "finish_reason"))
    return [{"role": "assistant", **(fields if is_a_message else {"content": value})}]


def read_listed_reply(entries: list[Json], format: str) -> Reply:
    """Several entries are choices if each has its own ending. Otherwise they are the items of one reply."""
    messages = read_messages(list(map(_as_the_models, entries)), "reply")
    said = [message for message in messages if message.role == "assistant"] or [Message("assistant", path="reply")]
    endings = [as_text(entry.get("finish_reason") or "") for entry in entries]
    are_choices = len(said) == 1 or (format in ("chat", "gemini") and all(endings))
    first, *others = said if are_choices else [merged(said)]
    return Reply(message=first, finish_reason=next(filter(None, endings), ""), _other_choices=tuple(others))


def _as_the_models(entry: Json) -> Json:
    if not isinstance(entry, dict) or "type" in entry or entry.get("role") == "tool":
        return entry
    if entry.get("role") in ("thinking", "reasoning"):
        return {"role": "assistant"}
    return entry | {"role": "model" if format_of([entry]) else "assistant"}
