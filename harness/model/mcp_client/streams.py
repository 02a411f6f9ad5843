"""The two streams of a connection to a server: noted while recording, and played in a replay."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from math import inf
from typing import Any, Self

from harness.base.jsonvalues import JsonObject
from harness.base.threads import set_temporarily
from harness.model.mcp_client.patches import McpConnection
from harness.model.mcp_client.versions import CONNECTION_CLOSED, as_sent, session_message

RecordedReply = Callable[[JsonObject], JsonObject | None]
"""From a request to its `result` or `error`, or to None if it is not recorded."""
Note = Callable[[JsonObject, JsonObject], None]
"""Gets each of the client's requests to a real server, with its reply."""

_HANDSHAKE = ("initialize", "notifications/initialized")
is_mcp_traffic = ContextVar("is_mcp_traffic", default=False)
"""True in the tasks of a transport whose messages are recorded here, and so not once more as HTTP."""


@asynccontextmanager
async def recorded(connection: McpConnection, note: Note) -> AsyncIterator[Any]:
    waiting: dict[Any, JsonObject] = {}

    def sent(message: JsonObject) -> None:
        if "method" in message and "id" in message:
            waiting[message["id"]] = message

    def received(message: JsonObject) -> None:
        if "method" not in message and (request := waiting.pop(message.get("id"), None)):
            note(request, {key: message[key] for key in ("result", "error") if key in message})

    async with _opened(connection) as (read, write, *extras):
        yield _NotedStream(read, received), _NotedStream(write, sent), *extras


@asynccontextmanager
async def replayed(connection: McpConnection, answer: RecordedReply, note: Note | None) -> AsyncIterator[Any]:
    """The real server is started only for a request that has no answer, such as a call to a tool that runs live."""
    anyio = import_module("anyio")
    to_client, read = anyio.create_memory_object_stream(inf)
    write, from_client = anyio.create_memory_object_stream(inf)
    failure = None
    if note:
        connection = connection._replace(open=partial(recorded, connection, note))
    with to_client, read, write, from_client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_serve, connection, answer, from_client, to_client)
            try:
                yield read, write, *connection.extras
            except Exception as error:  # kept out of the task group, which would wrap it once more
                failure = error
            finally:
                write.close()
    if failure:
        raise failure


@asynccontextmanager
async def _opened(connection: McpConnection) -> AsyncIterator[Any]:
    with set_temporarily(is_mcp_traffic, True):
        async with connection.open() as streams:
            with set_temporarily(is_mcp_traffic, False):
                yield streams


async def _serve(connection: McpConnection, answer: RecordedReply, from_client: Any, to_client: Any) -> None:
    handshake: list[Any] = []
    async for sent in from_client:
        message = _content_of(sent)
        if "method" in message and "id" in message:
            if (reply := answer(message)) is None:
                try:
                    await _go_live(connection, handshake, sent, from_client, to_client)
                    return
                except Exception as error:
                    problem = f"{message['method']} is not recorded, and the MCP server cannot be reached: {error!r}"
                    reply = {"error": {"code": CONNECTION_CLOSED, "message": problem}}
            await _pass_on(session_message({"id": message["id"], **reply}), to_client)
        if message.get("method") in _HANDSHAKE:
            handshake.append(sent)


async def _go_live(
    connection: McpConnection, handshake: list[Any], first: Any, from_client: Any, to_client: Any
) -> None:
    anyio = import_module("anyio")

    async def pass_on_replies(read: Any) -> None:
        async for received in read:
            await _pass_on(received, to_client)
        await anyio.lowlevel.checkpoint()
        to_client.close()

    async with _opened(connection) as (read, write, *_):
        for sent in handshake:
            await write.send(sent)
            while "id" in _content_of(sent) and _content_of(await read.receive()).keys().isdisjoint(
                {"result", "error"}
            ):
                pass  # the client has had its reply
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(pass_on_replies, read)
            await write.send(first)
            async for sent in from_client:
                await write.send(sent)
            tasks.cancel_scope.cancel()


async def _pass_on(message: Any, to_client: Any) -> None:
    anyio = import_module("anyio")
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):  # the session has ended
        await to_client.send(message)


def _content_of(item: Any) -> JsonObject:
    """A transport also sends exceptions down its stream."""
    return as_sent(item.message) if hasattr(item, "message") and not isinstance(item, Exception) else {}


class _NotedStream:
    """Either stream of a transport."""

    def __init__(self, stream: Any, note: Callable[[JsonObject], None]) -> None:
        self._stream, self._note = stream, note

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    async def __aenter__(self) -> Self:
        await self._stream.__aenter__()
        return self

    async def __aexit__(self, *raised: Any) -> Any:
        return await self._stream.__aexit__(*raised)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return self._noted(await anext(self._stream))

    async def receive(self) -> Any:
        return self._noted(await self._stream.receive())

    async def send(self, item: Any) -> None:
        with set_temporarily(is_mcp_traffic, True):  # mcp 2.x posts a message in the context of its sender
            await self._stream.send(self._noted(item))

    def _noted(self, item: Any) -> Any:
        self._note(_content_of(item))
        return item
