"""One Model's MCP tools. A call to a watched one is a Run of the Watcher, as a function's is."""

import inspect
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, ExitStack
from functools import partial
from typing import Any

from harness.base.jsonvalues import MISSING, JsonObject
from harness.base.redaction import REDACTED
from harness.base.snapshots import snapshot
from harness.checks.findings import Finding
from harness.checks.trace import Trace
from harness.model.aside import is_set_aside
from harness.model.cassettes.recorder import Recorder
from harness.model.mcp_client import versions
from harness.model.mcp_client.names import check_names, renamed_tools
from harness.model.mcp_client.patches import McpConnection, McpRequest, listening
from harness.model.mcp_client.recording import McpRecording
from harness.model.mcp_client.results import McpToolError, error_result, result_with, texts_in, values_in
from harness.model.origins import inside
from harness.model.responder import Responder
from harness.model.transports.owners import Owner
from harness.model.watching.watcher import Watcher
from harness.trace.steps import Run


class InputRequired(Exception):
    """The server asks the user something, and the call will be sent again."""


class McpTools:
    def __init__(self, watcher: Watcher, trace: Trace, recorder: Recorder, responder: Responder, owner: Owner) -> None:
        self.owner = owner
        self._watcher, self._trace = watcher, trace
        self._is_recorded = partial(_is_recorded, watcher, trace)  # a method would make a cycle
        self._recording = McpRecording(recorder, responder, trace, self._is_recorded)
        self._served: set[str] = set()
        """The names that a server has listed, or that a client has called."""
        self._has_been_answered = False
        self._made: list[Any] = []
        self._undo = ExitStack()

    def listen(self) -> None:
        """Until `close`, also where the Model does not intercept."""
        self._undo.enter_context(listening(self))

    def close(self) -> None:
        self._undo.close()

    def connect(self, connection: McpConnection) -> AbstractAsyncContextManager[Any]:
        return self._recording.connect(connection)

    def has_made(self, result: Any) -> bool:
        return any(result is made for made in self._made)

    async def answer(self, request: McpRequest) -> Any:
        method = getattr(getattr(request.request, "root", request.request), "method", None)
        if method != "tools/call":
            result = await request.send()
            self._has_been_answered = True
            if method == "tools/list":
                self._served.update(tool.name for tool in getattr(result, "tools", ()))
            return result
        parameters = versions.as_json(request.request)["params"]
        self._served.add(parameters["name"])
        name = _name_of(self._watcher, parameters["name"])
        if name in self._watcher.on_servers and not (self._watcher.is_closed or is_set_aside()):
            return await self._run(name, request, parameters)
        return await self._send(request, parameters)

    def finish(self, failure: BaseException | None) -> None:
        """Before the cassette is saved. An agent that found no server is told of the recording that it lacks."""
        self._recording.save(self._served)
        if failure and not self._has_been_answered and self._recording.lacks_a_server:
            self._recording.ask_for_servers()

    def findings(self) -> Iterator[Finding]:
        return renamed_tools(self._watcher.on_servers, self._trace)

    def check_names(self) -> None:
        if self._watcher.on_servers:
            faulted = {fault.tool for fault in self._watcher.faults}
            check_names(self._watcher.on_servers, self._served, faulted, self._trace)

    async def _send(self, request: McpRequest, parameters: JsonObject) -> Any:
        if not self._is_recorded(parameters["name"]):
            return await request.send()
        result = await self._recording.call(request, parameters)
        if REDACTED in repr(result):  # it may stand where the tool's output schema wants a number
            self._made.append(result)
        return result

    async def _run(self, name: str, request: McpRequest, parameters: JsonObject) -> Any:
        """A failure reaches the agent as it would from a server: in a result, or as the client's own timeout."""
        arguments = parameters.get("arguments", {})
        result = real_error = None
        try:
            with self._watcher.observed(name, snapshot(arguments), {}) as run, inside(run):
                if run._was_delayed:
                    await self._watcher.delays.wait_async(run, versions.read_timeout(request.session, request.timeout))
                if (stub := self._watcher.body(run, request.send)) is not request.send:
                    value = stub(**arguments)
                    value = await value if inspect.isawaitable(value) else value
                    result = await self._result_with(value, request, parameters["name"])
                else:
                    try:
                        result = await self._send(request, parameters)
                    except Exception as error:
                        real_error = error
                        raise
                value = _take_value(run, versions.as_json(result))
        except (McpToolError, InputRequired):
            return result
        except Exception as error:
            is_the_tests_own = any(error is fault.error for fault in self._watcher.faults)
            if error is real_error or is_the_tests_own or isinstance(error, versions.protocol_errors()):
                raise
            if isinstance(error, TimeoutError):
                raise versions.timeout_error() from None
            return versions.from_json(request.result_type, error_result(parameters["name"], error))
        if run.value is not value:  # a fault has changed it
            run._other_form = MISSING
            return await self._result_with(run.value, request, parameters["name"])
        return result

    async def _result_with(self, value: Any, request: McpRequest, tool: str) -> Any:
        if type(value).__name__ != "CallToolResult":
            schema = await versions.output_schema(request.session, tool)
            value = versions.from_json(request.result_type, result_with(value, schema))
        self._made.append(value)
        return value


def _take_value(run: Run, result: JsonObject) -> Any:
    if result.get("resultType") == "input_required":
        raise InputRequired
    if result.get("isError"):
        raise McpToolError("\n".join(texts_in(result)))
    run.value, run._other_form = values_in(result)
    return run.value


def _name_of(watcher: Watcher, on_server: str) -> str:
    """The one by which the model knows the tool."""
    return next((name for name, known in watcher.on_servers.items() if known == on_server), on_server)


def _is_recorded(watcher: Watcher, trace: Trace, on_server: str) -> bool:
    return any(trace.settings.policy_for(name).record for name in (on_server, _name_of(watcher, on_server)))
