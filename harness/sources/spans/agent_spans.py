"""A hosted agent has no spans of its requests, but its own span may list all that the model said and was told."""

from collections.abc import Iterator

from harness.sources.logged.values import decoded
from harness.sources.spans.span import Span
from harness.wire.fields import as_objects

_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
_STEP = 1e-4  # seconds, which only put the requests in order


def requests_within(span: Span) -> Iterator[Span]:
    """A span for each of the model's messages. If the messages cannot be read, the agent's own says why."""
    given, made = (as_objects(decoded(span.attributes.get(key))) for key in (_INPUT, _OUTPUT))
    replies = [index for index, message in enumerate(made) if message.get("role") == "assistant"]
    if not (given and replies):
        yield span._replace(id=f"{span.id}#")
        return
    for index in replies:
        if index - 1 in replies:
            continue
        end = next(later for later in range(index, len(made) + 1) if later not in replies)
        said = [message | {"finish_reason": None} for message in made[index:end]]
        start = span.start and span.start + index * _STEP
        attributes = span.attributes | {_INPUT: given + made[:index], _OUTPUT: said, "gen_ai.response.id": None}
        yield Span(span.trace, f"{span.id}#{index}", span.parent, span.name, start, start, attributes)
