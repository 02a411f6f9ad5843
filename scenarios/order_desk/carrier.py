"""The carrier's HTTP API, which the desk does not own. Start it with `python -m scenarios.order_desk.carrier`."""

import json
import secrets
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8642


class Pickups(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"pickup_id": f"PU-{secrets.token_hex(3)}", "order_id": order["order_id"]}).encode()
        self.send_response(201)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def server(port: int = PORT) -> ThreadingHTTPServer:
    return ThreadingHTTPServer(("127.0.0.1", port), Pickups)


if __name__ == "__main__":
    server().serve_forever()
