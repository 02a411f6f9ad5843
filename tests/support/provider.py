"""A stand-in for a real provider on loopback, written without the harness. It asks for one order, then reports it."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        self.requests = []
        self.statuses = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


def reply_to(path, body):
    if "embeddings" in path:
        return {"object": "list", "model": "e", "data": [{"object": "embedding", "index": 0, "embedding": [0.5]}]}
    if "chat/completions" not in path:
        return {"weather": "fine"}
    if body["messages"][-1]["role"] == "tool":
        message = {"role": "assistant", "content": "已发货: it has shipped."}
    else:
        function = {"name": "get_order", "arguments": '{"order_id": "A1"}'}
        message = {"role": "assistant", "tool_calls": [{"id": "call_real", "type": "function", "function": function}]}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        self.server.requests.append((self.path, {name.lower(): value for name, value in self.headers.items()}, body))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        data = json.dumps(reply_to(self.path, body) if status == 200 else {"error": {"message": "no"}}).encode()
        self.send_response(status)
        if "gzip" in self.headers.get("accept-encoding", ""):
            data = gzip.compress(data)
            self.send_header("content-encoding", "gzip")
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.send_header("set-cookie", "session=cookie-secret")
        self.send_header("openai-organization", "tenant-secret")
        self.send_header("retry-after-ms", "2")
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_):
        pass
