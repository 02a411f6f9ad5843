import csv
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

WEATHER = {
    "name": "weather",
    "description": "The weather in a city.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Save text, or rows as JSON Lines, in the current folder."""
    monkeypatch.chdir(tmp_path)

    def save(name, content):
        text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return name

    return save


@pytest.fixture
def read_results():
    def read(folder):
        with (Path(folder) / "results.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def cities(write):
    """Write tools.json, and cases.jsonl in which the prompt is the city to ask about."""

    def save(number):
        write("tools.json", json.dumps([WEATHER]))
        names = [f"city{n}" for n in range(number)]
        cases = [{"id": c, "prompt": c, "expect": [{"name": "weather", "arguments": {"city": c}}]} for c in names]
        return write("cases.jsonl", cases), "--tools", "tools.json"

    return save


class Provider(ThreadingHTTPServer):
    """A Chat Completions server. `answer(body)` gives a city to call `weather` with, None, or (status, headers).

    An object is the reply's choice.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.bodies = []
        self.answer = lambda body: body["messages"][-1]["content"]

    def handle_error(self, *_):
        """A client that was killed is no error here."""

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for body in self.bodies]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        answer = self.server.answer(body)
        if isinstance(answer, tuple):
            (status, headers), reply = answer, {"error": {"message": f"refused {self.headers['authorization']}"}}
        elif isinstance(answer, dict):
            status, headers, reply = 200, {}, {"choices": [answer]}
        else:
            function = {"name": "weather", "arguments": json.dumps({"city": answer})}
            calls = [{"id": "c1", "type": "function", "function": function}] if answer else None
            message = {"role": "assistant", "content": None if answer else "Hello.", "tool_calls": calls}
            status, headers = 200, {}
            reply = {"choices": [{"message": message}], "usage": {"prompt_tokens": 10, "completion_tokens": 2}}
        data = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(monkeypatch):
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_MODEL", "small")
        monkeypatch.setenv("OPENAI_API_KEY", "a-secret-for-the-test")
        yield server
        server.shutdown()
