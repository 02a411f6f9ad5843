"""Hide keys, and whatever the user names, in the bodies that are stored or compared."""

from dataclasses import replace

from harness.base.redaction import Redactor, redacted_json, redacted_value
from harness.model.cassettes.store import Interaction
from harness.model.cassettes.writing import as_utf8
from harness.settings import Settings
from harness.wire import (
    HttpRequest,
    HttpResponse,
    Route,
    keys_in,
    read_reply,
    read_request,
    route_of,
    stream_framing,
    write_reply,
)


def redacted_interactions(interactions: list[Interaction], settings: Settings) -> list[Interaction]:
    keys = {key for request, _ in interactions for key in keys_in(request)}
    redact = settings.redactor(*keys)
    return [
        Interaction(
            replace(request, body=_redacted_body(request.body, redact)), _redacted_response(request, response, redact)
        )
        for request, response in interactions
    ]


def _redacted_response(request: HttpRequest, response: HttpResponse, redact: Redactor) -> HttpResponse:
    route = route_of(request)
    framing = stream_framing(route.format, response)
    if framing is None:
        return replace(response, body=_redacted_body(response.body, redact))
    response = replace(response, body=framing.rewrite(response.body, lambda text: _redacted_text(text, redact)))
    return _without_split_secrets(route, request.url, response, redact) if route.kind == "model" else response


def _without_split_secrets(route: Route, url: str, stream: HttpResponse, redact: Redactor) -> HttpResponse:
    """A secret may be split over several events. Only then is the stream written anew, from its whole message."""
    reply = read_reply(route.format, stream)
    message = reply.message
    if message is None:
        return stream
    calls = tuple(replace(call, raw_arguments=redacted_value(call.raw_arguments, redact)) for call in message.calls)
    redacted = replace(message, text=redact(message.text), calls=calls)
    if redacted == message:
        return stream
    return write_reply(read_request(route.format, route.body, url), redacted, reply_id=reply.id)


def _redacted_body(body: bytes, redact: Redactor) -> bytes:
    text = as_utf8(body)
    return body if text is None else _redacted_text(text, redact).encode(errors="backslashreplace")


def _redacted_text(text: str, redact: Redactor) -> str:
    return redacted_json(text, redact) or redact(text)
