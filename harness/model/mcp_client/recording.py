"""MCP traffic in the test's cassette.

Each call to a recorded tool is one interaction. All else that its server answered, such as the handshake and the list
of tools, is together in one more, so that it does not count how often a client connects, lists or pings.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Set
from contextlib import AbstractAsyncContextManager
from functools import cached_property, partial
from hashlib import sha256
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject, parse
from harness.base.urls import address_of, is_among
from harness.checks.trace import Trace
from harness.model.cassettes.recorder import Recorder
from harness.model.cassettes.renewal import MCP_SERVERS
from harness.model.cassettes.store import load_cassette
from harness.model.mcp_client import versions
from harness.model.mcp_client.patches import McpConnection, McpRequest
from harness.model.mcp_client.streams import recorded, replayed
from harness.model.responder import Responder
from harness.model.transports.handler import REFUSAL_HEADER, Forward
from harness.wire.http import HttpRequest, HttpResponse, json_response

_HEADERS = {"content-type": "application/json"}
_SERVERS = HttpRequest("POST", MCP_SERVERS, _HEADERS, b"{}")
_GREETINGS = ("initialize", "server/discover")  # their parameters only describe the client


class McpRecording:
    def __init__(
        self, recorder: Recorder, responder: Responder, trace: Trace, is_recorded: Callable[[str], bool]
    ) -> None:
        self._recorder, self._responder, self._trace, self._is_recorded = recorder, responder, trace, is_recorded
        self._servers: dict[str, JsonObject] = {}
        """As the cassette holds them, by their full address."""
        self._replayed: set[str] = set()
        """The addresses of those whose replies the cassette has."""
        self._tools_of: dict[str, set[str]] = {}
        self._given: Counter[tuple[str, int]] = Counter()

    @property
    def lacks_a_server(self) -> bool:
        """Whether the agent has connected in a replay that has recorded tools, and whose cassette knows no server."""
        is_wanted = any(policy.record for policy in self._trace.settings.tools.values())
        return is_wanted and bool(self._servers) and not self._recorder.may_record and not self._stored

    def connect(self, connection: McpConnection) -> AbstractAsyncContextManager[Any]:
        address, label = _identity_of(connection.target)
        if address not in self._servers:
            self._servers[address] = self._stored_server(label) or {"server": label, "requests": []}
            if self._servers[address]["requests"]:
                self._replayed.add(address)
        if self._recorder.may_record and address not in self._replayed:
            return recorded(connection, partial(self._note, address))
        if address in self._replayed or self._is_on_a_recorded_host(address):
            note = partial(self._note, address) if self._recorder.may_record else None
            return replayed(connection, partial(self._answer, address), note)
        return connection.open()

    async def call(self, request: McpRequest, parameters: JsonObject) -> Any:
        reply = self._ask({"method": "tools/call", "params": parameters})
        if isinstance(reply, Forward):
            return await _recorded_call(request, reply)
        if "error" in reply:
            raise versions.protocol_error(reply["error"])
        return versions.from_json(request.result_type, reply["result"])

    def save(self, seen: Set[str]) -> None:
        """A server that has no recorded tool is only noted, so that a replay can tell it from the others.

        One that has shown no tool may have any that were `seen`, as when a fault kept each call from it.
        """
        tools_of, self._tools_of = self._tools_of, {}
        kept = {
            address
            for address, tools in tools_of.items()
            if self._is_on_a_recorded_host(address) or any(map(self._is_recorded, tools or seen))
        }
        is_due = kept if self._recorder.recording else kept - self._replayed
        kept |= self._replayed
        if is_due and isinstance(forward := self.ask_for_servers(), Forward):
            servers = [
                server | {"requests": list(map(_without_repeats, server["requests"])) if address in kept else []}
                for address, server in self._servers.items()
            ]
            forward.done(json_response(200, {"servers": servers}))

    def ask_for_servers(self) -> HttpResponse | Forward:
        """In a replay this files a finding if they are not there."""
        return self._responder.respond_to_tool(_SERVERS)

    @cached_property
    def _stored(self) -> list[JsonObject]:
        path = self._recorder.path
        if self._recorder.recording or not (path and path.exists()):
            return []
        if all(request.url != _SERVERS.url for request, _ in load_cassette(path)):
            return []
        answer = self.ask_for_servers()
        return list(self._document_in(answer).get("servers", ())) if isinstance(answer, HttpResponse) else []

    def _stored_server(self, label: str) -> JsonObject | None:
        """The one of this label or else, as its command or URL may have changed, the next in order."""
        free = [stored for stored in self._stored if all(stored is not taken for taken in self._servers.values())]
        return next((stored for stored in free if stored["server"] == label), free[0] if free else None)

    def _is_on_a_recorded_host(self, address: str) -> bool:
        """Then all of its tools are recorded."""
        server = address_of(address) if address.startswith("http") else None
        return server is not None and is_among(server, self._trace.settings.record_hosts)

    def _ask(self, request: JsonObject) -> JsonObject | Forward:
        """For a request that is an interaction of its own. Gives its `result` or `error`, as JSON-RPC does."""
        body = json.dumps(_key_of(request)["params"]).encode()
        answer = self._responder.respond_to_tool(HttpRequest("POST", f"mcp://{request['method']}", _HEADERS, body))
        if isinstance(answer, Forward):
            return answer
        reply = self._document_in(answer)
        if REFUSAL_HEADER in answer.headers:
            return {"error": {"code": versions.INTERNAL_ERROR, "message": reply["error"]["message"]}}
        return reply

    def _document_in(self, response: HttpResponse) -> JsonObject:
        try:
            document = parse(response.body.decode())
        except ValueError:
            document = None
        if not (isinstance(document, dict) and document.keys() & {"result", "error", "servers"}):
            raise UsageError(f"{self._recorder.path}: the reply of an MCP server is damaged; record the test again")
        return document

    def _note(self, address: str, request: JsonObject, reply: JsonObject) -> None:
        tools = self._tools_of.setdefault(address, set())
        if request["method"] == "tools/call":
            tools.add(name := request["params"]["name"])
            is_still_to_record = self._is_on_a_recorded_host(address) and not self._is_recorded(name)
            if is_still_to_record and isinstance(forward := self._ask(request), Forward):
                forward.done(json_response(200, reply))
        elif request["method"] != "ping":
            tools.update(tool["name"] for tool in reply.get("result", {}).get("tools", ()))
            entries, key = self._servers[address]["requests"], _key_of(request)
            if not (entry := next((entry for entry in entries if entry["request"] == key), None)):
                entries.append(entry := {"request": key, "replies": []})
            entry["replies"].append(reply)

    def _answer(self, address: str, request: JsonObject) -> JsonObject | None:
        """The replies to one request come in their order, and the last of them from then on."""
        if request["method"] == "ping":
            return {"result": {}}
        for index, entry in enumerate(self._servers[address]["requests"]):
            if entry["request"] == _key_of(request):
                self._given[address, index] += 1
                reply: JsonObject = entry["replies"][: self._given[address, index]][-1]
                return reply
        if request["method"] == "server/discover":  # the client then falls back on `initialize`
            return {"error": {"code": versions.METHOD_NOT_FOUND, "message": "Method not found"}}
        answer = self._ask(request) if self._is_on_a_recorded_host(address) else None
        return None if isinstance(answer, Forward) else answer


async def _recorded_call(request: McpRequest, forward: Forward) -> Any:
    try:
        result = await request.send()
    except BaseException as raised:
        error = versions.as_json(vars(raised)["error"]) if isinstance(raised, versions.protocol_errors()) else None
        is_an_answer = error and error["code"] != versions.CONNECTION_CLOSED
        forward.done(json_response(200, {"error": error}) if is_an_answer else raised)
        raise
    forward.done(json_response(200, {"result": versions.as_sent(result)}))
    return result


def _identity_of(target: Any) -> tuple[str, str]:
    """Its whole address, and a label that leaves out folders and ports. That is a hash, as there may be a key in it."""
    if hasattr(target, "command"):
        whole = repr([target.command, target.args, target.cwd, target.env])
        parts = [re.sub(r"[\d.]+(exe)?$", "", PurePath(part).name) for part in (target.command, *target.args)]
    else:
        whole, url = str(target), urlsplit(str(target))
        parts = [url.hostname or "", url.path]
    return whole, sha256(json.dumps(parts).encode()).hexdigest()[:8]


def _key_of(request: JsonObject) -> JsonObject:
    given = {} if request["method"] in _GREETINGS else request.get("params") or {}
    parameters = {key: value for key, value in given.items() if key != "_meta" and value is not None}
    return {"method": request["method"], "params": parameters}


def _without_repeats(entry: JsonObject) -> JsonObject:
    replies = list(entry["replies"])
    while len(replies) > 1 and replies[-1] == replies[-2]:
        replies.pop()
    return entry | {"replies": replies}
