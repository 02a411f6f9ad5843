"""Hide keys, and whatever the user names, in the bodies that are stored or compared."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from harness.base.jsonvalues import Json
from harness.base.secrets import REDACTED, key_redactor
from harness.cassettes.store import Interaction
from harness.settings import Settings
from harness.wire import HttpRequest, HttpResponse, read_reply, read_request, route_of, write_reply

Redactor = Callable[[str], str]
_Http = TypeVar("_Http", HttpRequest, HttpResponse)
_EVENT_DATA = re.compile(r"^(data: ?)(.*?)(?=\r?$)", re.MULTILINE)
_KEY_HEADERS = ("authorization", "x-api-key", "api-key")


def redactor_for(settings: Settings, *keys: str) -> Redactor:
    hide_keys, custom = key_redactor(*keys), settings.redactor()
    if not (settings.redact or custom):
        return hide_keys

    def redact(text: str) -> str:
        for pattern in settings.redact:
            text = pattern.sub(REDACTED, text)
        return hide_keys(custom(text) if custom else text)

    return redact


def map_text(value: Json, change: Callable[[str], str]) -> Json:
    """The value with every string changed, at any depth."""
    if isinstance(value, dict):
        return {key: map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def redacted_value(value: Json, redact: Redactor) -> Json:
    """Arguments and results are JSON inside a string, where an escape such as `\\u5f20` must not hide a secret."""

    def change(text: str) -> str:
        if "\\" in text and text.startswith(("{", "[")):
            text = _redacted_json(text, redact) or text
        return redact(text)

    return map_text(value, change)


def redacted_interactions(interactions: list[Interaction], settings: Settings) -> list[Interaction]:
    headers = [request.headers.get(name, "") for request, _ in interactions for name in _KEY_HEADERS]
    redact = redactor_for(settings, *{header.removeprefix("Bearer ") for header in headers})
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
        text = _EVENT_DATA.sub(lambda line: line[1] + (_redacted_json(line[2], redact) or line[2]), text)
    else:
        text = _redacted_json(text, redact) or redact(text)
    return replace(message, body=text.encode(errors="backslashreplace"))


def _redacted_json(text: str, redact: Redactor) -> str | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    hidden = redacted_value(value, redact)
    return text if hidden == value else json.dumps(hidden, ensure_ascii=False)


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
