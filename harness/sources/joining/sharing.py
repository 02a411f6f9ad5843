"""Each request repeats the one before it. Holding what repeats only once keeps a long conversation's memory linear."""

from harness.base.jsonvalues import Json
from harness.trace.messages import Request


def share(request: Request, earlier: Request) -> float:
    """Use the earlier request's objects where they are equal. Returns the fraction of its messages that are used."""
    shared = 0
    for index, (ours, theirs) in enumerate(zip(request.messages, earlier.messages, strict=False)):
        if ours == theirs and ours.raw == theirs.raw:
            request.messages[index] = theirs
            shared += 1
    if request.tools == earlier.tools:
        request.tools = earlier.tools
    if isinstance(request.raw, dict) and isinstance(earlier.raw, dict):
        request.raw = {key: _shared(value, earlier.raw.get(key)) for key, value in request.raw.items()}
    return shared / max(len(earlier.messages), 1)


def _shared(ours: Json, theirs: Json) -> Json:
    if ours == theirs:
        return theirs
    if isinstance(ours, list) and isinstance(theirs, list):
        return [old if new == old else new for new, old in zip(ours, theirs, strict=False)] + ours[len(theirs) :]
    return ours
