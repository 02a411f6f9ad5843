"""A transport for an httpx client. It serves `httpx` and its fork `httpx2`, sync and async."""

import sys
from collections.abc import AsyncIterator, Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self

from harness.model.transports.handler import Forward, Respond
from harness.wire.http import HttpRequest, HttpResponse

_ENCODING_HEADERS = ("content-encoding", "content-length", "transfer-encoding")


@cache
def http_libraries() -> list[Any]:
    """Those that are installed. The openai package requires one of the two."""
    return [import_module(name) for name in ("httpx2", "httpx") if find_spec(name)]


class Transport:
    """Puts a responder in front of a real transport. Without one, it opens its own when a request must go out."""

    def __init__(self, respond: Respond, real: Any = None) -> None:
        self._respond = respond
        self._real = real

    def handle_request(self, request: Any) -> Any:
        httpx = _library_of(request)
        answer = self._respond(_plain_request(request, request.read()))
        if isinstance(answer, HttpResponse):
            return _response(httpx, answer)
        self._real = self._real or httpx.HTTPTransport()
        if answer is None:
            return self._real.handle_request(request)
        try:
            response = self._real.handle_request(request)
            response.read()
        except BaseException as error:
            answer.done(error)
            raise
        return _reported(answer, httpx, response)

    async def handle_async_request(self, request: Any) -> Any:
        httpx = _library_of(request)
        answer = self._respond(_plain_request(request, await request.aread()))
        if isinstance(answer, HttpResponse):
            return _response(httpx, answer)
        self._real = self._real or httpx.AsyncHTTPTransport()
        if answer is None:
            return await self._real.handle_async_request(request)
        try:
            response = await self._real.handle_async_request(request)
            await response.aread()
        except BaseException as error:
            answer.done(error)
            raise
        return _reported(answer, httpx, response)

    def close(self) -> None:
        if self._real:
            self._real.close()

    async def aclose(self) -> None:
        if self._real:
            await self._real.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def plain_headers(response: Any) -> dict[str, str]:
    """A response's headers, as they hold for its decoded body."""
    return {name: value for name, value in response.headers.items() if name not in _ENCODING_HEADERS}


def _library_of(request: Any) -> Any:
    return sys.modules[type(request).__module__.partition(".")[0]]


def _plain_request(request: Any, body: bytes) -> HttpRequest:
    return HttpRequest(request.method, str(request.url), dict(request.headers.items()), body)


def _response(httpx: Any, response: HttpResponse) -> Any:
    return httpx.Response(response.status, headers=response.headers, stream=_stream_class(httpx)(response.pieces()))


@cache
def _stream_class(httpx: Any) -> Any:
    class Pieces(httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, pieces: list[bytes]) -> None:
            self._pieces = pieces

        def __iter__(self) -> Iterator[bytes]:
            yield from self._pieces

        async def __aiter__(self) -> AsyncIterator[bytes]:
            for piece in self._pieces:
                yield piece

    return Pieces


def _reported(forward: Forward, httpx: Any, real: Any) -> Any:
    response = HttpResponse(real.status_code, plain_headers(real), real.content)
    forward.done(response)
    return _response(httpx, response)
