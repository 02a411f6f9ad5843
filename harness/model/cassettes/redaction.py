"""Hide credentials, and whatever the user names, in the requests and responses that are stored or compared."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote_plus, unquote, unquote_plus

from harness.base.redaction import (
    REDACTED,
    Redactor,
    credentials_in,
    is_credential_name,
    is_credential_parameter,
    is_random,
    redacted_text,
    redacted_value,
    url_without_keys,
    url_without_login,
)
from harness.model.cassettes.store import Interaction
from harness.model.cassettes.writing import as_utf8
from harness.settings import Settings
from harness.trace.messages import Message
from harness.trace.usage import TokenUsage
from harness.wire import (
    HttpRequest,
    HttpResponse,
    Route,
    keys_in,
    keys_in_headers,
    read_reply,
    read_request,
    route_of,
    stream_framing,
    write_reply,
)

_LINK = re.compile(r"(?<=<)[^<>]+(?=>)")


def redacted_request(request: HttpRequest, settings: Settings, route: Route | None = None) -> HttpRequest:
    """The URL and the body as a cassette would store them. It is the same object if there is nothing to hide."""
    redact = settings.redactor(*keys_in(request))
    if _may_change(request, redact):
        redact = redact.knowing(_named_in_body(request))
        request = _with_redacted_body(request, redact)
    return _with_redacted_url(request, route or route_of(request), redact)


def redacted_interactions(interactions: Sequence[Interaction], settings: Settings) -> list[Interaction]:
    """A credential that one of them names is hidden in all."""
    routes = [route_of(request) for request, _ in interactions]
    redact = settings.redactor(*(key for pair in zip(interactions, routes, strict=True) for key in _keys_of(*pair)))
    return [
        Interaction(
            _with_redacted_url(_with_redacted_body(request, redact), route, redact),
            _redacted_response(response, route, request.url, redact),
        )
        for (request, response), route in zip(interactions, routes, strict=True)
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


def _keys_of(interaction: Interaction, route: Route) -> Iterator[str]:
    request, response = interaction
    yield from keys_in(request)
    yield from _named_in_body(request)
    yield from keys_in_headers(response.headers)
    if not (framing := stream_framing(route.format, response)):
        yield from _named_in_body(response)
    elif route.kind != "model":
        yield from credentials_in(list(framing.read(response.body)))
    elif message := read_reply(route.format, response).message:
        yield from credentials_in([message.text, *(call.raw_arguments for call in message.calls)])


def _may_change(request: HttpRequest, redact: Redactor) -> bool:
    return _is_form(request) or redact.may_change(request.body.decode(errors="replace"))


def _named_in_body(message: HttpRequest | HttpResponse) -> set[str]:
    text = message.body.decode(errors="replace")
    if _is_form(message):
        return credentials_in({"form": {unquote_plus(name): value for name, value in _parameters(text)}})
    return credentials_in(text)


def _with_redacted_body(request: HttpRequest, redact: Redactor) -> HttpRequest:
    body = _redacted_body(request, redact)
    return request if body == request.body else replace(request, body=body)


def _with_redacted_url(request: HttpRequest, route: Route, redact: Redactor) -> HttpRequest:
    url = _tool_url(request.url, redact) if route.kind == "other" else _provider_url(request.url, route, redact)
    return request if url == request.url else replace(request, url=url)


def _provider_url(url: str, route: Route, redact: Redactor) -> str:
    """The base URL does not count in a replay, so any part of its path that looks like a key can go."""
    address, mark, query = url_without_keys(url, Redactor(redact.keys)).partition("?")
    segments = address.split("/")
    own = len(segments) if route.kind == "model" else address.rpartition("/v1/")[0].count("/") + 1
    segments[3:own] = [REDACTED if is_random(segment) else segment for segment in segments[3:own]]
    return "/".join(segments) + mark + query


def _tool_url(url: str, redact: Redactor) -> str:
    """A parameter that is a credential by its name alone is left out, so that a replay need not send one."""
    address, _, query = url_without_login(url).partition("?")
    kept = "&".join(pair for pair in query.split("&") if not is_credential_name(pair.partition("=")[0]))
    return _redacted_url(f"{address}?{kept}" if kept else address, redact)


def _redacted_url(url: str, redact: Redactor) -> str:
    address, mark, query = url.partition("?")
    if (hidden := redact(plain := unquote(address))) != plain:
        address = hidden
    return address + mark + _redacted_form(query, redact)


def _redacted_form(text: str, redact: Redactor) -> str:
    """A query or a form. A pair with nothing to hide keeps its spelling."""
    pairs = []
    for pair, (name, value) in zip(text.split("&"), _parameters(text), strict=True):
        is_secret = is_credential_parameter(unquote_plus(name), value)
        hidden = REDACTED if is_secret else redacted_value(value, redact)
        pairs.append(redact(pair) if hidden == value else f"{redact(name)}={quote_plus(hidden)}")
    return "&".join(pairs)


def _parameters(text: str) -> list[tuple[str, str]]:
    return [(name, unquote_plus(value)) for name, _, value in (pair.partition("=") for pair in text.split("&"))]


def _redacted_response(response: HttpResponse, route: Route, url: str, redact: Redactor) -> HttpResponse:
    headers = {name: _redacted_header(name, value, redact) for name, value in response.headers.items()}
    framing = stream_framing(route.format, response)
    if framing is None:
        return replace(response, headers=headers, body=_redacted_body(response, redact))
    if route.kind == "model" and (rewritten := _without_split_secrets(route, url, response, redact)):
        return rewritten
    body = framing.rewrite(response.body, lambda text: redacted_text(text, redact))
    return replace(response, headers=headers, body=body)


def _redacted_header(name: str, value: str, redact: Redactor) -> str:
    if name.endswith("location"):
        return _redacted_url(value, redact)
    if name == "link":
        return _LINK.sub(lambda found: _redacted_url(found[0], redact), value)
    return redact(value) if name == "content-disposition" else Redactor(redact.keys)(value)


def _without_split_secrets(route: Route, url: str, stream: HttpResponse, redact: Redactor) -> HttpResponse | None:
    """A secret in the message may be split over several events, so the stream is written anew. None if it has none."""
    reply = read_reply(route.format, stream)
    if reply.message is None or (hidden := _redacted_message(reply.message, redact)) == reply.message:
        return None
    usage = TokenUsage(reply.input_tokens or 0, reply.output_tokens or 0)
    return write_reply(read_request(route.format, route.body, url), hidden, reply_id=reply.id, usage=usage)


def _redacted_message(message: Message, redact: Redactor) -> Message:
    calls = tuple(replace(call, raw_arguments=redacted_value(call.raw_arguments, redact)) for call in message.calls)
    return replace(message, text=redacted_value(message.text, redact), calls=calls)


def _redacted_body(message: HttpRequest | HttpResponse, redact: Redactor) -> bytes:
    text = as_utf8(message.body)
    if text is None:  # the user's patterns are for text, and would match in an image by chance
        hidden = Redactor(redact.keys)(message.body.decode("latin-1"))
        return hidden.encode("latin-1")
    hidden = _redacted_form(text, redact) if _is_form(message) else redacted_text(text, redact)
    return message.body if hidden == text else hidden.encode(errors="backslashreplace")


def _is_form(message: HttpRequest | HttpResponse) -> bool:
    """urllib and curl give that content type to any body, JSON too."""
    is_declared = "x-www-form-urlencoded" in message.headers.get("content-type", "")
    return is_declared and not message.body.lstrip().startswith((b"{", b"["))
