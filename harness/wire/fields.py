"""Read fields that may hold anything. A value of the wrong type reads as empty, so that no reader raises."""

import json
from collections.abc import Callable
from itertools import filterfalse

import msgspec

from harness.base.jsonvalues import Json, JsonObject
from harness.trace.messages import Result, Role

json_text: Callable[[Json], str] = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode
_encode = msgspec.json.Encoder().encode


def reply_bytes(document: Json) -> bytes:
    """A reply or an event for the wire. Not for comparing, since it writes some floats otherwise than `json_text`."""
    try:
        return _encode(document)
    except (TypeError, UnicodeError):  # a subclass of str, or half a surrogate pair
        return json_text(document).encode(errors="backslashreplace")


def as_text(value: Json) -> str:
    """Text as it is, null as nothing, and any other value as JSON."""
    if isinstance(value, str):
        return value
    if type(value) is int:  # such as the index in each chunk of a stream
        return str(value)
    return "" if value is None else json_text(value)


def as_object(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def as_objects(value: Json) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first_object(value: Json) -> JsonObject:
    """The first object in a list."""
    objects = as_objects(value)
    return objects[0] if objects else {}


def as_count(value: Json) -> int | None:
    return value if isinstance(value, int) else None


def as_role(value: Json) -> Role:
    """The role of a message that is not a result."""
    if value == "assistant":
        return "assistant"
    return "system" if value in ("system", "developer") else "user"


def is_text_part(part: Json) -> bool:
    return isinstance(part, dict) and part.get("type") in ("text", "input_text", "output_text")


def content_text(content: Json) -> str:
    """The text of a message whose content is text or a list of parts."""
    if not isinstance(content, list):
        return as_text(content)
    texts = [part.get("text") if is_text_part(part) else part for part in content if _is_text(part)]
    return "".join(map(as_text, texts))


def _is_text(part: Json) -> bool:
    """LangChain logs bare strings among the parts."""
    return isinstance(part, str) or is_text_part(part)


def read_result(call_id: str, content: Json, is_error: bool | None = None) -> Result:
    """The text of a result that has no text part, such as an image or a log's own list of rows, is its JSON."""
    if isinstance(content, list) and any(map(is_text_part, content)):
        return Result(call_id, content_text(content), is_error, tuple(filterfalse(_is_text, content)))
    return Result(call_id, as_text(content), is_error)
