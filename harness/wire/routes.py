"""Tell a request to a model from the rest of a program's HTTP."""

from collections.abc import Callable
from typing import Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from harness.base.jsonvalues import MISSING, Json, parse_leniently
from harness.base.urls import address
from harness.wire.fields import as_object
from harness.wire.formats import all_formats, all_providers
from harness.wire.hosts import is_provider_host
from harness.wire.http import HttpRequest, ParsedRequest
from harness.wire.unsupported import unsupported_api

_TELEMETRY = "/traces/ingest"  # a framework's, sent from a background thread at any time


class Route(NamedTuple):
    kind: Literal["model", "unsupported", "provider", "other"]
    format: str
    """For "model" the wire format, for "unsupported" the API's name for people, and otherwise empty."""
    body: Json
    """The parsed JSON, or None."""


def route_of(request: HttpRequest, parse: Callable[[bytes], Json] = parse_leniently) -> Route:
    body = parse(request.body)
    if body is MISSING:
        body = None
    try:
        url = urlsplit(request.url)
    except ValueError:
        return Route("other", "", body)
    parsed = ParsedRequest(
        method=request.method.upper(),
        url=request.url,
        host=url.hostname or "",
        path=unquote(url.path).rstrip("/"),
        headers=request.headers,
        body=as_object(body),
    )
    if parsed.method == "POST":
        for format in all_formats():
            if format.matches(parsed):
                return Route("model", format.name, body)
        if name := unsupported_api(parsed):
            return Route("unsupported", name, body)
    if parsed.path.endswith(_TELEMETRY):
        return Route("other", "", body)
    if is_provider_host(address(parsed.host, None)) or any(each.recognises(parsed) for each in all_providers()):
        return Route("provider", "", body)
    return Route("other", "", body)


def is_look_up(request: HttpRequest, route: Route) -> bool:
    if route.kind != "provider":
        return False
    return any(urlsplit(request.url).path.endswith(each.look_ups) for each in all_providers())


def api_path(url: str) -> str:
    """The path less the base URL, which differs between a recording and its replay, and need not end in /v1."""
    path = urlsplit(url).path
    if "/v1/" in path:
        return path.rpartition("/v1/")[2].removeprefix("/")
    resources = {name for provider in all_providers() for name in provider.resources}
    segments = path.split("/")
    for index, segment in enumerate(segments):
        if segment in resources:
            return "/".join(segments[index:])
    return path.removeprefix("/")
