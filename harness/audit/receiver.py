"""Stand in for the outside system that an agent calls back."""

import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from harness.audit.records import decoded
from harness.base.errors import ProviderError
from harness.base.jsonvalues import Json

_POLL_SECONDS = 0.01


class Receiver:
    """Takes POST and PUT on loopback, at `url` or any path under it, and answers 200."""

    def __init__(self) -> None:
        self.received: list[Json] = []
        """The body of each callback, in order of arrival: JSON where it is JSON, else text."""
        try:
            self._server = _Server(self.received)
        except OSError as error:
            raise ProviderError(f"could not listen on loopback for callbacks: {error.strerror}") from None
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, received: list[Json]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received = received


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        try:
            body = self._body()
        except ValueError:
            self.send_error(400)
            return
        self.server.received.append(decoded(body.decode("utf-8-sig", errors="replace")))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_PUT = do_POST

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline().partition(b";")[0], 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay out of the test's output."""
