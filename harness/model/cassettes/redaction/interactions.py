"""Hide credentials, and whatever the user names, in the requests and responses that are stored or compared."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote_plus

from harness.base.jsonvalues import parse_quickly
from harness.base.redaction import (
    Credential,
    Redactor,
    credentials_in,
    credentials_in_form,
    credentials_in_headers,
    credentials_in_url,
    is_token_like,
    provider_url,
    redacted_form,
    redacted_header,
    redacted_text,
    tool_url,
)
from harness.model.cassettes.formats.scalars import as_utf8
from harness.model.cassettes.redaction.streams import contents_of, hide_split_secrets
from harness.model.cassettes.store import Interaction
from harness.settings import Settings
from harness.wire import (
    HttpRequest,
    HttpResponse,
    Route,
    keys_in,
    read_reply,
    route_of,
    stream_framing,
    with_whole_texts,
)

_REFUSALS = (400, 401, 403)


def redacted_request(request: HttpRequest, settings: Settings, route: Route | None = None) -> HttpRequest:
    """The URL and the body as a cassette would store them. It is the same object if there is nothing to hide."""
    route = route or route_of(request)
    return _redacted_request(request, route, _redactor(settings, _credentials_of_request(request, route)))


def redacted_interactions(
    interactions: Sequence[Interaction], settings: Settings, keys: Iterable[str] = ()
) -> list[Interaction]:
    """A credential that one of them names is hidden in all, and so are the `keys`."""
    routed = [(request, response, route_of(request)) for request, response in interactions]
    redact = _redactor(settings, [*map(Credential, keys), *(one for each in routed for one in _credentials_of(*each))])
    return [
        Interaction(_redacted_request(request, route, redact), _redacted_response(response, route, redact))
        for request, response, route in routed
    ]


def tools_given_hidden_values(recorded: Sequence[Interaction], stored: Sequence[Interaction]) -> list[str]:
    """The tools whose arguments, in a reply of the model, lost a value on the way from `recorded` to `stored`."""
    names: dict[str, None] = {}
    for (request, live), (_, hidden) in zip(recorded, stored, strict=True):
        if live.body == hidden.body or (route := route_of(request)).kind != "model":
            continue
        before, after = (read_reply(route.format, response).message for response in (live, hidden))
        if before and after:
            pairs = zip(before.calls, after.calls, strict=False)
            names.update({new.name: None for old, new in pairs if old.arguments != new.arguments})
    return list(names)


def _redactor(settings: Settings, credentials: Iterable[Credential]) -> Redactor:
    """What a cassette holds must not depend on the tests that ran before."""
    return replace(settings.redactor(), remembers=False).knowing(credentials)


def _credentials_of(request: HttpRequest, response: HttpResponse, route: Route) -> Iterator[Credential]:
    yield from _credentials_of_request(request, route)
    if response.status in _REFUSALS:  # which may quote the key
        yield from (Credential(value, "likely") for value, _ in credentials_in_url(request.url))
    yield from credentials_in_headers(response.headers)
    if framing := stream_framing(route.format, response):
        events = list(framing.read(response.body))
        yield from credentials_in(events if route.kind == "other" else contents_of(events))
    else:
        yield from _credentials_in_body(response)


def _credentials_of_request(request: HttpRequest, route: Route) -> Iterator[Credential]:
    yield from map(Credential, keys_in(request, is_for_provider=route.kind != "other"))
    yield from credentials_in_headers(request.headers)
    yield from credentials_in_url(request.url)
    yield from _credentials_in_body(_with_whole_texts(request, route) or request)


def _credentials_in_body(message: HttpRequest | HttpResponse) -> set[Credential]:
    text = message.body.decode(errors="replace")
    if not _is_form(message):
        return credentials_in(text)
    within_values = credentials_in([unquote_plus(pair.partition("=")[2]) for pair in text.split("&")])
    return within_values | {one for one in credentials_in_form(text) if is_token_like(one.value)}


def _redacted_request(request: HttpRequest, route: Route, redact: Redactor) -> HttpRequest:
    if route.kind == "other":
        url = tool_url(request.url, redact)
    else:
        url = provider_url(request.url, redact, asks_model=route.kind == "model")
    body = _redacted_body(request, redact)
    if whole := _with_whole_texts(request, route):  # a secret may be split between the pieces
        hidden = _redacted_body(whole, redact)
        if parse_quickly(hidden) != with_whole_texts(route.format, parse_quickly(body)):
            body = hidden
    return request if (url, body) == (request.url, request.body) else replace(request, url=url, body=body)


def _with_whole_texts(request: HttpRequest, route: Route) -> HttpRequest | None:
    """None unless it quotes a streamed reply piece by piece."""
    if route.kind != "model" or (whole := with_whole_texts(route.format, route.body)) == route.body:
        return None
    return replace(request, body=json.dumps(whole, ensure_ascii=False).encode(errors="backslashreplace"))


def _redacted_response(response: HttpResponse, route: Route, redact: Redactor) -> HttpResponse:
    headers = {name: redacted_header(name, value, redact) for name, value in response.headers.items()}
    framing = stream_framing(route.format, response)
    if framing is None:
        return replace(response, headers=headers, body=_redacted_body(response, redact))
    body = response.body
    if route.kind != "other" and hide_split_secrets(events := list(framing.read(body)), redact):
        body = framing.write(events)
    return replace(response, headers=headers, body=framing.rewrite(body, lambda text: redacted_text(text, redact)))


def _redacted_body(message: HttpRequest | HttpResponse, redact: Redactor) -> bytes:
    text = as_utf8(message.body)
    if text is None:  # the user's patterns are for text, and would match in an image by chance
        hidden = Redactor(redact.keys)(message.body.decode("latin-1"))
        return hidden.encode("latin-1")
    hidden = redacted_form(text, redact) if _is_form(message) else redacted_text(text, redact)
    return message.body if hidden == text else hidden.encode(errors="backslashreplace")


def _is_form(message: HttpRequest | HttpResponse) -> bool:
    """urllib and curl give that content type to any body, JSON too."""
    is_declared = "x-www-form-urlencoded" in message.headers.get("content-type", "")
    return is_declared and not message.body.lstrip().startswith((b"{", b"["))
