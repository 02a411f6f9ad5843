"""The transport for other processes and other languages: a server on 127.0.0.1, behind a secret path."""

import os
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from io import BufferedIOBase
from urllib.parse import unquote

from harness.base.errors import ProviderError, UsageError
from harness.base.files import MAX_FILE_BYTES
from harness.base.redaction import LOOPBACK_PREFIX, REDACTED
from harness.base.serving import LocalHandler, LocalServer
from harness.model.transports.delays import waited
from harness.model.transports.handler import Forward, Respond
from harness.model.transports.upstream import fetch
from harness.wire import HttpRequest, HttpResponse, environment_for, route_of, write_error

Redirect = Callable[[HttpRequest], HttpRequest]
"""From a request whose URL is only a path, to the one that the provider should get."""

_REQUEST_LINE = re.compile(r"([A-Za-z]+) (\S+) (HTTP/1\.[01])\r?\n", re.ASCII)
_MOST_HEADERS = 200
_LONGEST_HEADER = 2**16
_HOP_HEADERS = {"host", "connection", "keep-alive", "content-length", "transfer-encoding", "accept-encoding"}
_MOST_REFUSED_BYTES = 2**20  # a body left unread resets the connection, and the refusal would be lost
_PAUSE_AFTER_A_PIECE = 0.02
_ALL_PAUSES = 0.5


class Loopback(LocalServer):
    """Serves only those who know its URL, so that no other process or web page can spend the user's key."""

    def __init__(
        self, respond: Respond, redirect: Redirect | None = None, after_reply: Callable[[], None] = lambda: None
    ) -> None:
        """`after_reply` is for work that can be done while the client reads a reply and runs its tools."""
        self.respond, self.redirect, self.after_reply = respond, redirect, after_reply
        self.secret = LOOPBACK_PREFIX + secrets.token_hex(16)
        self.closed = False
        self._forwarding = 0
        self._change = threading.Condition()
        super().__init__(_LoopbackHandler)
        self.root = f"{self.origin}/{self.secret}"
        self.url = f"{self.root}/v1"

    def environment(self, *, keeps_cloud_accounts: bool) -> dict[str, str]:
        """This process's environment, with base URLs that lead here and placeholder keys, for a subprocess."""
        exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        no_proxy = f"{exempt},127.0.0.1" if exempt else "127.0.0.1"
        environment = environment_for(self.root, os.environ, keeps_cloud_accounts=keeps_cloud_accounts)
        return environment | {"no_proxy": no_proxy, "NO_PROXY": no_proxy}

    def without_secret(self, body: bytes) -> bytes:
        """An agent may quote its base URL, in an error for instance. That is neither stored nor compared."""
        if self.secret.encode() not in body:
            return body
        body = body.replace(self.root.encode(), f"http://127.0.0.1/{REDACTED}".encode())
        return body.replace(self.secret.encode(), REDACTED.encode())

    @contextmanager
    def forwarding(self) -> Iterator[None]:
        with self._change:
            self._forwarding += 1
        try:
            yield
        finally:
            with self._change:
                self._forwarding -= 1
                self._change.notify_all()

    def drain(self) -> None:
        """Wait for the replies that are still coming: a program may exit at a stream's last event, or before it."""
        with self._change:
            self._change.wait_for(lambda: not self._forwarding)

    def close(self) -> None:
        self.closed = True
        super().close()


class _LoopbackHandler(LocalHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Loopback
    headers: dict[str, str]  # type: ignore[assignment]
    raw_requestline: bytes

    def parse_request(self) -> bool:
        """`http.server` reads headers with the `email` package, which takes about as long as answering does."""
        start = _REQUEST_LINE.fullmatch(self.raw_requestline.decode("latin-1"))
        headers = _read_headers(self.rfile) if start else None
        if start is None or headers is None:
            self._refuse(400, "the request is not valid HTTP")
            return False
        self.command, self.path, self.request_version = start.groups()
        self.headers, self.requestline = headers, ""
        is_current = self.request_version == self.protocol_version
        connection = headers.get("connection", "keep-alive" if is_current else "close")
        self.close_connection = "close" in connection.lower()
        if is_current and headers.get("expect", "").lower() == "100-continue":
            return self.handle_expect_100()
        return True

    def serve(self) -> None:
        secret, _, path = self.path.lstrip("/").partition("/")
        knows_secret = secrets.compare_digest(secret.encode(), self.server.secret.encode())
        is_authorised = knows_secret and not self.server.closed
        body = self.read_body(MAX_FILE_BYTES if is_authorised else _MOST_REFUSED_BYTES)
        if not is_authorised:
            return self._refuse(403, "this server answers only at the URL that it gave its own program, for one run")
        if body is None or ".." in unquote(path.partition("?")[0]):
            return self._refuse(400, "the request's path or length is not valid")
        headers = {name: value for name, value in self.headers.items() if name not in _HOP_HEADERS}
        request = HttpRequest(self.command, f"/{path}", headers, self.server.without_secret(body))
        request, problem = self._redirected(request)
        answer = waited(self.server.respond(request), error=ConnectionError, has_left=self.has_left)
        if answer is None:
            return self._refuse(404, f"{self.command} /{path} is not a call to a model API")
        if not isinstance(answer, Forward):
            send = self._send_in_pieces if answer.cuts else self._send
            send(answer)
            return self.server.after_reply()
        if problem:
            return self._fail(request, answer, problem)
        with self.server.forwarding():
            return self._forward(request, answer)

    do_GET = do_POST = do_DELETE = serve

    def _redirected(self, request: HttpRequest) -> tuple[HttpRequest, UsageError | None]:
        """With why it cannot be signed, if it cannot. That matters only if no script or fault answers it."""
        local = HttpRequest(request.method, f"http://127.0.0.1{request.url}", request.headers, request.body)
        try:
            return self.server.redirect(request) if self.server.redirect else local, None
        except UsageError as error:
            return local, error

    def _forward(self, request: HttpRequest, forward: Forward) -> None:
        """Pass the provider's reply on as it comes. It is recorded before the agent sees its end."""
        pieces: list[HttpResponse] = []
        try:
            for piece in fetch(replace(request, body=forward.body or request.body)):
                if not pieces:
                    with suppress(ConnectionError):
                        self._start(piece.status, piece.headers | {"transfer-encoding": "chunked"})
                pieces.append(piece)
                if piece.body:
                    self._write_chunk(piece.body)
        except (ProviderError, UsageError) as error:
            self._fail(request, forward, error, has_begun=bool(pieces))
            return
        forward.done(replace(pieces[0], body=b"".join(piece.body for piece in pieces)))
        self._write_chunk(b"")

    def _fail(self, request: HttpRequest, forward: Forward, error: Exception, *, has_begun: bool = False) -> None:
        forward.done(error)
        self.close_connection = True
        if not has_begun:
            status = 400 if isinstance(error, UsageError) else 502
            self._send(write_error(route_of(request).format, status, f"harness: {error}"))

    def _write_chunk(self, chunk: bytes) -> None:
        with suppress(ConnectionError):  # a client may leave at the last event; the reply is still recorded whole
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def _refuse(self, status: int, message: str) -> None:
        self.close_connection = True
        self._send(write_error("", status, f"harness: {message}"))

    def _send_in_pieces(self, response: HttpResponse) -> None:
        """Each is a chunk of its own, and a pause follows it, since some clients join the chunks that have arrived."""
        pieces = response.pieces()
        pause = min(_PAUSE_AFTER_A_PIECE, _ALL_PAUSES / len(pieces))
        self._start(response.status, response.headers | {"transfer-encoding": "chunked"})
        for piece in pieces:
            self._write_chunk(piece)
            threading.Event().wait(pause)  # time.sleep may be patched
        self._write_chunk(b"")

    def _send(self, response: HttpResponse) -> None:
        self._start(response.status, response.headers | {"content-length": str(len(response.body))}, response.body)

    def _start(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
        """In one write, so that the client wakes only once."""
        phrase, _ = self.responses.get(status, ("", ""))
        lines = [f"{self.protocol_version} {status} {phrase}"]
        for name, value in (headers | {"connection": "close" if self.close_connection else "keep-alive"}).items():
            lines.append(f"{name}: {' '.join(value.splitlines())}")
        self.connection.sendall("\r\n".join([*lines, "", ""]).encode("ascii", "replace") + body)


def _read_headers(stream: BufferedIOBase) -> dict[str, str] | None:
    """By their names in lower case. None if a line is no header, or if there are too many."""
    headers: dict[str, str] = {}
    for _ in range(_MOST_HEADERS):
        line = stream.readline(_LONGEST_HEADER).decode("latin-1")
        if line in ("\r\n", "\n"):
            return headers
        name, colon, value = line.partition(":")
        if not (colon and line.endswith("\n")):
            return None
        headers[name.lower()] = value.strip(" \t\r\n")
    return None
