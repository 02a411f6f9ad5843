"""A span and an event, whichever export they came in."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from harness.base.jsonvalues import Json, JsonObject
from harness.sources.logged.values import first_not_null

SpanStatus = Literal["unset", "ok", "error"]


class Event(NamedTuple):
    """An event of a span, or a log record that names its span."""

    name: str
    attributes: JsonObject
    body: Json = None
    time: float | None = None
    trace: str = ""
    span: str = ""


class Span(NamedTuple):
    trace: str
    id: str
    parent: str
    name: str
    start: float | None
    """In seconds since the epoch."""
    end: float | None
    attributes: JsonObject
    events: Sequence[Event] = ()
    status: SpanStatus = "unset"
    status_message: str = ""
    has_dropped_attributes: bool = False
    """Whether the export says so. The console's form does not."""

    def first(self, *keys: str) -> Json:
        """The value of the first of these attributes that it has, or None."""
        return first_not_null(self.attributes, *keys)
