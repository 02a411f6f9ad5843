"""An HTTP server on 127.0.0.1, on a free port and in daemon threads."""

import selectors
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from harness.base.errors import ProviderError
from harness.base.files import MAX_FILE_BYTES
from harness.base.urls import Address

_LONGEST_SIZE_LINE = 100

_ports: set[int] = set()


def is_own_server(address: Address | None) -> bool:
    return address is not None and address.host == "localhost" and address.port in _ports


class LocalServer(ThreadingTCPServer):
    """Serves from when it is made until it is closed."""

    daemon_threads = True
    timeout = 0
    request_queue_size = 256

    def __init__(self, handler: type["LocalHandler"]) -> None:
        try:
            super().__init__(("127.0.0.1", 0), handler)
            self._alarm, self._alarm_switch = socket.socketpair()
        except OSError as error:
            raise ProviderError(f"could not listen on 127.0.0.1: {error.strerror}") from None
        self.port = self.server_address[1]
        _ports.add(self.port)
        self.origin = f"http://127.0.0.1:{self.port}"
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def close(self) -> None:
        with suppress(OSError), self._alarm_switch:  # it may be closed already
            self._alarm_switch.send(b".")
        self._listener.join()
        self.server_close()
        _ports.discard(self.port)

    def _listen(self) -> None:
        """`serve_forever` would poll for its end, which costs time both while it serves and when it is closed."""
        with self._alarm, selectors.DefaultSelector() as selector:
            selector.register(self, selectors.EVENT_READ)
            selector.register(self._alarm, selectors.EVENT_READ)
            while all(ready.fileobj is self for ready, _ in selector.select()):
                self.handle_request()


class LocalHandler(BaseHTTPRequestHandler):
    def handle(self) -> None:
        with suppress(ConnectionError):  # the client hung up, or was stopped
            super().handle()

    def has_left(self) -> bool:
        """Whether the client has hung up without waiting for its response."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            return bool(selector.select(0)) and not self.connection.recv(1, socket.MSG_PEEK)

    def read_body(self, limit: int = MAX_FILE_BYTES) -> bytes | None:
        """None where its length is not valid, or is above the limit."""
        with suppress(ValueError):
            if "chunked" in self.headers.get("transfer-encoding", "").lower():
                return self._read_chunks(limit)
            size = int(self.headers.get("content-length", 0))
            return self.rfile.read(size) if 0 <= size <= limit else None
        return None

    def _read_chunks(self, limit: int) -> bytes | None:
        body = bytearray()
        while True:
            size_in_hex, _, _ = self.rfile.readline(_LONGEST_SIZE_LINE).partition(b";")
            size = int(size_in_hex, 16)
            if not 0 <= size <= limit - len(body):
                return None
            body += self.rfile.read(size)
            self.rfile.readline(_LONGEST_SIZE_LINE)  # the line break after the chunk
            if size == 0:
                return bytes(body)

    def acknowledge(self) -> None:
        """Answer 200, with an empty JSON object."""
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, format: str, *args: Any) -> None:
        """Stay out of the test's output."""
