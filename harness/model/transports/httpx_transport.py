"""A transport for an httpx client. It serves `httpx` and its fork `httpx2`, sync and async."""

import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self

from harness.model.transports.delays import awaited, waited
from harness.model.transports.handler import Forward, Respond
from harness.model.transports.outgoing import sending
from harness.wire.http import HttpRequest, HttpResponse, header_lines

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
        answer = waited(answer, _read_timeout(request), httpx.ReadTimeout)
        if isinstance(answer, HttpResponse):
            return _response(httpx, answer)
        self._real = self._real or httpx.HTTPTransport()
        with _sending(request, answer):
            response = self._real.handle_request(_to_send(request, answer))
            if answer is None:
                return response
            response.read()
        return _reported(answer, httpx, response)

    async def handle_async_request(self, request: Any) -> Any:
        httpx = _library_of(request)
        answer = self._respond(_plain_request(request, await request.aread()))
        answer = await awaited(answer, _read_timeout(request), httpx.ReadTimeout)
        if isinstance(answer, HttpResponse):
            return _response(httpx, answer)
        self._real = self._real or httpx.AsyncHTTPTransport()
        with _sending(request, answer):
            response = await self._real.handle_async_request(_to_send(request, answer))
            if answer is None:
                return response
            await response.aread()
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


def _to_send(request: Any, forward: Forward | None) -> Any:
    if forward is None or forward.body is None:
        return request
    headers = [(name, value) for name, value in request.headers.multi_items() if name not in _ENCODING_HEADERS]
    return _library_of(request).Request(
        request.method, request.url, headers=headers, content=forward.body, extensions=request.extensions
    )


def _read_timeout(request: Any) -> float | None:
    seconds: float | None = request.extensions.get("timeout", {}).get("read")
    return seconds


@contextmanager
def _sending(request: Any, forward: Forward | None) -> Iterator[None]:
    try:
        with sending(str(request.url), is_ours=bool(forward)):
            yield
    except BaseException as error:
        if forward:
            forward.done(error)
        raise


def _response(httpx: Any, response: HttpResponse) -> Any:
    return httpx.Response(
        response.status, headers=header_lines(response), stream=_stream_class(httpx)(response.pieces())
    )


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
    forward.done(HttpResponse(real.status_code, plain_headers(real), real.content))
    headers = [(name, value) for name, value in real.headers.multi_items() if name not in _ENCODING_HEADERS]
    return httpx.Response(real.status_code, headers=headers, stream=_stream_class(httpx)([real.content]))
