"""An MCP server, over stdio or streamable HTTP, through the official `mcp` package."""

import os
import re
import shlex
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing, contextmanager, suppress
from importlib.util import find_spec
from typing import IO, TYPE_CHECKING, Any

from harness.base.errors import ProviderError, UsageError
from harness.base.jsonvalues import Json, JsonObject, parse_arguments
from harness.base.secrets import url_without_keys
from harness.base.text import clip
from harness.fuzzing.answers import code_for
from harness.fuzzing.inputs.examples import Example
from harness.fuzzing.targets.server import ToolServer, data_in, timed_out
from harness.fuzzing.targets.target import DEFAULT_TIMEOUT
from harness.runtime import ToolError
from harness.trace.messages import Result, ToolSpec

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal
    from mcp import Client

START_SECONDS = 60
"""At least this long for the handshake: `npx` and `uvx` may install the server first."""
_MAX_PAGES = 1000
_RPC_CODES = {-32602: "INVALID_ARGUMENTS", -32603: "SERVER_ERROR"}
_CONNECTION_CLOSED = -32000
_LOGGED_EXCEPTION = re.compile(r"^ *([\w.]+(?:Error|Exception): .*\S)", re.MULTILINE)


@contextmanager
def mcp_server(
    command: str | Sequence[str | os.PathLike[str]],
    *,
    env: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Iterator[ToolServer]:
    """Start an MCP server over stdio, or connect to the one at an http(s) URL, for the length of a `with` block.

    The command gets this process's environment and `env`, and no shell. If it hangs or dies, that call's receipt says
    so and the next call starts it again.
    """
    if find_spec("mcp") is None:
        raise UsageError("MCP servers need the mcp extra: pip install 'toolcall-harness[mcp]'")
    from anyio.from_thread import start_blocking_portal

    with (
        tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as log,
        start_blocking_portal() as portal,
        closing(_McpServer(_address(command), env or {}, headers or {}, timeout, portal, log)) as server,
    ):
        server.connect()
        yield server


def _address(command: str | Sequence[str | os.PathLike[str]]) -> str | list[str]:
    """A URL, or the words of a command."""
    if isinstance(command, str) and re.match(r"https?://", command):
        return command
    try:
        words = shlex.split(command) if isinstance(command, str) else [os.fspath(word) for word in command]
    except ValueError as error:
        raise UsageError(f"{command}: not a command: {error}") from None
    if not words:
        raise UsageError("the MCP server's command is empty")
    return words


class _McpServer(ToolServer):
    def __init__(
        self,
        address: str | list[str],
        env: Mapping[str, str],
        headers: Mapping[str, str],
        timeout: float,
        portal: "BlockingPortal",
        log: IO[str],
    ) -> None:
        self._label = url_without_keys(address) if isinstance(address, str) else shlex.join(address)
        super().__init__(f"harness.mcp_server({self._label!r})", timeout)
        self._address, self._env, self._headers, self._portal, self._log = address, env, headers, portal, log
        self._connection = ExitStack()
        self._client: Client | None = None

    def connect(self) -> "Client":
        """Listing the tools also tells the client their output schemas, so it is done on every start."""
        client, cursor = self._started(), None
        for _ in range(_MAX_PAGES):
            try:
                page = self._portal.call(lambda at: client.list_tools(cursor=at), cursor)
            except Exception as error:
                self.close()
                raise ProviderError(f"{self._label}: did not list its tools: {_reason(error)}") from None
            for tool in page.tools:
                self.tools[tool.name] = ToolSpec(tool.name, tool.description or "", tool.input_schema)
                if not (tool.annotations and tool.annotations.read_only_hint):
                    self.effects[tool.name] = "it is not marked read-only"
            if not (cursor := page.next_cursor):
                self._client = client
                return client
        raise ProviderError(f"{self._label}: its list of tools has more than {_MAX_PAGES:,} pages")

    def carries(self, name: str, example: Example) -> bool:
        return example.kind != "malformed"  # the client parses a model's text; the server never sees it

    def close(self) -> None:
        self._client = None
        with suppress(Exception):  # a broken connection complains once more as it closes
            self._connection.close()

    def _call(self, name: str, text: str, timeout: float) -> Json:
        arguments, reason = parse_arguments(text)
        if arguments is None:
            raise ToolError("INVALID_ARGUMENTS", f"the arguments are {reason}")
        try:
            client = self._client or self.connect()
        except ProviderError as error:
            raise ToolError("UNREACHABLE", str(error)) from None
        start = self._log.seek(0, os.SEEK_END)
        try:
            result = self._portal.call(_call_within, client, name, arguments, timeout)
        except Exception as error:
            raise self._error_for(error, timeout, start) from None
        said = "\n".join(block.text for block in result.content if block.type == "text")
        if result.is_error and said == f"Error executing tool {name}":  # Python's server logs a crash and says no more
            raise ToolError("TOOL_CRASHED", next(iter(_LOGGED_EXCEPTION.findall(self._logged(start))), said))
        data = data_in(Result("", said, result.is_error))
        return data if result.structured_content is None else result.structured_content

    def _error_for(self, error: Exception, timeout: float, start: int) -> ToolError:
        from mcp import MCPError

        if isinstance(error, MCPError) and (error.code != _CONNECTION_CLOSED or "closed" not in error.message.lower()):
            told = code_for(error.message)
            return ToolError(
                told if told == "INVALID_ARGUMENTS" else _RPC_CODES.get(error.code, told or "TOOL_ERROR"), error.message
            )
        if isinstance(error, RuntimeError | ValueError):  # the result breaks the protocol or the output schema
            return ToolError("SERVER_ERROR", clip(str(error), 500))
        self.close()
        if isinstance(error, TimeoutError):
            return timed_out(timeout)
        return ToolError("SERVER_DIED", f"the server closed the connection. {self._last_words(start)}".strip())

    def _started(self) -> "Client":
        start = self._log.seek(0, os.SEEK_END)
        try:
            return self._connection.enter_context(self._portal.wrap_async_context_manager(self._open()))
        except (FileNotFoundError, PermissionError) as error:
            raise UsageError(f"{self._label}: could not be started: {error.strerror}") from None
        except Exception as error:
            problem = f"{self._label}: no MCP server answered: {_reason(error)}. {self._last_words(start)}"
            raise ProviderError(problem.strip()) from None

    @asynccontextmanager
    async def _open(self) -> AsyncIterator["Client"]:
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        async with AsyncExitStack() as stack:
            transport: Any
            if isinstance(self._address, str):
                http = await stack.enter_async_context(httpx2.AsyncClient(headers=dict(self._headers), timeout=None))
                transport = streamable_http_client(self._address, http_client=http, keep_open_on_network_error=True)
            else:
                program, *words = self._address
                parameters = StdioServerParameters(command=program, args=words, env={**os.environ, **self._env})
                transport = stdio_client(parameters, self._log)  # type: ignore[arg-type]
            seconds = max(START_SECONDS, self.timeout)
            yield await stack.enter_async_context(Client(transport, read_timeout_seconds=seconds))

    def _logged(self, start: int) -> str:
        self._log.seek(start)
        return self._log.read()

    def _last_words(self, start: int) -> str:
        lines = self._logged(start).strip().splitlines()
        return f"Its last output: {clip(lines[-1])}" if lines else ""


async def _call_within(client: "Client", name: str, arguments: JsonObject, timeout: float) -> Any:
    import anyio

    with anyio.fail_after(timeout):
        return await client.call_tool(name, arguments, read_timeout_seconds=timeout + 1)


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return clip(str(error) or type(error).__name__)
