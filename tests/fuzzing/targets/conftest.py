import socket
import threading
from contextlib import contextmanager

import pytest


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
