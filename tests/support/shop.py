"""A tool's back end on loopback, written without the harness. Every charge gets a new id."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PICTURE = bytes(range(256))


class Shop(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"http://{self.host}"
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append(self.path)
        body = PICTURE if self.path == "/picture" else json.dumps({"charge": len(self.server.requests)}).encode()
        self.send_response({"/old": 302, "/missing": 404, "/down": 503}.get(self.path, 200))
        self.send_header("location", "/charges")
        self.send_header("set-cookie", "a=1")
        self.send_header("set-cookie", "b=2")
        self.send_header("content-type", "image/png" if body is PICTURE else "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass
