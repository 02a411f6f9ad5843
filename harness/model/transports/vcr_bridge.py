"""A vcrpy cassette that holds nothing itself, and hands each request to a responder."""

import http.client
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from vcr.cassette import Cassette
from vcr.filters import decode_response
from vcr.patch import CassettePatcherBuilder
from vcr.record_mode import RecordMode

from harness.model.transports.handler import Forward, Respond
from harness.wire.http import HttpRequest, HttpResponse


@contextmanager
def vcr_patches(respond: Respond) -> Iterator[None]:
    outer = getattr(http.client.HTTPConnection, "cassette", None)
    with ExitStack() as patches:
        for patcher in _Patchers(_Bridge(respond, outer)).build():
            patches.enter_context(patcher)
        yield


class _Patchers(CassettePatcherBuilder):  # type: ignore[misc]
    def _httpx(self) -> tuple[()]:
        return ()

    _httpx2 = _httpcore = _httpx


class _Bridge(Cassette):  # type: ignore[misc]
    """What the responder does not want goes to the cassette that the test was already inside, if there is one."""

    def __init__(self, respond: Respond, outer: Any) -> None:
        super().__init__("", record_mode=RecordMode.ALL)
        self._respond, self._outer = respond, outer
        if outer is not None and outer.write_protected:
            self.record_mode, self._path = RecordMode.NONE, outer._path

    def can_play_response_for(self, request: Any) -> bool:
        if (answer := self._answer(request)) is None and self._outer is not None:
            return bool(self._outer.can_play_response_for(request))
        return isinstance(answer, HttpResponse)

    def play_response(self, request: Any) -> Any:
        if not isinstance(answer := self._answer(request), HttpResponse):
            return self._outer.play_response(request)
        return {
            "status": {"code": answer.status, "message": http.client.responses.get(answer.status, "")},
            "headers": {name: [value] for name, value in answer.headers.items()},
            "body": {"string": answer.body},
            "url": request.uri,
        }

    def filter_request(self, request: Any) -> Any:
        wanted = self._answer(request) is not None or (self._outer is not None and self._outer.filter_request(request))
        return request if wanted else None

    def append(self, request: Any, response: Any) -> None:
        if isinstance(answer := self._answer(request), Forward):
            decoded = decode_response(response)
            headers = {name.lower(): ", ".join(values) for name, values in decoded["headers"].items()}
            answer.done(HttpResponse(decoded["status"]["code"], headers, decoded["body"]["string"]))
        elif self._outer is not None:
            self._outer.append(request, response)

    _append_filtered_request = append  # what vcrpy 10 calls in its place

    def _answer(self, request: Any) -> HttpResponse | Forward | None:
        """vcrpy asks about one request several times, and the responder must hear of it once."""
        if not hasattr(request, "harness_answer"):
            headers = {name.lower(): _header_text(value) for name, value in request.headers.items()}
            request.harness_answer = self._respond(HttpRequest(request.method, request.uri, headers, _body(request)))
        answer: HttpResponse | Forward | None = request.harness_answer
        return answer


def _header_text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _body(request: Any) -> bytes:
    body = request.body
    if isinstance(body, dict):  # aiohttp's `json=`
        return json.dumps(body, default=str).encode()
    return body if isinstance(body, bytes) else b""
