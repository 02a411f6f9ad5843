"""One small, sound file of each kind that the harness reads, and a command that reads it."""

import json
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import yaml

from harness.model.cassettes.formats.format_1 import cassette_text
from harness.wire import HttpRequest, HttpResponse
from tests.wire.samples import one_round, said

TESTS = Path(__file__).parent.parent
SCHEMA = {"type": "object", "properties": {"order": {"type": "integer", "minimum": 1}}, "required": ["order"]}
TOOLS = [{"name": "get_order", "description": "Look up the state of one order by its number.", "parameters": SCHEMA}]
CALL = {"name": "get_order", "arguments": {"order": 7}}
CASES = [
    {"id": "a", "prompt": "Où est la commande 7 ?", "expect": [CALL], "tags": ["easy"], "ordered": True},
    {"id": "b", "prompt": "Hello, there", "expect": []},
]
OUTPUTS = [
    {"id": "a", "tool_calls": [CALL], "trial": 1, "latency": 0.5, "input_tokens": 9},
    {"id": "b", "tool_calls": []},
]
SUITE = {"cases": CASES, "tools": TOOLS, "model": ["m"], "system": "Be brief.", "repeats": 1}
SCRIPT = [{"when": "Where", "then": [[CALL | {"id": "c1"}], {"say": "Expédiée."}]}]
TURN = {"user": "Where?", "script": SCRIPT, "expect": {"calls": [CALL], "answer": "Expédiée", "at_most": 2}}
SCENARIOS = {"agent": "desk:chat", "scenarios": [{"name": "one order", "turns": [TURN]}]}
CONTRACT = {"required": ["state"], "schema": {"type": "object"}, "fields": {"status": "state"}, "max_bytes": 999}
OPERATION = {
    "operationId": "get_order",
    "parameters": [{"name": "order", "in": "query", "schema": {"type": "integer"}}],
}
OPENAPI = {"openapi": "3.1.0", "paths": {"/orders": {"get": OPERATION}}}
LOG = [one_round(format, result='{"state": "ok"}', tools=TOOLS) for format in ("chat", "responses", "anthropic")]
SETTINGS = """[tool.harness]
contract = ["state"]
redact = ['pin-\\d+']

[tool.harness.rules]
receipt-shape = "warning"

[tool.harness.tools.get_order]
retries = 2
"""
DESK = """
import http.client, json, os

def dispatch(name, text):
    return {"status": "failed", "error": {"code": "INVALID_ARGUMENTS", "message": "no"}}

def chat(prompt, url=None):
    _, _, host, path = (url or os.environ["OPENAI_BASE_URL"]).split("/", 3)
    messages = [{"role": "user", "content": prompt}]
    for _ in range(3):
        connection = http.client.HTTPConnection(host)
        body = json.dumps({"model": "m", "messages": messages})
        connection.request("POST", f"/{path}/chat/completions", body, {"content-type": "application/json"})
        reply = json.load(connection.getresponse())["choices"][0]["message"]
        connection.close()
        if not reply.get("tool_calls"):
            return reply["content"]
        messages += [reply, *({"role": "tool", "tool_call_id": c["id"], "content": "ok"} for c in reply["tool_calls"])]

if __name__ == "__main__":
    print(chat("Where?"))
"""


def as_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def as_json(document):
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def as_yaml(document):
    return yaml.safe_dump(json.loads(json.dumps(document)), allow_unicode=True, sort_keys=False)


def frozen(name):
    return (TESTS / name).read_text(encoding="utf-8")


def _exchange():
    headers, body = {"content-type": "application/json"}, {"model": "m", "messages": [said("user", "Where?")]}
    reply = {"id": "r", "choices": [{"index": 0, "message": said("assistant", "Expédiée."), "finish_reason": "stop"}]}
    request = HttpRequest("POST", "http://127.0.0.1/v1/chat/completions", headers, json.dumps(body).encode())
    return request, HttpResponse(200, headers, json.dumps(reply).encode())


class Reader(NamedTuple):
    file: str
    text: str
    command: str
    """URL stands for a server on loopback, and AGENT for a program that asks about one order."""

    def words(self, url):
        special = {"URL": [url], "AGENT": [sys.executable, "-S", "desk.py"]}
        return [word for written in self.command.split() for word in special.get(written, [written])]


SCORE = "score cases.jsonl --outputs outputs.jsonl"
COMPARE = "compare run run --variants old new"
CASSETTE = cassette_text([_exchange()])
READERS = {
    "log": Reader("log.jsonl", as_lines(LOG), "check log.jsonl"),
    "check --tools": Reader("tools.json", as_json(TOOLS), "check log.jsonl --tools tools.json"),
    "contract": Reader("contract.yaml", as_yaml(CONTRACT), "check log.jsonl --contract contract.yaml"),
    "audit log": Reader("audit.jsonl", frozen("promises/audit_1.jsonl"), "check --audit audit.jsonl"),
    "check a cassette": Reader("tape.yaml", CASSETTE, "check tape.yaml"),
    "show a cassette": Reader("tape.yaml", CASSETTE, "cassettes show tape.yaml"),
    "exec --cassette": Reader("tape.yaml", CASSETTE, "exec --cassette tape.yaml -- AGENT"),
    "exec --script": Reader("script.yaml", as_yaml(SCRIPT), "exec --script script.yaml -- AGENT"),
    "JSON script": Reader("script.json", as_json(SCRIPT), "exec --script script.json -- AGENT"),
    "cases": Reader("cases.jsonl", as_lines(CASES), SCORE),
    "outputs": Reader("outputs.jsonl", as_lines(OUTPUTS), SCORE),
    "score --tools": Reader("tools.json", as_json(TOOLS), SCORE + " --tools tools.json"),
    "suite": Reader("suite.yaml", as_yaml(SUITE), "score suite.yaml --outputs outputs.jsonl"),
    "samples": Reader("run/samples.jsonl", frozen("scoring/frozen_run/samples.jsonl"), COMPARE),
    "summary": Reader("run/summary.json", frozen("scoring/frozen_run/summary.json"), COMPARE),
    "lint": Reader("tools.json", as_json(TOOLS), "lint tools.json"),
    "fuzz --tools": Reader("tools.json", as_json(TOOLS), "fuzz desk:dispatch --tools tools.json --examples 1"),
    "OpenAPI": Reader("api.yaml", as_yaml(OPENAPI), "fuzz --openapi api.yaml --base-url URL --examples 1"),
    "report": Reader("saved.json", frozen("reports/frozen_report.json"), "report saved.json"),
    "settings": Reader("pyproject.toml", SETTINGS, "check log.jsonl"),
    "scenario": Reader("a.scenario.yaml", as_yaml(SCENARIOS), "run a.scenario.yaml -q -p no:cacheprovider"),
}


def lay_out(folder):
    shutil.copytree(TESTS / "scoring/frozen_run", folder / "run", dirs_exist_ok=True)
    (folder / "desk.py").write_text(DESK, encoding="utf-8")
    for reader in READERS.values():
        (folder / reader.file).write_text(reader.text, encoding="utf-8")
    (folder / "pyproject.toml").write_text("[tool.harness]\n", encoding="utf-8")
