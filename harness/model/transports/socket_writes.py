"""A client that is not patched may ask a model at an address that no setting names. What it writes gives it away."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from harness.base.patches import wrapped
from harness.base.urls import address_of
from harness.model.transports.outgoing import current_outgoing
from harness.model.transports.sockets import check_connection
from harness.wire import HttpRequest, route_of

_LIKELY_PATHS = ("/v1/responses", ":generateContent")
_WRITES = ((socket.socket, "send"), (socket.socket, "sendall"), (ssl.SSLSocket, "send"), (ssl.SSLObject, "write"))


@contextmanager
def guarded_writes() -> Iterator[None]:
    with ExitStack() as patches:
        for owner, name in _WRITES:
            patches.enter_context(wrapped(owner, name, _checked))
        yield


def _checked(write: Any) -> Any:
    def checked_write(connection: Any, data: Any, *more: Any, **keywords: Any) -> Any:
        is_bytes = isinstance(data, bytes | bytearray | memoryview)
        if is_bytes and data[:5] == b"POST " and current_outgoing() is None:
            request = _request_in(bytes(data))
            if _is_for_a_model(request) and (server := address_of(request.url)):
                check_connection(server, asks_a_model=True)
        return write(connection, data, *more, **keywords)

    return checked_write


def _is_for_a_model(request: HttpRequest) -> bool:
    """The body often comes in a later write. Then the path must tell, even where a tool could have the same."""
    return route_of(request).kind != "other" or (not request.body and request.url.endswith(_LIKELY_PATHS))


def _request_in(data: bytes) -> HttpRequest:
    """As much of it as this first write holds."""
    head, _, body = data.partition(b"\r\n\r\n")
    first_line, *lines = head.decode("latin-1").split("\r\n")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    target = first_line.split(" ")[1]
    url = f"http://{headers.get('host', '')}{target}" if target.startswith("/") else target
    return HttpRequest("POST", url, headers, body)
