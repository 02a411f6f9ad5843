"""Values as loggers keep them: objects inside text, one field under many names, and times in any unit."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from harness.base.jsonvalues import Json, JsonObject, parse
from harness.sources.logged.printed_objects import restored
from harness.wire.fields import as_object

SESSION_KEYS = ("session_id", "conversation_id", "thread_id")

_LATEST_SECONDS = 1e11  # a larger number counts in a smaller unit


def is_json_text(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(("{", "["))


def decoded(value: Json) -> Json:
    """The object or list that a text holds as JSON, or as the repr of an SDK's object. Otherwise the value itself."""
    if not isinstance(value, str):
        return value
    if is_json_text(value):
        with suppress(ValueError):
            return parse(value)
    return restored(value)


def object_in(value: Json) -> JsonObject:
    return as_object(decoded(value))


def first_of(holder: JsonObject, keys: Iterable[str]) -> Json:
    """The first of their values that is neither null nor empty."""
    return next(filter(None, map(holder.get, keys)), None)


def first_not_null(holder: JsonObject, *keys: str) -> Json:
    """For fields in which an empty value means something, such as a result's text."""
    for key in keys:
        if (value := holder.get(key)) is not None:
            return value
    return None


def seconds(value: Json) -> float | None:
    """Since the epoch, from a number of seconds or of a smaller unit, or from ISO text, which is UTC by default."""
    if isinstance(value, int | float) and 0 < value < _LATEST_SECONDS**2:
        while value > _LATEST_SECONDS:
            value /= 1000
        return float(value)
    try:
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (TypeError, ValueError, OverflowError):
        return None
