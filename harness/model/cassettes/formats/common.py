"""What a cassette keeps of each interaction, and the text that both formats share."""

from dataclasses import replace
from http.client import responses as reason_phrases

from harness.base.jsonvalues import parse
from harness.base.redaction import url_without_keys
from harness.model.cassettes.formats.scalars import as_utf8, quoted
from harness.wire import (
    HttpRequest,
    HttpResponse,
    Route,
    is_kept_for_tools,
    stored_request_headers,
    stored_response_headers,
    stream_framing,
)


def document_text(format: int, entries: str) -> str:
    """vcrpy ignores the key `harness_format`."""
    head = f"version: 1\nharness_format: {format}\ninteractions:"
    return f"{head}\n{entries}" if entries else f"{head} []\n"


def kept_of(request: HttpRequest, response: HttpResponse, route: Route) -> tuple[HttpRequest, HttpResponse]:
    """Only the headers that a client acts on, and a provider's URL without its key."""
    url, kept = request.url, stored_response_headers()
    if route.kind == "other":
        kept += sorted(name for name in response.headers if is_kept_for_tools(name) and name not in kept)
    else:
        url = url_without_keys(url)
    request = replace(request, url=url, headers=_only(stored_request_headers(), request.headers))
    response = replace(response, headers=_only(kept, response.headers))
    is_event_stream = "text/event-stream" in response.headers.get("content-type", "")
    if is_event_stream and layout_of(request, response, route) != "exact" and as_utf8(response.body):
        # the same to a client, and a literal block cannot hold "\r"
        response = replace(response, body=response.body.replace(b"\r\n", b"\n"))
    return request, response


def layout_of(request: HttpRequest, response: HttpResponse, route: Route) -> str:
    """What may change in the response's spacing: "exact" nothing, "stream" its line ends, and "document" all."""
    if route.kind == "other" and request.url.startswith("http"):
        return "exact"  # a tool may hand the text on to the model
    return "document" if stream_framing(route.format, response) is None else "stream"


def status_text(response: HttpResponse) -> str:
    return f"{{code: {response.status}, message: {quoted(reason_phrases.get(response.status, ''))}}}"


def indented_body(message: HttpRequest | HttpResponse) -> bytes:
    if "json" not in message.headers.get("content-type", "application/json"):
        return message.body
    try:
        return quoted(parse(message.body.decode()), indent=2).encode()
    except (ValueError, RecursionError):
        return message.body


def _only(names: list[str], headers: dict[str, str]) -> dict[str, str]:
    return {name: headers[name] for name in names if name in headers}
