"""The text of format 1, in which every request stands whole."""

from collections.abc import Iterable

from harness.model.cassettes.formats.common import document_text, indented_body, kept_of, layout_of, status_text
from harness.model.cassettes.formats.scalars import body_scalar, quoted
from harness.wire import (
    HttpRequest,
    HttpResponse,
    route_of,
)


def cassette_text(interactions: Iterable[tuple[HttpRequest, HttpResponse]]) -> str:
    return document_text(1, "".join(_entry_text(request, response) for request, response in interactions))


def _entry_text(request: HttpRequest, response: HttpResponse) -> str:
    route = route_of(request)
    request, response = kept_of(request, response, route)
    layout = layout_of(request, response, route)
    reply = indented_body(response) if layout == "document" else response.body
    return (
        f"- request:\n"
        f"    method: {quoted(request.method)}\n"
        f"    uri: {quoted(request.url)}\n"
        f"    headers:{_headers_text(request.headers)}\n"
        f"    body: {body_scalar(indented_body(request), ' ' * 6) if request.body else 'null'}\n"
        f"  response:\n"
        f"    headers:{_headers_text(response.headers)}\n"
        f"    body:\n"
        f"      string: {body_scalar(reply, ' ' * 8, is_stream=layout == 'stream')}\n"
        f"    status: {status_text(response)}\n"
    )


def _headers_text(headers: dict[str, str]) -> str:
    return "".join(f"\n      {name}: [{quoted(value)}]" for name, value in headers.items()) or " {}"
