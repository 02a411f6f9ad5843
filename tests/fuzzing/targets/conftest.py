import json
import socket
import threading
from contextlib import contextmanager

import pytest

from harness.base.serving import LocalHandler, LocalServer


@pytest.fixture(scope="session")
def serving():
    """`with serving(app) as url:` runs an ASGI app on loopback."""
    import uvicorn

    @contextmanager
    def serve(app):
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="critical", timeout_graceful_shutdown=1))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread.start()
            try:
                yield url
            finally:
                server.should_exit = True
                thread.join(30)

    return serve


@pytest.fixture
def answering():
    """`answering(respond)` is the URL of a server. `respond(handler, body)` gives a status and JSON."""
    servers = []

    def start(respond):
        class Handler(LocalHandler):
            def do_POST(self):
                status, answer = respond(self, self.read_body().decode())
                body = json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        servers.append(LocalServer(Handler))
        return servers[-1].origin

    yield start
    for server in servers:
        server.close()
