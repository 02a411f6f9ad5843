"""How a span says that its work failed."""

import builtins
from functools import lru_cache
from typing import NamedTuple

from harness.sources.spans.span import Span
from harness.wire.fields import as_text

_KNOWN_BASES = (ConnectionError, TimeoutError, PermissionError, FileNotFoundError, LookupError, ValueError, TypeError)


class Failure(NamedTuple):
    type: str
    message: str

    def __str__(self) -> str:
        return ": ".join(filter(None, self))

    def as_exception(self) -> Exception:
        """One with the same name and message. Its built-in base tells the rules whether the failure is temporary."""
        return _class_named(self.type)(self.message)


def failure_of(span: Span) -> Failure | None:
    """An exception in a span whose status is OK has been dealt with."""
    raised = next((event.attributes for event in reversed(span.events) if event.name == "exception"), None)
    is_flagged = as_text(span.first("langfuse.observation.level", "gen_ai.tool.status")).lower() == "error"
    has_raised = raised is not None or bool(span.first("error.type"))
    if not (span.status == "error" or is_flagged or (has_raised and span.status != "ok")):
        return None
    details = span.attributes | (raised or {})
    kind = as_text(details.get("exception.type") or details.get("error.type")).rpartition(".")[2].strip("'>")
    message = as_text(
        details.get("exception.message") or span.status_message or span.first("langfuse.observation.status_message")
    )
    named, _, rest = message.partition(": ")
    if named == kind or (not kind and named.isidentifier() and named.endswith(("Error", "Exception"))):
        kind, message = named, rest
    return Failure(kind if kind.isidentifier() else "Error", message)


@lru_cache(maxsize=256)
def _class_named(name: str) -> type[Exception]:
    built_in = getattr(builtins, name, None)
    ancestors = built_in.__mro__ if isinstance(built_in, type) else ()
    return type(name, (next((base for base in _KNOWN_BASES if base in ancestors), Exception),), {})
