"""A marker in every place where a request can carry a credential reaches no file and no output of any command."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

AGENT = """
import json, os, sys, urllib.error, urllib.request
from harness import Executor

def marker(place):
    return "MARK" + f"ER{place}0a1b2c3d4e5f"

def log_in(user: str, password: str):
    "Log a user in."
    return {"access_token": marker("result"), "link": f"https://shop.example/?sig={marker('signed')}"}

def careless(user: str):
    "Fails, and says too much."
    raise RuntimeError(f"cannot reach postgres://app:{marker('database')}@db with {os.environ['SHOP_TOKEN']}")

CARELESS = [careless]

def ask(messages):
    schema = {"type": "object", "properties": {"user": {"type": "string"}, "password": {"type": "string"}}}
    hosted = {"type": "mcp", "authorization": marker("hosted"), "headers": {"X-Team": marker("hostedheader")}}
    body = {
        "model": "m",
        "messages": messages,
        "tools": [{"type": "function", "function": {"name": "log_in", "parameters": schema}}],
        "mcp_servers": [hosted, {"url": f"https://mcp.example?apiKey={marker('url')}"}],
        "data_sources": [{"parameters": {"authentication": {"type": "api_key", "key": marker("source")}}}],
    }
    headers = {
        "authorization": f"Bearer {os.environ['OPENAI_API_KEY']}",
        "x-gateway-token": marker("header"),
        "cookie": f"session={marker('cookie')}",
        "content-type": "application/json",
    }
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions?accessToken={marker('query')}"
    try:
        with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
            return json.load(response)["choices"][0]["message"]
    except urllib.error.HTTPError as error:
        raise RuntimeError(error.read().decode()) from None

def agent(prompt):
    known = f"ghp_{marker('shape') * 2} {marker('header')} {marker('cookie')} {marker('query')} {marker('source')}"
    messages = [{"role": "system", "content": known}, {"role": "user", "content": prompt}]
    messages.append(reply := ask(messages))
    for call in reply.get("tool_calls") or ():
        result = Executor([log_in], audit_log="out/audit.jsonl").execute("log_in", call["function"]["arguments"])
        messages.append({"role": "tool", "tool_call_id": "a wrong id", "content": json.dumps(result.data)})
    return ask(messages)["content"]

if __name__ == "__main__":
    try:
        agent(sys.argv[1])
    except RuntimeError:
        sys.exit(1)
"""
SUITE = """
import os
from leaky import agent

def test_agent(model):
    assert agent(os.environ.get("PROMPT", "hello")) == "something else"
"""
PASSWORD = "MARKERargument0a1b2c3d"
REPORTS = "--html out/{0}.html --junit out/{0}.xml --markdown out/{0}.md --report-json out/{0}.json"
RECORD = "exec --cassette out/exec.yaml --record all {reports} -- {python} leaky.py hello"
SCORE = "score cases.jsonl --tools tools.json --retries 0 {reports} --out out/"
COMMANDS = {
    "exec": [
        RECORD,
        "exec --cassette out/exec.yaml --json {reports} -- {python} leaky.py changed",
        "check out/exec.yaml {reports}",
        "cassettes show out/exec.yaml",
        "report out/2.json {reports}",
    ],
    "score": [
        SCORE + "a --cassettes out/tapes --record all --json",
        SCORE + "b --agent leaky:agent --cassettes out/agent --record all",
        SCORE + "c --outputs out/b",
        "compare out/a out/c {reports}",
    ],
    "run": ["run --harness-record=all {reports}", "run {reports}"],
    "gauntlet": ["gauntlet --tool log_in --trial parallel-calls {reports} -- {python} leaky.py hello"],
    "fuzz": ["fuzz leaky:CARELESS {reports}"],
    "doctor": ["doctor", "doctor --json"],
}
WHILE_REFUSED = [RECORD, SCORE + "a", SCORE + "b --agent leaky:agent", "run --harness-record=all {reports}", "doctor"]


class Echo(BaseHTTPRequestHandler):
    """Calls the tool with a password. In its words, and in an error, it repeats all that it was sent."""

    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        body = json.loads(sent or "{}")
        heard = [self.headers[name] or "" for name in ("authorization", "x-gateway-token", "cookie")]
        heard += [server.get("authorization", "") for server in body.get("mcp_servers", ())]
        text = f"{self.path} {' '.join(heard)}"
        function = {"name": "log_in", "arguments": json.dumps({"user": "ann", "password": PASSWORD})}
        message = {"role": "assistant", "content": text}
        if '"tool"' not in sent:
            message["tool_calls"] = [{"id": "c1", "type": "function", "function": function}]
        reply = {"choices": [{"message": message}]} if self.server.status == 200 else {"error": {"message": text}}
        data = json.dumps(reply).encode()
        self.send_response(self.server.status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.send_header("set-cookie", "id=MARKERsetcookie0a1b2c")
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def server(cli, monkeypatch):
    Path("leaky.py").write_text(AGENT)
    Path("test_leaky.py").write_text(SUITE)
    Path("pyproject.toml").write_text('[tool.harness]\ncassettes = "out/cassettes"\n')
    Path("tools.json").write_text(json.dumps([{"name": "log_in", "parameters": {"type": "object"}}]))
    expected = {"name": "log_in", "arguments": {"user": "bob", "password": PASSWORD}}
    Path("cases.jsonl").write_text(json.dumps({"id": "a", "prompt": f"I use {PASSWORD}", "expect": [expected]}))
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as echo:
        echo.status = 200
        threading.Thread(target=echo.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{echo.server_port}/MARKERpath0a1b2c3d4e/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "MARKER-of-the-provider")
        monkeypatch.setenv("OPENAI_MODEL", "m")
        monkeypatch.setenv("SHOP_TOKEN", "MARKER-of-the-shop")
        yield echo
        echo.shutdown()


def leaks(cli, forget_keys, commands):
    """Each command knows only the credentials that it has met itself."""
    texts = {}
    for number, command in enumerate(commands):
        forget_keys()
        words = command.format(reports=REPORTS.format(number), python=sys.executable).split()
        done = cli(*words, warm=words[0] == "run")
        assert done.returncode != 2, done.stdout + done.stderr
        texts[command] = done.stdout + done.stderr
        texts |= {f"{path} after {number}": path.read_text() for path in Path("out").rglob("*") if path.is_file()}
    assert any("REDACTED" in text for text in texts.values())
    found = [(where, text, text.find("MARKER")) for where, text in texts.items() if "MARKER" in text]
    return "\n".join(f"{where}: {text[max(0, at - 60) : at + 30]!r}" for where, text, at in found)


@pytest.mark.parametrize("job", COMMANDS)
def test_no_marker_is_written_or_shown(cli, forget_keys, server, job):
    found = leaks(cli, forget_keys, COMMANDS[job])
    assert not found, found
    assert Path("out/audit.jsonl").exists() == (job not in ("fuzz", "doctor"))


def test_nor_when_the_provider_refuses_and_quotes_them(cli, forget_keys, server):
    server.status = 401
    found = leaks(cli, forget_keys, WHILE_REFUSED)
    assert not found, found
