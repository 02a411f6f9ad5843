"""A vcrpy cassette that holds nothing itself, and hands each request to a responder."""

import http.client
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import vcr
from vcr.cassette import Cassette
from vcr.filters import decode_response
from vcr.patch import CassettePatcherBuilder
from vcr.record_mode import RecordMode
from vcr.stubs import VCRConnection

from harness.base.private import require_private
from harness.model.transports.handler import Forward, Respond
from harness.model.transports.vcr_pieces import CutBody, bodies_in_pieces
from harness.wire.http import HttpRequest, HttpResponse


@contextmanager
def vcr_patches(respond: Respond) -> Iterator[None]:
    _require_hooks()
    outer = getattr(http.client.HTTPConnection, "cassette", None)
    with ExitStack() as patches:
        for patcher in _Patchers(_Bridge(respond, outer)).build():
            patches.enter_context(patcher)
        patches.enter_context(bodies_in_pieces())
        yield


def _require_hooks() -> None:
    """An override of a method that vcrpy no longer has would never be called, and requests would get out."""
    for name in ("_httpx", "_httpx2"):
        require_private(CassettePatcherBuilder, name, package="vcrpy")
    for name in ("can_play_response_for", "play_response", "filter_request", "append"):
        require_private(Cassette, name, package="vcrpy")
    if int(vcr.__version__.partition(".")[0]) >= 10:
        require_private(Cassette, "_append_filtered_request", package="vcrpy")
    require_private(VCRConnection, "cassette", package="vcrpy")  # where the cassette of an outer patch is found


class _Patchers(CassettePatcherBuilder):  # type: ignore[misc]
    """vcrpy's patches, less those for httpx, which intercept.py makes."""

    def _httpx(self) -> tuple[()]:
        return ()

    _httpx2 = _httpx


class _Bridge(Cassette):  # type: ignore[misc]
    """What the responder does not want goes to the cassette that the test was already inside, if there is one."""

    def __init__(self, respond: Respond, outer: Any) -> None:
        if outer is not None and outer.write_protected:
            require_private(outer, "_path", package="vcrpy")
            super().__init__(outer._path, record_mode=RecordMode.NONE)  # so that vcrpy's refusal names that file
        else:
            super().__init__("", record_mode=RecordMode.ALL)
        self._respond = respond
        self._outer = outer

    def can_play_response_for(self, request: Any) -> bool:
        answer = self._response_to(request)
        if answer is None and self._outer is not None:
            return bool(self._outer.can_play_response_for(request))
        return isinstance(answer, HttpResponse)

    def play_response(self, request: Any) -> Any:
        answer = self._response_to(request)
        if not isinstance(answer, HttpResponse):
            return self._outer.play_response(request)
        body = CutBody(answer.body)
        body.cuts = answer.cuts
        return {
            "status": {"code": answer.status, "message": http.client.responses.get(answer.status, "")},
            "headers": {name: [value] for name, value in answer.headers.items()},
            "body": {"string": body if body.cuts else answer.body},
            "url": request.uri,
        }

    def filter_request(self, request: Any) -> Any:
        if self._response_to(request) is not None:
            return request
        return request if self._outer is not None and self._outer.filter_request(request) else None

    def append(self, request: Any, response: Any) -> None:
        answer = self._response_to(request)
        if isinstance(answer, Forward):
            decoded = decode_response(response)
            headers = {name.lower(): ", ".join(values) for name, values in decoded["headers"].items()}
            answer.done(HttpResponse(decoded["status"]["code"], headers, decoded["body"]["string"]))
        elif self._outer is not None:
            self._outer.append(request, response)

    _append_filtered_request = append  # what vcrpy 10 calls in its place

    def _response_to(self, request: Any) -> HttpResponse | Forward | None:
        """vcrpy asks about one request several times, and the responder must get it only once."""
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
