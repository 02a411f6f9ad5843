"""An MCP server, over stdio or streamable HTTP, through the official `mcp` package, 1.x or 2.x."""

import os
import re
import shlex
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from http.client import responses
from importlib.util import find_spec
from typing import IO, TYPE_CHECKING, Any

from harness.base.errors import ProviderError, UsageError
from harness.base.jsonvalues import Json, JsonObject, format_path, parse_arguments
from harness.base.redaction import url_without_keys
from harness.base.text import clip
from harness.checks.rules.fuzzing.evidence import Example
from harness.fuzzing.targets.answers import code_for, error_text
from harness.fuzzing.targets.result_objects import result_text
from harness.fuzzing.targets.server import CODES_BY_HTTP_STATUS, ToolServer, timed_out
from harness.fuzzing.targets.target import DEFAULT_TIMEOUT
from harness.model.mcp_client import versions
from harness.runtime import ToolError
from harness.trace.messages import Result, ToolSpec

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal

START_SECONDS = 60
"""At least this long for the handshake: `npx` and `uvx` may install the server first."""
_MAX_PAGES = 1000
_INVALID_PARAMS = -32602
_REFUSAL = re.compile(
    r"\b(must|should|required|requires|expected|invalid|missing|out of range|not (found|allowed|valid)|does not exist"
    r"|no such|too (long|short|big|large|small|many|few))\b|必须|缺少|无效|不存在",
    re.IGNORECASE,
)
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
        tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as stderr,
        start_blocking_portal() as portal,
    ):
        server = _McpServer(
            _address(command), env=env or {}, headers=headers or {}, timeout=timeout, portal=portal, stderr=stderr
        )
        try:
            server._connect()
            yield server
        finally:
            server._disconnect()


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
    _flags_errors = True

    def __init__(
        self,
        address: str | list[str],
        *,
        env: Mapping[str, str],
        headers: Mapping[str, str],
        timeout: float,
        portal: "BlockingPortal",
        stderr: IO[str],
    ) -> None:
        super().__init__(timeout)
        self._label = url_without_keys(address) if isinstance(address, str) else shlex.join(address)
        self._opened_with = ("mcp_server", {"command": self._label})
        self._address = address
        self._restart = None if isinstance(address, str) else self._disconnect
        self._env = env
        self._headers = headers
        self._portal = portal
        self._stderr = stderr
        self._connection = ExitStack()
        self._client: Any = None
        self._http_status = 0
        """Of the latest message's response. The client's own errors leave it out."""
        self._definitions: list[JsonObject] = []
        """As the server listed them, with any name that it gave twice."""

    def _connect(self) -> Any:
        """Listing the tools also tells the client their output schemas, so it is done on every start."""
        client = self._start()
        try:
            self._definitions = self._portal.call(_listed_tools, client)
        except Exception as error:
            self._disconnect()
            raise ProviderError(f"{self._label}: did not list its tools: {self._why(error)}") from None
        for tool in self._definitions:
            name = tool["name"]
            self.tools[name] = ToolSpec(name, tool.get("description") or "", tool["inputSchema"], raw=tool)
            if not (tool.get("annotations") or {}).get("readOnlyHint"):
                self._side_effects[name] = "it is not marked read-only"
        self._client = client
        return client

    def _can_send(self, name: str, example: Example) -> bool:
        return example.kind != "malformed"  # the client parses a model's text; the server never sees it

    def _disconnect(self) -> None:
        self._client = None
        with suppress(Exception):  # a broken connection complains once more as it closes
            self._connection.close()

    def _call(self, name: str, text: str, timeout: float) -> Json:
        arguments, reason = parse_arguments(text)
        if arguments is None:
            raise ToolError("INVALID_ARGUMENTS", f"the arguments are {reason}")
        try:
            client = self._client or self._connect()
        except ProviderError as error:
            raise ToolError("UNREACHABLE", str(error)) from None
        start = self._stderr.seek(0, os.SEEK_END)
        try:
            result = self._portal.call(_call_within, client, name, arguments, timeout)
        except Exception as error:
            raise self._error_for(error, timeout, start) from None
        content, structured = _text_in(result), result.get("structuredContent")
        if not result.get("isError"):
            if structured is not None:
                return structured
            has_only_media = not content and any(block["type"] != "text" for block in result["content"])
            return result["content"] if has_only_media else Result("", content).value
        if content == f"Error executing tool {name}":  # Python's server only logs the exception
            logged = _LOGGED_EXCEPTION.search(self._stderr_since(start))
            raise ToolError("TOOL_CRASHED", logged[1] if logged else content)
        raise _flagged_error(content, structured)

    def _error_for(self, error: Exception, timeout: float, start: int) -> ToolError:
        """`start` is where the server's stderr ended before the call."""
        if code := CODES_BY_HTTP_STATUS.get(self._http_status):
            reason = self._why(error)
            self._disconnect()  # with mcp 1.x the connection does not outlive an HTTP error
            return ToolError(code, reason)
        if isinstance(error, versions.protocol_errors()):
            sent = error.error  # type: ignore[attr-defined]
            is_disconnect = sent.code == versions.CONNECTION_CLOSED and "closed" in sent.message.lower()
            if not is_disconnect:
                status = f"{self._why(error)}: " if self._http_status >= 500 else ""
                return ToolError(_code_for_rpc_error(sent.code, sent.message), status + sent.message)
        if isinstance(error, RuntimeError | ValueError):  # the result breaks the protocol or the output schema
            return ToolError("SERVER_ERROR", _reason(error, 500))
        self._disconnect()
        if isinstance(error, TimeoutError):
            return timed_out(timeout)
        return ToolError("SERVER_DIED", f"the server closed the connection. {self._last_output(start)}".strip())

    def _start(self) -> Any:
        self._http_status = 0
        start = self._stderr.seek(0, os.SEEK_END)
        try:
            return self._connection.enter_context(self._portal.wrap_async_context_manager(self._open()))
        except (FileNotFoundError, PermissionError) as error:
            raise UsageError(f"{self._label}: could not be started: {error.strerror}") from None
        except Exception as error:
            outcome = "the server refused" if self._http_status in CODES_BY_HTTP_STATUS else "no MCP server answered"
            problem = f"{self._label}: {outcome}: {self._why(error)}. {self._last_output(start)}"
            raise ProviderError(problem.strip()) from None

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[Any]:
        from mcp import StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        async with AsyncExitStack() as stack:
            transport: Any
            if isinstance(self._address, str):
                http = await stack.enter_async_context(versions.http_client(self._headers))
                http.event_hooks["response"].append(self._note_status)
                transport = streamable_http_client(self._address, http_client=http)
            else:
                program, *words = self._address
                parameters = StdioServerParameters(command=program, args=words, env={**os.environ, **self._env})
                transport = stdio_client(parameters, self._stderr)  # type: ignore[arg-type]
            seconds = max(START_SECONDS, self.timeout)
            yield await stack.enter_async_context(versions.client_over(transport, seconds))

    async def _note_status(self, response: Any) -> None:
        if response.request.method == "POST":  # a server may well refuse the GET for its stream of events
            self._http_status = response.status_code

    def _why(self, error: Exception) -> str:
        if self._http_status < 400:
            return _reason(error)
        status = f"HTTP {self._http_status} {responses.get(self._http_status, '')}".strip()
        if self._http_status in (401, 403):
            return f"{status}; give it valid credentials with --header 'Authorization: ...', or headers= in Python"
        return status

    def _stderr_since(self, start: int) -> str:
        self._stderr.seek(start)
        return self._stderr.read()

    def _last_output(self, start: int) -> str:
        lines = self._stderr_since(start).strip().splitlines()
        return f"Its last output: {clip(lines[-1])}" if lines else ""


async def _call_within(client: Any, name: str, arguments: JsonObject, timeout: float) -> JsonObject:
    import anyio

    with anyio.fail_after(timeout):
        result = await client.call_tool(name, arguments, read_timeout_seconds=versions.as_timeout(timeout + 1))
    return versions.as_json(result)


async def _listed_tools(client: Any) -> list[JsonObject]:
    """An empty cursor is a cursor. But some servers mean the end by it, and then refuse it or start again."""
    pages: list[list[JsonObject]] = []
    cursor = None
    while len(pages) < _MAX_PAGES:
        try:
            page = versions.as_sent(await client.list_tools(cursor=cursor))
        except versions.protocol_errors():
            if cursor != "":
                raise
            page = {"tools": []}
        is_repeat = bool(page["tools"]) and page["tools"] in pages
        if not is_repeat:
            pages.append(page["tools"])
        is_stuck = not page["tools"] and page.get("nextCursor") == cursor
        cursor = page.get("nextCursor")
        if cursor is None or is_repeat or is_stuck:
            return [tool for tools in pages for tool in tools]
    raise ValueError(f"the list has more than {_MAX_PAGES:,} pages")


def _text_in(result: JsonObject) -> str:
    """Of its text blocks and its embedded resources."""
    holders = [block.get("resource", block) for block in result["content"]]
    return "\n".join(holder["text"] for holder in holders if "text" in holder)


def _flagged_error(content: str, structured: Json) -> ToolError:
    """A server may describe the error in words, in `structuredContent`, or in both."""
    parts = [Result("", content)] if content else []
    if structured and all(part.value != structured for part in parts):
        parts.append(Result("", result_text(structured)))
    codes = [code_for(error_text(part)) or code_for(part.text) for part in parts]
    message = "\n".join(part.text for part in parts)
    return ToolError(next(filter(None, codes), "TOOL_ERROR"), clip(message, 2000))


def _code_for_rpc_error(number: int, message: str) -> str:
    by_message = code_for(message)
    if number == _INVALID_PARAMS or by_message == "INVALID_ARGUMENTS":
        return "INVALID_ARGUMENTS"
    # An SDK reports whatever a handler throws as an internal error, a deliberate refusal too.
    is_refusal = by_message != "TOOL_CRASHED" and _REFUSAL.search(message)
    if number == versions.INTERNAL_ERROR and not is_refusal:
        return "SERVER_ERROR"
    return by_message or "TOOL_ERROR"


def _reason(error: BaseException, length: int = 200) -> str:
    from pydantic import ValidationError

    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ValidationError):
        flaws = "; ".join(f"{format_path(flaw['loc'])}: {flaw['msg']}" for flaw in error.errors())
        return clip(f"its answer breaks the protocol: {flaws}", length)
    return clip(str(error) or type(error).__name__, length)
