"""Hide keys, and whatever the user names, in the bodies that are stored or compared."""

import re
from dataclasses import replace
from typing import TypeVar

from harness.base.redaction import Redactor, redacted_json, redacted_value
from harness.model.cassettes.store import Interaction
from harness.settings import Settings
from harness.wire import HttpRequest, HttpResponse, read_reply, read_request, route_of, write_reply

_Http = TypeVar("_Http", HttpRequest, HttpResponse)
_EVENT_DATA = re.compile(r"^(data: ?)(.*?)(?=\r?$)", re.MULTILINE)
_KEY_HEADERS = ("authorization", "x-api-key", "api-key")


def redacted_interactions(interactions: list[Interaction], settings: Settings) -> list[Interaction]:
    headers = [request.headers.get(name, "") for request, _ in interactions for name in _KEY_HEADERS]
    redact = settings.redactor(*{header.removeprefix("Bearer ") for header in headers})
    return [
        Interaction(_redacted(request, redact), _redacted_reply(request, _redacted(response, redact), redact))
        for request, response in interactions
    ]


def _redacted(message: _Http, redact: Redactor) -> _Http:
    try:
        text = message.body.decode()
    except UnicodeDecodeError:
        return message
    if "event-stream" in message.headers.get("content-type", ""):
        text = _EVENT_DATA.sub(lambda line: line[1] + (redacted_json(line[2], redact) or line[2]), text)
    else:
        text = redacted_json(text, redact) or redact(text)
    return replace(message, body=text.encode(errors="backslashreplace"))


def _redacted_reply(request: HttpRequest, response: HttpResponse, redact: Redactor) -> HttpResponse:
    """A stream may spell a secret out over several events. Only then is it written anew, from its whole message."""
    route = route_of(request)
    if route.kind != "model" or "event-stream" not in response.headers.get("content-type", ""):
        return response
    reply = read_reply(route.format, response)
    if not (said := reply.message):
        return response
    calls = tuple(replace(call, raw_arguments=redacted_value(call.raw_arguments, redact)) for call in said.calls)
    hidden = replace(said, text=redact(said.text), calls=calls)
    return (
        response if hidden == said else write_reply(read_request(route.format, route.body), hidden, reply_id=reply.id)
    )
